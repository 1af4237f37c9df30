/* Static TLS. Initial-exec code needs its variables at a fixed place in every thread, and after the
 * start of a process, glibc has only a small surplus of such places. */
#include "internal.h"

/* The start of the surplus is rounded to the alignment of a thread's block, which leaves more. */
enum { BLOCK_ALIGNMENT = 64 };

static rocload_module *find_owner(rocload_analysis *analysis, const rocload_symbol *symbol)
{
    for (size_t i = 0; i < analysis->mapped.count; i++)
        if (rocload_defines(rocload_module_at(&analysis->mapped, i), symbol))
            return rocload_module_at(&analysis->mapped, i);
    return NULL;
}

static uint64_t static_size(const rocload_module *module)
{
    const rocload_segment *tls = &module->binary.elf.tls;
    uint64_t alignment = tls->alignment ? tls->alignment : 1;

    return (tls->memory_size + alignment - 1) / alignment * alignment;
}

/* What the libraries that this process opened earlier have taken, as far as their flags tell. */
static uint64_t taken_by_loaded(const rocload_analysis *analysis)
{
    uint64_t total = 0;

    for (size_t i = 0; i < analysis->loaded.count; i++) {
        const rocload_module *module = rocload_module_at(&analysis->loaded, i);

        if (module->binary.elf.static_tls && !module->is_from_start)
            total += static_size(module);
    }
    return total;
}

static void take_static_tls(rocload_module *owner)
{
    rocload_analysis *analysis = owner->analysis;
    uint64_t before = taken_by_loaded(analysis);
    uint64_t size = static_size(owner);
    uint64_t surplus = analysis->tls_surplus;
    int is_aligned = owner->binary.elf.tls.alignment <= BLOCK_ALIGNMENT;
    int may_fit;

    rocload_spend(analysis, analysis->mapped.count + analysis->loaded.count);
    for (size_t i = 0; i < analysis->mapped.count; i++)
        before += rocload_module_at(&analysis->mapped, i)->static_tls;
    may_fit = is_aligned && before + size < surplus + BLOCK_ALIGNMENT;
    owner->has_asked_for_tls = 1;
    owner->static_tls = may_fit ? size : 0;
    if (may_fit && before + size <= surplus)
        return;
    rocload_report(
        analysis, may_fit ? ROCLOAD_FINDING_STATIC_TLS_TIGHT : ROCLOAD_FINDING_STATIC_TLS, owner,
        is_aligned ? rocload_asprintf(analysis,
                                      "%s needs %lu bytes of static TLS, and a running process "
                                      "has about %lu left",
                                      owner->name, (unsigned long)size,
                                      (unsigned long)(before < surplus ? surplus - before : 0))
                   : rocload_asprintf(analysis,
                                      "%s needs static TLS with a larger alignment than a running "
                                      "process can give",
                                      owner->name));
}

void rocload_bind_static_tls(rocload_module *module)
{
    const rocload_elf *elf = &module->binary.elf;
    rocload_symbol symbol;

    /* Not every linker sets the flag. */
    if (module->is_from_start || (!elf->static_tls && !elf->tls.memory_size))
        return;
    for (symbol.cursor = 0; rocload_elf_next_static_tls(&module->binary, &symbol);) {
        rocload_module *owner = symbol.is_defined ? module : find_owner(module->analysis, &symbol);

        if (owner && owner->is_checked && !owner->is_from_start && !owner->has_asked_for_tls &&
            owner->via != ROCLOAD_VIA_LOADED)
            take_static_tls(owner);
    }
}
