/* Who is to blame for a symbol, version or export that is lacking: one finding for each library. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

/* The finding of this kind about `culprit`, which is new and no error yet if `*is_new` is set. */
static rocload_finding *find_or_add(rocload_finding_id id, const rocload_module *culprit,
                                    int *is_new)
{
    rocload_analysis *analysis = culprit->analysis;
    rocload_finding *finding;

    *is_new = 0;
    rocload_spend(analysis, analysis->findings.count);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        finding = (rocload_finding *)analysis->findings.items[i];
        if (finding->path == culprit->path &&
            strcmp(rocload_type_of(finding->id)->kind, rocload_type_of(id)->kind) == 0)
            return finding;
    }
    *is_new = 1;
    finding = rocload_add_finding(analysis, id, culprit, "");
    finding->is_error = 0;
    return finding;
}

/* `importer` is NULL for the one that the finding names already. */
static void add_symbol(rocload_analysis *analysis, rocload_finding *finding, const char *symbol,
                       const rocload_module *importer)
{
    enum { SHOWN = 8 };
    size_t length = strlen(symbol);

    for (size_t i = 0; i < finding->symbols.count; i++) {
        const char *listed = rocload_text_at(&finding->symbols, i);

        if (strncmp(listed, symbol, length) == 0 && (!listed[length] || listed[length] == ' '))
            return;
    }
    if (finding->symbols.count == SHOWN)
        finding->more_symbols++;
    else
        rocload_append(analysis, &finding->symbols,
                       importer ? rocload_asprintf(analysis, "%s (for %s)", symbol, importer->name)
                                : rocload_asprintf(analysis, "%s", symbol));
}

/* A gate refuses a tree of mixed releases even where the load would succeed. */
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
    finding->is_error |= (!note && !importer->may_fail) || (analysis->gate && is_mixed_release);
    if (note && finding->notes.count == 0)
        rocload_append(analysis, &finding->notes, note);
}

