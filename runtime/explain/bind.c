/* Binding symbols, versions, exports and static TLS, and saying which file lacks what. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

/* ELF symbols and symbol versions */

static void add_modules_to_scope(rocload_analysis *analysis, const rocload_list *modules)
{
    rocload_spend(analysis->work, modules->count);
    ROCLOAD_FOR_EACH (rocload_module *, module, *modules) {
        if (module->mark != analysis->mark)
            rocload_append(analysis->work, &analysis->scope, module);
        module->mark = analysis->mark;
    }
}

/* A dlopen looks symbols up in the global libraries, its own, and all that they import. A module
 * that is loaded also gains the scope of each later dlopen that leads to it. */
static void gather_scope(rocload_module *module, int with_importers)
{
    rocload_analysis *analysis = module->analysis;
    rocload_list *scope = &analysis->scope;

    scope->count = 0;
    module->mark = ++analysis->mark;
    rocload_append(analysis->work, scope, module);
    for (size_t i = 0; with_importers && i < scope->count; i++)
        add_modules_to_scope(analysis, &rocload_module_at(scope, i)->importers);
    add_modules_to_scope(analysis, &analysis->globals);
    ROCLOAD_FOR_EACH (rocload_module *, each, *scope)
        add_modules_to_scope(analysis, &each->imports);
}

int rocload_defines(rocload_module *module, const rocload_symbol *symbol)
{
    rocload_spend(module->analysis->work, 1);
    return module->state == ROCLOAD_READABLE && rocload_elf_defines(&module->binary, symbol);
}

static const rocload_module *find_definition(const rocload_module *importer,
                                             const rocload_list *scope,
                                             const rocload_symbol *symbol)
{
    ROCLOAD_FOR_EACH (rocload_module *, module, *scope)
        if (!(symbol->is_copy && module == importer) && rocload_defines(module, symbol))
            return module;
    return NULL;
}

/* Whether a library that is not read could be the source of a symbol with no version. */
static int has_unread_source(const rocload_analysis *analysis, const rocload_list *scope)
{
    ROCLOAD_FOR_EACH (const rocload_module *, other, *scope) {
        if (other->state == ROCLOAD_READABLE || !other->name[0])
            continue;
        if (other->state == ROCLOAD_BROKEN || (!analysis->tool && !rocload_is_libc(other->name)))
            return 1;
    }
    return analysis->native && ROCLOAD_HOST_MUSL;
}

/* What is asked for the versions of an import. Check mode asks this machine's copy, if any. */
static rocload_module *find_version_provider(const rocload_module *module, const char *name)
{
    rocload_module *named = rocload_find_module(module->analysis, name);

    if (named && named->state == ROCLOAD_ASSUMED && module->analysis->check_mode &&
        !module->is_consumer)
        return module->analysis->tool->copy_of_assumed(named);
    return named && named->state == ROCLOAD_READABLE ? named : NULL;
}

/* glibc only warns of a library that defines no versions. Some builds then abort if that has no
 * table of them either. */
int rocload_lacks_version(rocload_module *provider, const rocload_symbol *symbol)
{
    const rocload_glibc *glibc = &provider->analysis->glibc;

    if (!provider->binary.elf.defined_versions)
        return !provider->binary.elf.symbol_versions &&
               (!glibc->version || glibc->asserts_version_table);
    return !symbol->is_version_weak && !rocload_elf_find_version(&provider->binary, symbol);
}

/* Whether the symbol is surely not in the scope, and no other finding accounts for that. */
static int is_unresolved(rocload_module *module, const rocload_list *scope,
                         const rocload_symbol *symbol)
{
    rocload_analysis *analysis = module->analysis;
    int has_version = symbol->provider[0] != '\0';
    rocload_module *provider = has_version ? find_version_provider(module, symbol->provider) : NULL;

    rocload_spend(analysis->work, strlen(symbol->name) / 4);
    if (has_version &&
        (!provider || rocload_defines(provider, symbol) || rocload_lacks_version(provider, symbol)))
        return 0;
    if (find_definition(module, scope, symbol) ||
        (!has_version && (module->is_consumer || has_unread_source(analysis, scope))) ||
        (analysis->tool && analysis->tool->is_defined_unseen(module, scope, provider, symbol)))
        return 0;
    return !analysis->in_process || !rocload_host_has_symbol(symbol->name);
}

/* A module that is in this process in spite of what it lacks was bound lazily. */
static int is_bound_lazily(const rocload_module *module, const rocload_symbol *symbol)
{
    return module->via == ROCLOAD_VIA_LOADED || (module->binds_lazily && symbol->is_lazy);
}

