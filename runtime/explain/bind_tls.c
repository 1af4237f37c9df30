/* Static TLS. Initial-exec code needs its variables at a fixed place in every thread, and after the
 * start of a process, glibc has only a small surplus of such places. */
#include "internal.h"

/* The start of the surplus is rounded to the alignment of a thread's block, which leaves more. */
enum { BLOCK_ALIGNMENT = 64 };

static rocload_module *find_owner(rocload_analysis *analysis, const rocload_symbol *symbol)
{
    ROCLOAD_FOR_EACH (rocload_module *, module, analysis->mapped)
        if (rocload_defines(module, symbol))
            return module;
    return NULL;
}

static uint64_t static_size(const rocload_module *module)
{
    uint64_t alignment = module->demands.tls_alignment ? module->demands.tls_alignment : 1;

    return (module->demands.tls_size + alignment - 1) / alignment * alignment;
}

static uint64_t tls_taken(rocload_analysis *analysis, int only_optional)
{
    uint64_t total = 0;

    rocload_spend(analysis->work, analysis->mapped.count + analysis->loaded.count);
    ROCLOAD_FOR_EACH (const rocload_module *, module, analysis->mapped)
        total += !only_optional || module->is_tls_optional ? module->static_tls : 0;
    /* What the libraries that this process opened earlier have taken, as far as their flags tell */
    for (size_t i = 0; !only_optional && i < analysis->loaded.count; i++) {
        const rocload_module *module = rocload_module_at(&analysis->loaded, i);

        if (module->demands.static_tls && !module->is_from_start)
            total += static_size(module);
    }
    return total;
}

/* A TLS descriptor can do without, but takes a place if there is one. */
static void offer_static_tls(rocload_module *owner)
{
    rocload_analysis *analysis = owner->analysis;
    uint64_t size = static_size(owner);

    if (owner->demands.tls_alignment > BLOCK_ALIGNMENT ||
        tls_taken(analysis, 1) + size > analysis->optional_tls ||
        tls_taken(analysis, 0) + size > analysis->tls_surplus)
        return;
    owner->has_asked_for_tls = owner->is_tls_optional = 1;
    owner->static_tls = size;
}

static void take_static_tls(rocload_module *owner)
{
    uint64_t before = tls_taken(owner->analysis, 0);
    uint64_t size = static_size(owner);
    uint64_t surplus = owner->analysis->tls_surplus;
    int is_aligned = owner->demands.tls_alignment <= BLOCK_ALIGNMENT;
    int may_fit = is_aligned && before + size < surplus + BLOCK_ALIGNMENT;

    owner->has_asked_for_tls = 1;
    owner->static_tls = may_fit ? size : 0;
    if (!is_aligned)
        rocload_report_on(
            owner, ROCLOAD_FINDING_STATIC_TLS,
            "%s needs static TLS with a larger alignment than a running process can give",
            owner->name);
    else if (before + size > surplus)
        rocload_report_on(
            owner, may_fit ? ROCLOAD_FINDING_STATIC_TLS_TIGHT : ROCLOAD_FINDING_STATIC_TLS,
            "%s needs %lu bytes of static TLS, and a running process has about %lu left",
            owner->name, (unsigned long)size,
            (unsigned long)(before < surplus ? surplus - before : 0));
}

static void relocate(rocload_module *module)
{
    rocload_symbol symbol;

    module->is_relocated = 1;
    if (module->is_from_start || !rocload_is_newly_loaded(module))
        return;
    for (symbol.cursor = 0; rocload_elf_next_static_tls(&module->binary, &symbol);) {
        rocload_module *owner = symbol.is_defined ? module : find_owner(module->analysis, &symbol);

        if (owner && owner->is_checked && !owner->is_from_start && !owner->has_asked_for_tls &&
            owner->via != ROCLOAD_VIA_LOADED)
            (symbol.is_descriptor ? offer_static_tls : take_static_tls)(owner);
    }
}

static int waits_for_import(const rocload_module *module)
{
    ROCLOAD_FOR_EACH (const rocload_module *, import, module->imports)
        if (!import->is_relocated && rocload_is_newly_loaded(import))
            return 1;
    return 0;
}

/* Imports are relocated first. Where only cycles are left, the one that was mapped last is. */
void rocload_bind_static_tls(rocload_analysis *analysis, size_t first)
{
    for (;;) {
        rocload_module *waiting = NULL;
        int has_progressed = 0;

        for (size_t i = analysis->mapped.count; i-- > first;) {
            rocload_module *module = rocload_module_at(&analysis->mapped, i);

            if (module->is_relocated)
                continue;
            rocload_spend(analysis->work, 1 + module->imports.count);
            if (!waits_for_import(module)) {
                relocate(module);
                has_progressed = 1;
            } else if (!waiting) {
                waiting = module;
            }
        }
        if (!waiting)
            return;
        if (!has_progressed)
            relocate(waiting);
    }
}
