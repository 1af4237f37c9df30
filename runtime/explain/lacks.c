/* The reports of symbols, versions and exports that are lacking: one for each library at fault. */
#include "internal.h"

#include <string.h>

static rocload_finding *find_lack(rocload_study *study, const char *kind,
                                  const rocload_module *culprit)
{
    rocload_spend(study, study->findings.count);
    for (size_t i = 0; i < study->findings.count; i++) {
        rocload_finding *finding = (rocload_finding *)study->findings.items[i];

        if (finding->path == culprit->path && strcmp(finding->kind, kind) == 0)
            return finding;
    }
    return NULL;
}

/* `importer` is NULL for the one that the finding names already. */
static void add_symbol(rocload_study *study, rocload_finding *finding, const char *symbol,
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
        rocload_add(study, &finding->symbols,
                    importer ? rocload_print(study, "%s (for %s)", symbol, importer->name)
                             : rocload_print(study, "%s", symbol));
}

/* A module that is loaded in spite of what it lacks was bound lazily. */
static void set_severity(rocload_finding *finding, const rocload_module *importer, int later)
{
    rocload_study *study = importer->study;
    int loaded = importer->via == ROCLOAD_VIA_LOADED;

    finding->is_error |= !importer->lenient && !loaded && !later;
    if (finding->notes.count || (!loaded && !later))
        return;
    rocload_add(study, &finding->notes,
                !later ? "it is loaded, and will fail at the first such call"
                : study->format == ROCLOAD_PE
                    ? "it is a delay import, and will fail at its first call"
                    : "a function that is bound lazily fails only at its first call");
}

static rocload_finding *begin_lack(const char *kind, const rocload_module *provider,
                                   const rocload_module *importer)
{
    rocload_study *study = provider->study;
    int foreign =
        provider->via >= ROCLOAD_VIA_ENVIRONMENT && (provider->rival || !provider->is_top);
    const char *source =
        foreign ? rocload_print(study, " (%s)", rocload_via_words(study, provider->via)) : "";
    rocload_finding *finding = rocload_report(
        study, kind, provider,
        rocload_print(study, "%s%s lacks %s that %s needs", provider->name, source,
                      strcmp(kind, "missing-version") == 0  ? "a symbol version"
                      : strcmp(kind, "missing-export") == 0 ? "an export"
                                                            : "a symbol",
                      importer->name),
        !provider->rival ? "install both from the same release"
        : provider->via == ROCLOAD_VIA_LOADED
            ? "preload before anything loads this copy, or start the process with the other one"
            : "preload the other copy, or take this one out of the loader's way");

    finding->importer = importer;
    finding->other_path = provider->rival;
    finding->is_error = 0;
    return finding;
}

rocload_finding *rocload_report_lack(const char *kind, const rocload_module *provider,
                                     const rocload_module *importer, const char *symbol, int later)
{
    rocload_finding *finding = find_lack(provider->study, kind, provider);

    if (importer->is_consumer &&
        (provider->consumer_has_own || rocload_is_common(provider->study->format, provider->name)))
        return NULL;
    if (!finding)
        finding = begin_lack(kind, provider, importer);
    set_severity(finding, importer, later);
    add_symbol(provider->study, finding, symbol, finding->importer == importer ? NULL : importer);
    return finding;
}

static rocload_finding *begin_undefined(const rocload_module *module)
{
    rocload_study *study = module->study;
    rocload_finding *finding = rocload_report(
        study, "undefined-symbol", module,
        rocload_print(study, "%s needs a symbol that none of its libraries has", module->name),
        "install it and its libraries from the same release, or link it to the one that has the "
        "symbol");

    finding->is_error = 0;
    return finding;
}

void rocload_report_undefined(const rocload_module *module, const rocload_module *lender,
                              const char *symbol, int later)
{
    rocload_study *study = module->study;
    rocload_finding *known = find_lack(study, "undefined-symbol", module);
    rocload_finding *finding = known ? known : begin_undefined(module);
    size_t candidates = 0;

    set_severity(finding, module, later);
    add_symbol(study, finding, symbol, NULL);
    if (lender && !finding->other_path) {
        finding->other_path = lender->path;
        finding->fix = rocload_print(
            study, "link it to %s, which has the symbol, or give its importer a RUNPATH to it",
            lender->name);
    }
    rocload_spend(study, 10 * module->needs.count);
    for (size_t i = 0; i < module->needs.count; i++) {
        const rocload_module *need = rocload_module_at(&module->needs, i);

        if (rocload_may_provide(need) && candidates++ < ROCLOAD_CHAIN_MAX && !known)
            rocload_add(study, &finding->notes, rocload_print(study, "not in %s", need->path));
    }
    /* With no process in view, a library that links nothing may be a plugin that counts on its
     * host. */
    if (study->sealed && candidates == 0 && !finding->other_path)
        finding->is_error = 0;
}
