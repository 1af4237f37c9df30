/* ELF symbols and symbol versions. */
#include "internal.h"

#include <string.h>

static void add_to_scope(rocload_analysis *analysis, const rocload_list *modules)
{
    rocload_spend(analysis, modules->count);
    for (size_t i = 0; i < modules->count; i++) {
        rocload_module *module = rocload_module_at(modules, i);

        if (module->mark != analysis->mark)
            rocload_append(analysis, &analysis->scope, module);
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
    rocload_append(analysis, scope, module);
    for (size_t i = 0; with_importers && i < scope->count; i++)
        add_to_scope(analysis, &rocload_module_at(scope, i)->importers);
    add_to_scope(analysis, &analysis->globals);
    for (size_t i = 0; i < scope->count; i++)
        add_to_scope(analysis, &rocload_module_at(scope, i)->imports);
}

int rocload_defines(rocload_module *module, const rocload_symbol *symbol)
{
    rocload_spend(module->analysis, 1);
    return module->state == ROCLOAD_READABLE && rocload_elf_defines(&module->binary, symbol);
}

static const rocload_module *find_definition(const rocload_module *importer,
                                             const rocload_list *scope,
                                             const rocload_symbol *symbol)
{
    for (size_t i = 0; i < scope->count; i++) {
        rocload_module *module = rocload_module_at(scope, i);

        if (!(symbol->is_copy && module == importer) && rocload_defines(module, symbol))
            return module;
    }
    return NULL;
}

/* Whether a library that nobody can be asked about could have a symbol with no version. */
static int might_define(const char *library, const char *symbol)
{
    static const char *const runtime_symbols[] = {
        "__*", "_Unwind*", "_ZS*", "_ZNS*", "_ZNKS*", "_Zn*", "_Zd*", "_ZT*", "_ZN*gnu_cxx*"};

    if (!rocload_is_compiler_runtime(ROCLOAD_ELF, library))
        return !rocload_is_system(ROCLOAD_ELF, library);
    for (size_t i = 0; i < ROCLOAD_COUNT(runtime_symbols); i++)
        if (rocload_match(runtime_symbols[i], symbol, 0))
            return 1;
    return 0;
}

/* Whether a library that is not mapped could be the source of a symbol with no version. Linking to
 * glibc or libstdc++ gives their symbols versions, but a library may use them without linking. */
static int has_unread_source(rocload_analysis *analysis, const rocload_list *scope,
                             const rocload_symbol *symbol)
{
    for (size_t i = 0; i < scope->count; i++) {
        rocload_module *other = rocload_module_at(scope, i);
        int is_defined;

        if (other->state == ROCLOAD_READABLE || !other->name[0])
            continue;
        rocload_spend(analysis, 50);
        if (other->state == ROCLOAD_BROKEN)
            return 1;
        is_defined = rocload_machine_defines(other, symbol);
        if (is_defined < 0 ? might_define(other->name, symbol->name) : is_defined)
            return 1;
    }
    return (!analysis->native || rocload_host_is_musl()) &&
           rocload_libc_defines(analysis, symbol) != 0;
}

/* What is asked for the versions of an import. A gate asks this machine's copy, if there is one. */
static rocload_module *find_version_provider(const rocload_module *module, const char *name)
{
    rocload_module *named = rocload_find_module(module->analysis, name);

    if (named && named->state == ROCLOAD_ASSUMED && !module->is_consumer)
        return rocload_copy_of_assumed(named);
    return named && named->state == ROCLOAD_READABLE ? named : NULL;
}

/* glibc only warns of a library that defines no versions. Some builds then abort if that has no
 * table of them either. */
static int lacks_version(rocload_module *provider, const rocload_symbol *symbol)
{
    const rocload_elf *elf = &provider->binary.elf;
    const rocload_glibc *glibc = &provider->analysis->glibc;

    if (!elf->defined_versions)
        return !elf->symbol_versions && (!glibc->version || glibc->asserts_version_table);
    return !symbol->is_version_weak && !rocload_elf_find_version(&provider->binary, symbol);
}

/* An interpreter has its own symbols, and those of the maths library that it links. */
static int is_left_to_host(const rocload_module *module, const char *symbol)
{
    const rocload_language *host = rocload_host_language(module);

    if (!host ||
        (rocload_language_of_symbol(symbol) != host && rocload_host_glibc_has(symbol) <= 0))
        return 0;
    module->analysis->host = host;
    return 1;
}

/* Whether the symbol is surely not in the scope, and no other finding accounts for that. */
static int is_unresolved(rocload_module *module, const rocload_list *scope,
                         const rocload_symbol *symbol)
{
    rocload_analysis *analysis = module->analysis;
    int has_version = symbol->provider[0] != '\0';
    rocload_module *provider = has_version ? find_version_provider(module, symbol->provider) : NULL;

    rocload_spend(analysis, strlen(symbol->name) / 4);
    if (has_version &&
        (!provider || rocload_defines(provider, symbol) || lacks_version(provider, symbol)))
        return 0;
    if (find_definition(module, scope, symbol))
        return 0;
    /* glibc has moved symbols among its libraries, and kept their versions. */
    if (has_version && !provider->is_mapped && analysis->gate &&
        rocload_machine_defines(rocload_find_module(analysis, symbol->provider), symbol) != 0)
        return 0;
    if (!has_version && (module->is_consumer || has_unread_source(analysis, scope, symbol) ||
                         is_left_to_host(module, symbol->name)))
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

int rocload_bind_elf(rocload_module *loaded, size_t first, int lazily)
{
    rocload_analysis *analysis = loaded->analysis;
    int is_scope_kept = 0;
    int succeeds = 1;

    analysis->scope.count = 0;
    for (size_t i = first; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        if (!rocload_needs_binding(module))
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

int rocload_next_lacking_version(rocload_module *module, const char *name, rocload_module *provider,
                                 rocload_version *version, rocload_symbol *symbol)
{
    while (rocload_elf_next_version(&module->binary, version)) {
        rocload_elf_name_version(&module->binary, version, symbol);
        if (strcmp(symbol->provider, name) == 0 && lacks_version(provider, symbol))
            return 1;
    }
    return 0;
}

static void check_versions(rocload_module *module)
{
    rocload_version version = {0, 0, 0, 0};
    rocload_symbol symbol;

    while (rocload_elf_next_version(&module->binary, &version)) {
        rocload_module *provider;

        rocload_elf_name_version(&module->binary, &version, &symbol);
        provider = find_version_provider(module, symbol.provider);
        if (provider && lacks_version(provider, &symbol))
            rocload_report_lack(ROCLOAD_LACKS_VERSION, provider, module, symbol.version, 0);
    }
}

void rocload_bind_assumed(rocload_module *assumed)
{
    const rocload_list *scope;

    if (!assumed->parent || assumed->parent->is_consumer ||
        rocload_is_system(ROCLOAD_ELF, assumed->name))
        return;
    scope = rocload_machine_scope(assumed);
    for (size_t i = 0; i < scope->count; i++)
        if (!rocload_module_at(scope, i)->is_mapped)
            check_versions(rocload_module_at(scope, i));
}

void rocload_finish_elf(rocload_module *module)
{
    const rocload_list *final_scope = &module->analysis->scope;
    rocload_symbol symbol;

    check_versions(module);
    if (module->failed_scope.count == 0)
        return;
    gather_scope(module, 1);
    for (symbol.cursor = 0; rocload_elf_next_symbol(&module->binary, &symbol);) {
        int is_lazy = is_bound_lazily(module, &symbol);

        if (is_unresolved(module, is_lazy ? final_scope : &module->failed_scope, &symbol))
            rocload_report_unresolved(module, &symbol,
                                      find_definition(module, final_scope, &symbol), is_lazy);
    }
}
