/* ELF symbols and symbol versions. */
#include "internal.h"

#include <stdio.h>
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

static void add_symbol(rocload_study *study, rocload_finding *finding, const char *symbol)
{
    enum { SHOWN = 8 };

    for (size_t i = 0; i < finding->symbols.count; i++)
        if (strcmp(rocload_text_at(&finding->symbols, i), symbol) == 0)
            return;
    if (finding->symbols.count < SHOWN)
        rocload_add(study, &finding->symbols, rocload_print(study, "%s", symbol));
    else
        finding->more_symbols++;
}

/* A module that is loaded in spite of what it lacks was bound lazily. */
static void set_severity(rocload_finding *finding, const rocload_module *importer)
{
    finding->is_error |= !importer->lenient && importer->via != ROCLOAD_VIA_LOADED;
    if (!finding->notes.count && importer->via == ROCLOAD_VIA_LOADED)
        rocload_add(importer->study, &finding->notes,
                    "it is loaded, and will fail at the first such call");
}

void rocload_report_lack(const char *kind, const rocload_module *provider,
                         const rocload_module *importer, const char *symbol, int later)
{
    rocload_study *study = provider->study;
    rocload_finding *finding = find_lack(study, kind, provider);
    int foreign =
        provider->via >= ROCLOAD_VIA_ENVIRONMENT && (provider->rival || !provider->is_top);

    if (!finding) {
        const char *source =
            foreign ? rocload_print(study, " (%s)", rocload_via_words(study, provider->via)) : "";

        finding = rocload_report(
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
    }
    if (!later)
        set_severity(finding, importer);
    else if (!finding->notes.count)
        rocload_add(study, &finding->notes,
                    "it is a delay import, and will fail at its first call");
    add_symbol(study, finding, symbol);
}

/* Adds the modules that can be reached from those in the list, through `needs` or through `users`.
 */
static void extend_scope(rocload_study *study, rocload_list *scope, int upward)
{
    for (size_t i = 0; i < scope->count; i++) {
        const rocload_module *module = rocload_module_at(scope, i);
        const rocload_list *next = upward ? &module->users : &module->needs;

        rocload_spend(study, next->count);
        for (size_t j = 0; j < next->count; j++) {
            if (rocload_module_at(next, j)->mark != study->mark) {
                rocload_module_at(next, j)->mark = study->mark;
                rocload_add(study, scope, next->items[j]);
            }
        }
    }
}

/* A module sees the program's libraries and its own. The wide scope adds all that its users bring,
 * which is how an underlinked library gets by. The list is the study's, to be used again. */
static void gather_scope(rocload_module *module, int wide)
{
    rocload_study *study = module->study;

    study->scope.count = 0;
    module->mark = ++study->mark;
    rocload_add(study, &study->scope, module);
    if (wide)
        extend_scope(study, &study->scope, 1);
    for (size_t i = 0; i < study->globals.count; i++) {
        rocload_module *global = rocload_module_at(&study->globals, i);

        if (global->mark != study->mark)
            rocload_add(study, &study->scope, global);
        global->mark = study->mark;
    }
    extend_scope(study, &study->scope, 0);
}

static int defines(rocload_module *module, const rocload_symbol *symbol)
{
    rocload_spend(module->study, 1);
    return module->standing == ROCLOAD_READABLE && rocload_elf_defines(&module->binary, symbol);
}

static int is_in_scope(rocload_study *study, const rocload_symbol *symbol)
{
    for (size_t i = symbol->is_copy ? 1 : 0; i < study->scope.count;
         i++) /* the first is the importer */
        if (defines(rocload_module_at(&study->scope, i), symbol))
            return 1;
    return 0;
}

static int links_directly(const rocload_module *module, const rocload_module *need)
{
    for (size_t i = 0; i < module->needs.count; i++)
        if (module->needs.items[i] == need)
            return 1;
    return 0;
}

/* Whether a library that was not read could be the source of a symbol with no version. Linking to
 * glibc or libstdc++ gives their symbols versions, but a library may use them without linking. */
static int has_unread_source(const rocload_module *module, const char *symbol)
{
    rocload_study *study = module->study;

    for (size_t i = 0; i < study->scope.count; i++) {
        const rocload_module *other = rocload_module_at(&study->scope, i);

        if (other->standing == ROCLOAD_READABLE || !other->name[0])
            continue;
        rocload_spend(study, 50 + module->needs.count);
        if (other->standing == ROCLOAD_BROKEN)
            return 1;
        if (rocload_is_compiler_runtime(ROCLOAD_ELF, other->name)
                ? symbol[0] == '_' && !links_directly(module, other)
                : !rocload_is_system(ROCLOAD_ELF, other->name))
            return 1;
    }
    return (!study->native || rocload_host_is_musl()) && rocload_host_glibc_has(symbol) != 0;
}

static int is_candidate(const rocload_module *module)
{
    return module->standing == ROCLOAD_READABLE && !rocload_is_system(ROCLOAD_ELF, module->name);
}

/* A symbol with no version does not say whose it is. The library to blame is one whose other copy
 * has it, or else the only one that could have. */
static const rocload_module *find_provider(rocload_module *module, const rocload_symbol *symbol)
{
    const rocload_module *only = NULL;
    size_t candidates = 0;

    for (size_t i = 0; i < module->needs.count; i++) {
        rocload_module *need = rocload_module_at(&module->needs, i);

        rocload_spend(module->study, 10);
        if (need->rival && defines(rocload_open_module(module->study, need->rival), symbol))
            return need;
        if (is_candidate(need) && !rocload_is_compiler_runtime(ROCLOAD_ELF, need->name)) {
            only = need;
            candidates++;
        }
    }
    return candidates == 1 ? only : NULL;
}

static void report_undefined(rocload_module *module, const char *symbol)
{
    rocload_study *study = module->study;
    rocload_finding *finding = find_lack(study, "undefined-symbol", module);
    size_t candidates = 0;

    if (finding) {
        add_symbol(study, finding, symbol);
        return;
    }
    finding = rocload_report(
        study, "undefined-symbol", module,
        rocload_print(study, "%s needs a symbol that none of its libraries has", module->name),
        "install it and its libraries from the same release, or link it to the one that has the "
        "symbol");
    finding->is_error = 0;
    set_severity(finding, module);
    add_symbol(study, finding, symbol);
    for (size_t i = 0; i < module->needs.count; i++) {
        const rocload_module *need = rocload_module_at(&module->needs, i);

        if (is_candidate(need) && candidates++ < ROCLOAD_CHAIN_MAX)
            rocload_add(study, &finding->notes, rocload_print(study, "not in %s", need->path));
    }
    /* With no process in view, a library that links nothing may be a plugin that counts on its
     * host. */
    if (study->sealed && candidates == 0)
        finding->is_error = 0;
}

/* glibc only warns of a library that defines no versions, but aborts if it has no table of them. */
static int lacks_version(rocload_module *provider, const char *version)
{
    const rocload_elf *elf = &provider->binary.elf;

    return elf->defined_versions ? !rocload_elf_find_version(&provider->binary, version)
                                 : !elf->symbol_versions;
}

static void judge_versions(rocload_module *module)
{
    rocload_version version = {0, 0, 0, 0};
    rocload_symbol symbol;

    while (rocload_elf_next_version(&module->binary, &version)) {
        rocload_module *provider;

        rocload_elf_name_version(&module->binary, &version, &symbol);
        provider = rocload_known(module->study, symbol.provider);
        if (!version.weak && provider && provider->standing == ROCLOAD_READABLE &&
            lacks_version(provider, symbol.version))
            rocload_report_lack("missing-version", provider, module, symbol.version, 0);
    }
}

/* Returns whether the scope is wide now. */
static int judge_symbol(rocload_module *module, const rocload_symbol *symbol, int wide)
{
    rocload_study *study = module->study;
    rocload_module *named = symbol->provider[0] ? rocload_known(study, symbol->provider) : NULL;
    const rocload_module *provider;
    char label[ROCLOAD_STRING_MAX + ROCLOAD_NAME_MAX];

    /* A library that is missing, or lacks the whole version, has been reported as that. */
    if (symbol->provider[0] && (!named || named->standing != ROCLOAD_READABLE ||
                                defines(named, symbol) || lacks_version(named, symbol->version)))
        return wide;
    if (is_in_scope(study, symbol))
        return wide;
    if (!wide)
        gather_scope(module, 1);
    if ((!wide && is_in_scope(study, symbol)) ||
        (!named && has_unread_source(module, symbol->name)) ||
        (study->in_process && rocload_host_has_symbol(symbol->name)))
        return 1;
    snprintf(label, sizeof label, "%s%s%s", symbol->name, named ? "@" : "", symbol->version);
    provider = named ? named : find_provider(module, symbol);
    if (provider)
        rocload_report_lack("missing-symbol", provider, module, label, 0);
    else
        report_undefined(module, label);
    return 1;
}

void rocload_judge_symbols(rocload_module *module)
{
    rocload_symbol symbol;
    int wide = 0;

    judge_versions(module);
    gather_scope(module, 0);
    for (symbol.cursor = 0; rocload_elf_next_symbol(&module->binary, &symbol);) {
        rocload_spend(module->study, strlen(symbol.name) / 4);
        wide = judge_symbol(module, &symbol, wide);
    }
}
