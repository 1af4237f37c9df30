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
    finding = rocload_report(analysis, id, culprit, "");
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

void rocload_report_lack(rocload_lack lack, const rocload_module *provider,
                         const rocload_module *importer, const char *symbol, int is_lazy)
{
    /* In the order of rocload_lack. */
    static const struct {
        const char *what;
        rocload_finding_id plain, loaded, shadow;
    } lacks[] = {{"a symbol version", ROCLOAD_FINDING_NO_VERSION,
                  ROCLOAD_FINDING_NO_VERSION_IN_LOADED, ROCLOAD_FINDING_NO_VERSION_IN_SHADOW},
                 {"a symbol", ROCLOAD_FINDING_NO_SYMBOL, ROCLOAD_FINDING_NO_SYMBOL_IN_LOADED,
                  ROCLOAD_FINDING_NO_SYMBOL_IN_SHADOW},
                 {"a symbol", ROCLOAD_FINDING_NO_UNVERSIONED_SYMBOL,
                  ROCLOAD_FINDING_NO_SYMBOL_IN_LOADED, ROCLOAD_FINDING_NO_SYMBOL_IN_SHADOW},
                 {"an export", ROCLOAD_FINDING_NO_EXPORT, ROCLOAD_FINDING_NO_EXPORT_IN_LOADED,
                  ROCLOAD_FINDING_NO_EXPORT_IN_SHADOW}};
    rocload_analysis *analysis = provider->analysis;
    int is_foreign =
        provider->via >= ROCLOAD_VIA_ENVIRONMENT && (provider->other_copy || !provider->is_by_path);
    rocload_finding_id id = !provider->other_copy                 ? lacks[lack].plain
                            : provider->via == ROCLOAD_VIA_LOADED ? lacks[lack].loaded
                                                                  : lacks[lack].shadow;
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
        finding->other_path = provider->other_copy;
    }
    set_severity(finding, importer, is_lazy, 1);
    add_symbol(analysis, finding, symbol, finding->importer == importer ? NULL : importer);
}

/* Whether a symbol with no version could be this module's; glibc's all have one. */
static int may_provide(const rocload_module *module)
{
    return module->state == ROCLOAD_READABLE && !rocload_is_system(ROCLOAD_ELF, module->name);
}

/* A symbol with no version does not say whose it is. The library to blame is one whose other copy
 * has it, or else the only one that could have. It is not one that gives its symbols versions, nor
 * any if the symbol is glibc's. */
static const rocload_module *find_culprit(rocload_module *module, const rocload_symbol *symbol)
{
    const rocload_module *only = NULL;
    size_t candidates = 0;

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
    char wanted[ROCLOAD_NAME_MAX];
    char stem[ROCLOAD_NAME_MAX];

    rocload_stem(other->name, wanted);
    for (size_t i = 0; i < module->imports.count; i++) {
        rocload_stem(rocload_module_at(&module->imports, i)->name, stem);
        if (strcmp(stem, wanted) == 0)
            return 1;
    }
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
        char label[ROCLOAD_STRING_MAX + ROCLOAD_NAME_MAX];

        snprintf(label, sizeof label, "%s@%s", symbol->name, symbol->version);
        rocload_report_lack(ROCLOAD_LACKS_SYMBOL, rocload_find_module(analysis, symbol->provider),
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
