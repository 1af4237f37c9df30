/* ELF symbols and symbol versions. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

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
 * which is how an underlinked library gets by. It starts with the module and all above it. */
static void gather_scope(rocload_module *module, int wide)
{
    rocload_study *study = module->study;
    rocload_list *scope = wide ? &study->wide_scope : &study->scope;

    scope->count = 0;
    module->mark = ++study->mark;
    rocload_add(study, scope, module);
    if (wide) {
        extend_scope(study, scope, 1);
        study->above_end = scope->count;
    }
    for (size_t i = 0; i < study->globals.count; i++) {
        rocload_module *global = rocload_module_at(&study->globals, i);

        if (global->mark != study->mark)
            rocload_add(study, scope, global);
        global->mark = study->mark;
    }
    extend_scope(study, scope, 0);
}

static int defines(rocload_module *module, const rocload_symbol *symbol)
{
    rocload_spend(module->study, 1);
    return module->standing == ROCLOAD_READABLE && rocload_elf_defines(&module->binary, symbol);
}

/* The index of the first module that defines the symbol, or the list's count. */
static size_t find_definer(const rocload_list *scope, const rocload_symbol *symbol)
{
    size_t i = symbol->is_copy ? 1 : 0; /* the first is the importer */

    while (i < scope->count && !defines(rocload_module_at(scope, i), symbol))
        i++;
    return i;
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

    for (size_t i = 0; i < study->wide_scope.count; i++) {
        const rocload_module *other = rocload_module_at(&study->wide_scope, i);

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

/* A preload comes to a library before its users, when they can lend it nothing. Its one chance is
 * that a user's own search finds it. */
static int is_loaded_alone(rocload_module *module)
{
    rocload_study *study = module->study;
    rocload_via via;

    if (!module->is_top || module->via == ROCLOAD_VIA_LOADED)
        return 0;
    for (size_t i = 1; i < study->above_end; i++) {
        rocload_module *user = rocload_module_at(&study->wide_scope, i);

        if ((user->rpath || links_directly(user, module)) && /* an RPATH is inherited */
            rocload_search(study, rocload_import_places(user), module->name, &via) == module)
            return 0;
    }
    return 1;
}

/* A symbol with no version does not say whose it is. The library to blame is one whose other copy
 * has it, or else the only one that could have. It is not one that gives its symbols versions, nor
 * any if the symbol is glibc's. */
static const rocload_module *find_provider(rocload_module *module, const rocload_symbol *symbol)
{
    const rocload_module *only = NULL;
    size_t candidates = 0;

    for (size_t i = 0; i < module->needs.count; i++) {
        rocload_module *need = rocload_module_at(&module->needs, i);

        rocload_spend(module->study, 10);
        if (need->rival && defines(rocload_open_module(module->study, need->rival), symbol))
            return need;
        if (rocload_may_provide(need) && !rocload_is_compiler_runtime(ROCLOAD_ELF, need->name)) {
            only = need;
            candidates++;
        }
    }
    return candidates == 1 && !only->binary.elf.defined_versions &&
                   rocload_host_glibc_has(symbol->name) <= 0
               ? only
               : NULL;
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

/* Whether the module does without a symbol that its own scope lacks. `*lender` is set to a library
 * that has it, but comes too late. */
static int gets_by(rocload_module *module, const rocload_symbol *symbol,
                   const rocload_module **lender)
{
    rocload_study *study = module->study;
    size_t at;

    if (!study->wide_scope.count) {
        gather_scope(module, 1);
        module->is_alone = is_loaded_alone(module);
    }
    at = find_definer(&study->wide_scope, symbol);
    *lender = at < study->wide_scope.count ? rocload_module_at(&study->wide_scope, at) : NULL;
    /* A library that was put off is tried again after the global ones that are not above it. */
    if (*lender &&
        (symbol->is_lazy || !module->is_alone || ((*lender)->is_global && at >= study->above_end)))
        return 1;
    return (!symbol->provider[0] &&
            (module->is_consumer || has_unread_source(module, symbol->name))) ||
           (study->in_process && rocload_host_has_symbol(symbol->name));
}

static void judge_symbol(rocload_module *module, const rocload_symbol *symbol)
{
    rocload_study *study = module->study;
    rocload_module *named = symbol->provider[0] ? rocload_known(study, symbol->provider) : NULL;
    /* A program starts without the functions that it can put off; dlopen is asked for them now. */
    int later = symbol->is_lazy && study->program && !study->in_process;
    const rocload_module *lender;
    const rocload_module *provider;
    rocload_finding *finding;
    char label[ROCLOAD_STRING_MAX + ROCLOAD_NAME_MAX];

    /* A library that is missing, or lacks the whole version, has been reported as that. */
    if (symbol->provider[0] && (!named || named->standing != ROCLOAD_READABLE ||
                                defines(named, symbol) || lacks_version(named, symbol->version)))
        return;
    if (find_definer(&study->scope, symbol) < study->scope.count ||
        gets_by(module, symbol, &lender))
        return;
    snprintf(label, sizeof label, "%s%s%s", symbol->name, named ? "@" : "", symbol->version);
    provider = named ? named : lender ? NULL : find_provider(module, symbol);
    if (!provider) {
        rocload_report_undefined(module, lender, label, later);
        return;
    }
    finding = rocload_report_lack("missing-symbol", provider, module, label, later);
    if (!named && !provider->rival)
        finding->fix = "install both from the same release; if the symbol is another library's or "
                       "the host program's, link or load that first";
}

void rocload_judge_symbols(rocload_module *module)
{
    rocload_symbol symbol;

    judge_versions(module);
    gather_scope(module, 0);
    module->study->wide_scope.count = 0;
    for (symbol.cursor = 0; rocload_elf_next_symbol(&module->binary, &symbol);) {
        rocload_spend(module->study, strlen(symbol.name) / 4);
        judge_symbol(module, &symbol);
    }
}
