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

    if (!assumed->is_copy_known && assumed->parent && assumed->state == ROCLOAD_ASSUMED &&
        analysis->gate && analysis->glibc.version) {
        /* Every process has these, whatever its importer's flags say. */
        rocload_module *importer = rocload_is_always_loaded(assumed->name)
                                       ? rocload_new_module(analysis, "", ROCLOAD_ASSUMED)
                                       : (rocload_module *)assumed->parent;

        assumed->machine_copy = rocload_machine_copy(importer, assumed->name);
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

/* The copy and all that it imports; empty if some of that cannot be found. */
static rocload_list gather_machine_scope(rocload_module *copy)
{
    rocload_list scope = {NULL, 0, 0};
    rocload_import import;

    add_once(copy->analysis, &scope, copy);
    for (size_t i = 0; i < scope.count; i++) {
        rocload_module *module = rocload_module_at(&scope, i);

        memset(&import, 0, sizeof import);
        while (scope.count > 0 && rocload_elf_next_import(&module->binary, &import)) {
            rocload_module *needed = rocload_machine_copy(module, import.name);

            if (needed)
                add_once(copy->analysis, &scope, needed);
            else
                scope.count = 0;
        }
    }
    return scope;
}

int rocload_machine_defines(rocload_module *assumed, const rocload_symbol *symbol)
{
    rocload_module *copy = rocload_copy_of_assumed(assumed);

    if (!copy)
        return -1;
    if (rocload_defines(copy, symbol))
        return 1;
    if (!copy->machine_scope.items)
        copy->machine_scope = gather_machine_scope(copy);
    for (size_t i = 0; i < copy->machine_scope.count; i++)
        if (rocload_defines(rocload_module_at(&copy->machine_scope, i), symbol))
            return 1;
    return copy->machine_scope.count > 0 ? 0 : -1;
}