static int bind_module(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    rocload_symbol symbol;

    for (symbol.cursor = 0; rocload_elf_next_symbol(&module->binary, &symbol);) {
        if (!is_unresolved(module, &analysis->scope, &symbol))
            continue;
        module->failed_scope = analysis->scope;
        if (!is_bound_lazily(module, &symbol))
            return 0;
    }
    return 1;
}

int rocload_binds_alone(rocload_module *module)
{
    rocload_list globals = module->analysis->globals;
    rocload_list failed_scope = module->failed_scope;
    int succeeds;

    module->analysis->globals.count = 0;
    gather_scope(module, 0);
    succeeds = bind_module(module);
    module->analysis->globals = globals;
    module->failed_scope = failed_scope;
    return succeeds;
}

/* Static TLS. Initial-exec code needs its variables at a fixed place in every thread, and after the
 * start of a process, glibc has only a small surplus of such places. */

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
static void share_static_tls(rocload_analysis *analysis, size_t first)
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

int rocload_bind_elf(rocload_module *loaded, size_t first, int lazily)
{
    rocload_analysis *analysis = loaded->analysis;
    int is_scope_kept = 0;
    int succeeds = 1;

    share_static_tls(analysis, first);
    analysis->scope.count = 0;
    for (size_t i = first; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        if (!rocload_needs_binding(module) || module->loads_alone)
            continue;
        if (analysis->scope.count == 0)
            gather_scope(loaded, 0);
        module->binds_lazily = lazily && !analysis->binds_now;
        succeeds &= bind_module(module);
        is_scope_kept |= module->failed_scope.count > 0;
    }
    if (is_scope_kept)
        memset(&analysis->scope, 0, sizeof analysis->scope);
    return succeeds;
}

/* What is lacking: one finding for each library. `is_lazy` is set for a symbol that is bound at its
 * first call, and so fails no load. */

/* Check mode refuses a tree of mixed releases even where the load would succeed. */
static void set_severity(rocload_finding *finding, const rocload_module *importer, int is_lazy,
                         int is_mixed_release)
{
    rocload_analysis *analysis = importer->analysis;
    const char *note = NULL;

    if (importer->via == ROCLOAD_VIA_LOADED && (analysis->format == ROCLOAD_ELF || !is_lazy))
        note = "it is loaded, and will fail at the first such call";
    else if (is_lazy && analysis->format == ROCLOAD_PE)
        note = "it is a delay import, and will fail at its first call";
    else if (is_lazy)
        note = "a function that is bound lazily fails only at its first call";
    finding->is_error |=
        analysis->check_mode ? !note || is_mixed_release : !note && !importer->may_fail;
    if (note && finding->notes.count == 0)
        rocload_add_note(finding, "%s", note);
}

/* A consumer may ship its own copy of the provider, or take a common one from the machine. */
static int may_get_other_copy(const rocload_module *importer, const rocload_module *provider)
{
    const rocload_check_mode *mode = importer->analysis->check_mode;

    return importer->is_consumer && (rocload_is_common(mode->format, provider->name) ||
                                     !mode->find_provider(mode->context, provider->name, 1));
}

/* The finding whose advice fits a provider that lacks something better than that for mixed
 * releases, or else `id`. */
static rocload_finding_id choose_advice(const rocload_module *provider, rocload_finding_id id)
{
    int comes_from_machine = provider->via >= ROCLOAD_VIA_CACHE && !provider->is_by_path;

    if (provider->is_replaced)
        return ROCLOAD_FINDING_REPLACED;
    if (rocload_stands_in_for_system(provider))
        return ROCLOAD_FINDING_IN_PLACE_OF_SYSTEM;
    if (provider->other_copy)
        return rocload_shadow_finding(provider);
    if (comes_from_machine &&
        rocload_is_compiler_runtime(provider->analysis->format, provider->name))
        return id == ROCLOAD_FINDING_NO_EXPORT ? ROCLOAD_FINDING_MSVC_RUNTIME
                                               : ROCLOAD_FINDING_NEWER_RUNTIME;
    if (id == ROCLOAD_FINDING_NO_EXPORT && provider->is_from_start &&
        provider->via == ROCLOAD_VIA_SYSTEM) /* a driver's */
        return ROCLOAD_FINDING_SHADOWED_IN_PE_PROGRAM;
    return id;
}

