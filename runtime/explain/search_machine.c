/* A gate maps only the tree. This machine's copies of what it takes on trust are consulted for
 * whether they exist, and for their symbols and versions. */
#include "internal.h"

#include <string.h>

rocload_module *rocload_machine_copy(rocload_module *module, const char *name)
{
    rocload_list dirs = rocload_deferred_dirs(module);
    rocload_via via = ROCLOAD_VIA_PATH;
    rocload_module *copy = rocload_search(module->analysis, &dirs, name, &via);

    if (!copy || copy->state != ROCLOAD_READABLE)
        return NULL;
    if (!copy->is_mapped && !copy->is_by_path)
        copy->via = via;
    return copy;
}

rocload_module *rocload_copy_of_assumed(rocload_module *assumed)
{
    rocload_analysis *analysis = assumed->analysis;

    if (!assumed->is_copy_known && assumed->state == ROCLOAD_ASSUMED && analysis->gate &&
        analysis->glibc.version) {
        /* Every process has these, whatever its importer's flags say. */
        rocload_module *importer = rocload_is_always_loaded(assumed->name)
                                       ? rocload_new_module(analysis, "", ROCLOAD_ASSUMED)
                                       : (rocload_module *)assumed->parent;

        assumed->machine_copy = importer ? rocload_machine_copy(importer, assumed->name) : NULL;
    }
    assumed->is_copy_known = 1;
    return assumed->machine_copy;
}

static void add_once(rocload_analysis *analysis, rocload_list *modules, rocload_module *module)
{
    rocload_spend(analysis, modules->count);
    for (size_t i = 0; i < modules->count; i++)
        if (modules->items[i] == module)
            return;
    rocload_append(analysis, modules, module);
}

/* What is loaded by now stands for the machine's file of that name. */
static rocload_module *find_machine_import(rocload_module *importer, const char *name)
{
    rocload_module *loaded = rocload_find_module(importer->analysis, name);

    return loaded && loaded->state == ROCLOAD_READABLE ? loaded
                                                       : rocload_machine_copy(importer, name);
}

const rocload_list *rocload_machine_scope(rocload_module *assumed)
{
    rocload_list *scope = &assumed->machine_scope;
    rocload_import import;

    if (scope->items || !rocload_copy_of_assumed(assumed))
        return scope;
    rocload_append(assumed->analysis, scope, assumed->machine_copy);
    for (size_t i = 0; i < scope->count; i++) {
        rocload_module *module = rocload_module_at(scope, i);

        memset(&import, 0, sizeof import);
        while (scope->count > 0 && rocload_elf_next_import(&module->binary, &import)) {
            rocload_module *needed = find_machine_import(module, import.name);

            if (needed)
                add_once(assumed->analysis, scope, needed);
            else
                scope->count = 0;
        }
    }
    return scope;
}

int rocload_machine_defines(rocload_module *assumed, const rocload_symbol *symbol)
{
    rocload_module *copy = rocload_copy_of_assumed(assumed);
    const rocload_list *scope;

    if (copy && rocload_defines(copy, symbol))
        return 1;
    scope = rocload_machine_scope(assumed);
    for (size_t i = 0; i < scope->count; i++)
        if (rocload_defines(rocload_module_at(scope, i), symbol))
            return 1;
    return scope->count > 0 ? 0 : -1;
}

int rocload_libc_defines(rocload_analysis *analysis, const rocload_symbol *symbol)
{
    if (!analysis->glibc.version)
        return rocload_host_glibc_has(symbol->name);
    if (!analysis->libc)
        analysis->libc = rocload_new_module(analysis, "libc.so.6", ROCLOAD_ASSUMED);
    return rocload_machine_defines(analysis->libc, symbol);
}
