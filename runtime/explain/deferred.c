/* What is settled only once all loads are done: symbols that stay unbound, delay imports, and
 * libraries that are opened by name. */
#include "internal.h"

#include <string.h>

/* The module that a later load of `name` will get, or NULL after a warning. */
static rocload_module *find_deferred(rocload_module *module, const char *name,
                                     rocload_finding_id id, const char *verb)
{
    rocload_analysis *analysis = module->analysis;
    rocload_module *found = rocload_find_module(analysis, name);
    rocload_list dirs;
    rocload_finding *finding;
    rocload_via via;

    if (found || analysis->gate)
        return found;
    dirs = rocload_deferred_dirs(module);
    found = rocload_search(analysis, &dirs, name, &via);
    if (found && !found->fault)
        return found;
    finding = rocload_report(
        analysis, id, NULL,
        rocload_asprintf(analysis, "%s %s %s, which will fail later: it is %s", module->name, verb,
                         name, found ? found->fault : "not where the loader will look"));
    finding->name = rocload_asprintf(analysis, "%s", name);
    finding->importer = module;
    finding->searched = dirs;
    finding->path = found ? found->path : rocload_find_in_tree(analysis, name);
    /* Once is enough. */
    rocload_add_name(analysis, name, rocload_new_module(analysis, name, ROCLOAD_BROKEN));
    return NULL;
}

static void check_delay_imports(rocload_module *module)
{
    rocload_import import;

    memset(&import, 0, sizeof import);
    while (rocload_pe_next_import(&module->binary, &import) && import.kind != ROCLOAD_FORWARDED) {
        rocload_module *provider;

        rocload_spend(module->analysis, 20);
        if (import.kind != ROCLOAD_DELAYED || rocload_is_system(ROCLOAD_PE, import.name))
            continue;
        provider = find_deferred(module, import.name, ROCLOAD_FINDING_DELAY_IMPORT, "delay-loads");
        if (provider)
            rocload_bind_import(module, &import, provider);
    }
}

/* A string counts only if it names a library of the tree, and a preload could stand for that. */
static void check_runtime_load(void *context, const char *name)
{
    rocload_module *module = (rocload_module *)context;
    rocload_analysis *analysis = module->analysis;
    const char *path =
        rocload_find_module(analysis, name) ? NULL : rocload_find_in_tree(analysis, name);
    const rocload_module *file = path ? rocload_open_module(analysis, path) : NULL;

    if (file && !file->fault &&
        (!file->soname || rocload_preload_satisfies(analysis->format, file->soname, name)))
        find_deferred(module, name, ROCLOAD_FINDING_RUNTIME_LOAD, "may open");
}

static void check_deferred(rocload_module *module)
{
    enum { WINDOW = 128 * 1024 };
    rocload_analysis *analysis = module->analysis;

    if (analysis->format == ROCLOAD_PE)
        check_delay_imports(module);
    if (!analysis->root || analysis->plan) /* a table knows its run-time loads */
        return;
    if (!analysis->window)
        analysis->window = (unsigned char *)rocload_allocate(analysis, WINDOW);
    rocload_binary_find_runtime_loads(&module->binary, analysis->window, WINDOW, check_runtime_load,
                                      module);
}

static void list_importers(rocload_analysis *analysis)
{
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        const rocload_module *module = rocload_module_at(&analysis->mapped, i);

        for (size_t j = 0; j < module->imports.count && !module->is_consumer; j++)
            rocload_append(analysis, &rocload_module_at(&module->imports, j)->importers, module);
    }
}

void rocload_finish(rocload_analysis *analysis)
{
    list_importers(analysis);
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        rocload_map_imports(analysis); /* a forwarder may have added a module */
        if (rocload_needs_binding(module))
            (analysis->format == ROCLOAD_ELF ? rocload_finish_elf : rocload_bind_pe)(module);
    }
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        if (!rocload_needs_binding(module))
            continue;
        check_deferred(module);
        rocload_spend(analysis, 0); /* reads also fail when the fuel runs out */
        if (module->binary.image.failed) {
            rocload_set_fault(module, ROCLOAD_FAULT_BAD_TABLES);
            rocload_report_unusable(module);
        }
    }
}