/* Adds `symbol` to the one finding of its kind about `provider`. */
static void report_lack(rocload_finding_id id, const rocload_module *provider,
                        const rocload_module *importer, const char *symbol, int is_lazy)
{
    const char *what = id == ROCLOAD_FINDING_NO_VERSION  ? "a symbol version"
                       : id == ROCLOAD_FINDING_NO_EXPORT ? "an export"
                                                         : "a symbol";
    rocload_analysis *analysis = provider->analysis;
    int is_foreign =
        provider->via >= ROCLOAD_VIA_ENVIRONMENT && (provider->other_copy || !provider->is_by_path);
    int is_glibc =
        analysis->format == ROCLOAD_ELF && rocload_is_system(ROCLOAD_ELF, provider->name);
    rocload_finding *finding;
    int is_new;

    if (may_get_other_copy(importer, provider))
        return;
    if (is_glibc && id == ROCLOAD_FINDING_NO_VERSION)
        id = ROCLOAD_FINDING_NEWER_GLIBC;
    finding = rocload_find_or_add(id, provider, &is_new);
    if (is_new) {
        const char *source = is_foreign
                                 ? rocload_asprintf(analysis->work, " (%s)",
                                                    rocload_via_words(analysis, provider->via))
                                 : "";

        finding->message = rocload_asprintf(analysis->work, "%s%s lacks %s that %s needs",
                                            provider->name, source, what, importer->name);
        finding->importer = importer;
        finding->other_path = provider->is_replaced ? NULL : provider->other_copy;
        finding->advice_from =
            rocload_type_of(is_glibc ? ROCLOAD_FINDING_NEWER_GLIBC : choose_advice(provider, id));
    }
    set_severity(finding, importer, is_lazy, 1);
    rocload_add_symbol(analysis, finding, symbol, finding->importer == importer ? NULL : importer);
}

/* Whether a symbol with no version could be this module's; glibc's all have one. */
static int may_provide(const rocload_module *module)
{
    return module->state == ROCLOAD_READABLE && !rocload_is_system(ROCLOAD_ELF, module->name);
}

/* A symbol with no version does not say whose it is. The library to blame is one whose other copy
 * has it, or else the only one that could have. It is not one that gives its symbols versions, nor
 * any if the symbol is glibc's. */
static const rocload_module *find_lacking_import(rocload_module *module,
                                                 const rocload_symbol *symbol)
{
    const rocload_module *only = NULL;
    size_t candidates = 0;

    rocload_spend(module->analysis->work, 10 * module->imports.count);
    ROCLOAD_FOR_EACH (const rocload_module *, import, module->imports) {
        if (import->other_copy &&
            rocload_defines(rocload_open_module(module->analysis, import->other_copy), symbol))
            return import;
        if (may_provide(import) && !rocload_is_compiler_runtime(ROCLOAD_ELF, import->name)) {
            only = import;
            candidates++;
        }
    }
    if (candidates != 1 || only->binary.elf.defined_versions)
        return NULL;
    return rocload_host_glibc_has(symbol->name) > 0 ? NULL : only;
}

void rocload_report_undefined(const rocload_module *module, const char *symbol,
                              const rocload_module *provider, int is_lazy)
{
    rocload_analysis *analysis = module->analysis;
    int is_new;
    rocload_finding *finding =
        rocload_find_or_add(ROCLOAD_FINDING_UNDEFINED_SYMBOL, module, &is_new);
    rocload_list candidates = {NULL, 0, 0};

    for (size_t i = 0; i < module->imports.count && candidates.count < ROCLOAD_CHAIN_MAX; i++)
        if (may_provide(rocload_module_at(&module->imports, i)))
            rocload_append(analysis->work, &candidates,
                           rocload_module_at(&module->imports, i)->path);
    /* One that links nothing may be a plugin, which counts on its host. */
    set_severity(finding, module, is_lazy, !provider && candidates.count > 0);
    rocload_add_symbol(analysis, finding, symbol, NULL);
    if (provider && !finding->other_path) {
        finding->id = ROCLOAD_FINDING_UNDERLINKED;
        finding->other_path = provider->path;
    }
    if (!is_new)
        return;
    finding->message = rocload_asprintf(
        analysis->work, "%s needs a symbol that none of its libraries has", module->name);
    ROCLOAD_FOR_EACH (const char *, each, candidates)
        rocload_add_note(finding, "not in %s", each);
}