/* A consumer may ship its own copy of the provider, or take a common one from the machine. */
static int may_get_other_copy(const rocload_module *importer, const rocload_module *provider)
{
    const rocload_gate *gate = importer->analysis->gate;

    return importer->is_consumer && (rocload_is_common(gate->format, provider->name) ||
                                     !gate->find_provider(gate->context, provider->name, 1));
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

void rocload_report_lack(rocload_lack lack, const rocload_module *provider,
                         const rocload_module *importer, const char *symbol, int is_lazy)
{
    /* In the order of rocload_lack. */
    static const struct {
        const char *what;
        rocload_finding_id id;
    } lacks[] = {{"a symbol version", ROCLOAD_FINDING_NO_VERSION},
                 {"a symbol", ROCLOAD_FINDING_NO_SYMBOL},
                 {"a symbol", ROCLOAD_FINDING_NO_UNVERSIONED_SYMBOL},
                 {"an export", ROCLOAD_FINDING_NO_EXPORT}};
    rocload_analysis *analysis = provider->analysis;
    int is_foreign =
        provider->via >= ROCLOAD_VIA_ENVIRONMENT && (provider->other_copy || !provider->is_by_path);
    int is_glibc =
        analysis->format == ROCLOAD_ELF && rocload_is_system(ROCLOAD_ELF, provider->name);
    rocload_finding_id id =
        is_glibc && lack == ROCLOAD_LACKS_VERSION ? ROCLOAD_FINDING_NEWER_GLIBC : lacks[lack].id;
    rocload_finding *finding;
    int is_new;

    if (may_get_other_copy(importer, provider))
        return;
    finding = find_or_add(id, provider, &is_new);
    if (is_new) {
        const char *source =
            is_foreign
                ? rocload_asprintf(analysis, " (%s)", rocload_via_words(analysis, provider->via))
                : "";

        finding->message = rocload_asprintf(analysis, "%s%s lacks %s that %s needs", provider->name,
                                            source, lacks[lack].what, importer->name);
        finding->importer = importer;
        finding->other_path = provider->is_replaced ? NULL : provider->other_copy;
        finding->advice_from =
            rocload_type_of(is_glibc ? ROCLOAD_FINDING_NEWER_GLIBC : choose_advice(provider, id));
    }
    set_severity(finding, importer, is_lazy, 1);
    add_symbol(analysis, finding, symbol, finding->importer == importer ? NULL : importer);
}

void rocload_report_old_runtime(const rocload_module *consumer, const rocload_module *copy,
                                const rocload_module *own, const rocload_module *importer,
                                const char *version)
{
    rocload_analysis *analysis = copy->analysis;
    int is_new;
    rocload_finding *finding = find_or_add(ROCLOAD_FINDING_NEWER_THAN_CONSUMER, copy, &is_new);

    if (is_new) {
        finding->message = rocload_asprintf(
            analysis,
            "%s may load this machine's %s before the preload, and that lacks a version that %s "
            "needs",
            consumer->name, own->name, importer->name);
        finding->importer = importer;
        finding->other_path = own->path;
        finding->advice_from = rocload_type_of(ROCLOAD_FINDING_SHADOWED_IN_CXX_PROGRAM);
    }
    add_symbol(analysis, finding, version, finding->importer == importer ? NULL : importer);
}

/* Whether a symbol with no version could be this module's; glibc's all have one. */
static int may_provide(const rocload_module *module)
{
    return module->state == ROCLOAD_READABLE && !rocload_is_system(ROCLOAD_ELF, module->name);
}

/* A symbol with no version does not say whose it is. The library to blame is one whose other copy
 * has it, or else the only one that could have. It is not one that gives its symbols versions, nor
 * any if the symbol is glibc's or an interpreter's. */
static const rocload_module *find_culprit(rocload_module *module, const rocload_symbol *symbol)
{
    const rocload_module *only = NULL;
    size_t candidates = 0;

    if (rocload_language_of_symbol(symbol->name))
        return NULL;
    rocload_spend(module->analysis, 10 * module->imports.count);
    for (size_t i = 0; i < module->imports.count; i++) {
        const rocload_module *import = rocload_module_at(&module->imports, i);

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

static int imports_namesake(const rocload_module *module, const rocload_module *other)
{
    for (size_t i = 0; i < module->imports.count; i++)
        if (rocload_same_stem(rocload_module_at(&module->imports, i)->name, other->name))
            return 1;
    return 0;
}

/* A library of the tree that the module should have linked. Another release of one that it does
 * link is not that. */
static const rocload_module *find_unlinked_provider(rocload_module *module,
                                                    const rocload_symbol *symbol)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_list *paths = rocload_tree(analysis);
    rocload_list *modules = &analysis->tree_modules;

    for (size_t i = 0; i < paths->count; i++) {
        if (i == modules->count)
            rocload_append(analysis, modules,
                           rocload_open_module(analysis, rocload_text_at(paths, i)));
        if (rocload_defines(rocload_module_at(modules, i), symbol) &&
            !imports_namesake(module, rocload_module_at(modules, i)))
            return rocload_module_at(modules, i);
    }
    return NULL;
}

static void report_undefined(const rocload_module *module, const char *symbol,
                             const rocload_module *provider, int is_lazy)
{
    rocload_analysis *analysis = module->analysis;
    int is_new;
    rocload_finding *finding = find_or_add(ROCLOAD_FINDING_UNDEFINED_SYMBOL, module, &is_new);
    rocload_list candidates = {NULL, 0, 0};

    for (size_t i = 0; i < module->imports.count && candidates.count < ROCLOAD_CHAIN_MAX; i++)
        if (may_provide(rocload_module_at(&module->imports, i)))
            rocload_append(analysis, &candidates, rocload_module_at(&module->imports, i)->path);
    /* One that links nothing may be a plugin, which counts on its host. */
    set_severity(finding, module, is_lazy, !provider && candidates.count > 0);
    add_symbol(analysis, finding, symbol, NULL);
    if (provider && !finding->other_path) {
        finding->id = ROCLOAD_FINDING_UNDERLINKED;
        finding->other_path = provider->path;
    }
    if (is_new && !provider && rocload_language_of_symbol(symbol))
        finding->id = ROCLOAD_FINDING_INTERPRETER_SYMBOL;
    if (!is_new)
        return;
    finding->message = rocload_asprintf(
        analysis, "%s needs a symbol that none of its libraries has", module->name);
    for (size_t i = 0; i < candidates.count; i++)
        rocload_append(analysis, &finding->notes,
                       rocload_asprintf(analysis, "not in %s", rocload_text_at(&candidates, i)));
}

void rocload_report_unresolved(rocload_module *module, const rocload_symbol *symbol,
                               const rocload_module *provider, int is_lazy)
{
    rocload_analysis *analysis = module->analysis;
    const rocload_module *culprit;

    if (symbol->provider[0]) {
        const rocload_module *named = rocload_find_module(analysis, symbol->provider);
        char label[ROCLOAD_STRING_MAX + ROCLOAD_NAME_MAX];

        snprintf(label, sizeof label, "%s@%s", symbol->name, symbol->version);
        rocload_report_lack(ROCLOAD_LACKS_SYMBOL, named->machine_copy ? named->machine_copy : named,
                            module, label, is_lazy);
        return;
    }
    /* The search is slow, and once a gate has failed, it could only better the advice. */
    if (!provider && analysis->gate && !rocload_has_error(analysis))
        provider = find_unlinked_provider(module, symbol);
    culprit = provider ? NULL : find_culprit(module, symbol);
    if (culprit)
        rocload_report_lack(ROCLOAD_LACKS_UNVERSIONED_SYMBOL, culprit, module, symbol->name,
                            is_lazy);
    else
        report_undefined(module, symbol->name, provider, is_lazy);
}