/* For an ELF symbol. `provider`, if not NULL, has it, but was out of scope when it was bound. */
static void report_unresolved(rocload_module *module, const rocload_symbol *symbol,
                              const rocload_module *provider, int is_lazy)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *culprit;

    if (symbol->provider[0]) {
        char label[ROCLOAD_STRING_MAX + ROCLOAD_NAME_MAX];

        snprintf(label, sizeof label, "%s@%s", symbol->name, symbol->version);
        report_lack(ROCLOAD_FINDING_NO_SYMBOL, find_version_provider(module, symbol->provider),
                    module, label, is_lazy);
        return;
    }
    if (!provider && analysis->tool && analysis->tool->report_undefined(module, symbol, is_lazy))
        return;
    culprit = provider ? NULL : find_lacking_import(module, symbol);
    if (culprit)
        report_lack(ROCLOAD_FINDING_NO_UNVERSIONED_SYMBOL, culprit, module, symbol->name, is_lazy);
    else
        rocload_report_undefined(module, symbol->name, provider, is_lazy);
}

void rocload_check_versions(rocload_module *module)
{
    rocload_version version = {0, 0, 0, 0};
    rocload_symbol symbol;

    while (rocload_elf_next_version(&module->binary, &version)) {
        rocload_module *provider;

        rocload_elf_name_version(&module->binary, &version, &symbol);
        provider = find_version_provider(module, symbol.provider);
        if (provider && rocload_lacks_version(provider, &symbol))
            report_lack(ROCLOAD_FINDING_NO_VERSION, provider, module, symbol.version, 0);
    }
}

void rocload_finish_elf(rocload_module *module)
{
    const rocload_list *final_scope = &module->analysis->scope;
    rocload_symbol symbol;

    rocload_check_versions(module);
    if (module->failed_scope.count == 0)
        return;
    gather_scope(module, 1);
    for (symbol.cursor = 0; rocload_elf_next_symbol(&module->binary, &symbol);) {
        int is_lazy = is_bound_lazily(module, &symbol);

        if (is_unresolved(module, is_lazy ? final_scope : &module->failed_scope, &symbol))
            report_unresolved(module, &symbol, find_definition(module, final_scope, &symbol),
                              is_lazy);
    }
}

/* PE imports against exports. Windows fails these with error 127; Wine lets them through. */

/* Windows' own DLLs are taken on trust, but not a file that stands in for one. */
static int has_exports_to_check(const rocload_module *provider)
{
    return provider->state == ROCLOAD_READABLE &&
           (!rocload_is_system(ROCLOAD_PE, provider->name) ||
            (provider->is_checked && provider->via != ROCLOAD_VIA_LOADED));
}

static void name_symbol(const rocload_symbol *symbol, char *label, size_t size)
{
    if (symbol->name[0])
        snprintf(label, size, "%.1000s", symbol->name);
    else
        snprintf(label, size, "ordinal %lu", (unsigned long)symbol->index);
}

/* Follows forwarders, which changes `symbol`. */
static void bind_symbol(rocload_module *module, const rocload_import *import,
                        rocload_module *provider, rocload_symbol *symbol)
{
    enum { MOST_FORWARDERS = 16 };
    const rocload_module *first = provider;
    char library[ROCLOAD_STRING_MAX];
    char asked[1024];
    char label[1024];

    name_symbol(symbol, asked, sizeof asked);
    for (int hops = 0; has_exports_to_check(provider); hops++) {
        rocload_export found = rocload_pe_find_export(&provider->binary, symbol, library);

        rocload_spend(module->analysis->work, 20);
        if (found == ROCLOAD_EXPORT)
            return;
        if (found == ROCLOAD_NO_EXPORT || hops == MOST_FORWARDERS) {
            name_symbol(symbol, label, sizeof label);
            if (hops)
                snprintf(library, sizeof library, "%s (which %.255s forwards %s to)", label,
                         first->name, asked);
            report_lack(ROCLOAD_FINDING_NO_EXPORT, provider, module, hops ? library : label,
                        import->kind == ROCLOAD_DELAYED);
            return;
        }
        /* The target is loaded now, although no import table names it. */
        provider = rocload_map_import(provider, library);
    }
}

void rocload_bind_import(rocload_module *module, const rocload_import *import,
                         rocload_module *provider)
{
    rocload_symbol symbol;

    if (!has_exports_to_check(provider))
        return;
    for (symbol.cursor = 0; rocload_pe_next_symbol(&module->binary, import, &symbol);)
        bind_symbol(module, import, provider, &symbol);
}

void rocload_bind_pe(rocload_module *module)
{
    rocload_import import;

    memset(&import, 0, sizeof import);
    for (size_t i = 0;
         i < module->imports.count && rocload_pe_next_import(&module->binary, &import); i++)
        rocload_bind_import(module, &import, rocload_module_at(&module->imports, i));
}
