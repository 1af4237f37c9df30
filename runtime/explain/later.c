/* What loads now and fails later: delay imports, and libraries that are opened by name. */
#include "internal.h"

#include <string.h>

/* The module that a later load of `name` will get, or NULL after a warning. */
static rocload_module *find_later(rocload_module *module, const char *name, const char *kind,
                                  const char *verb)
{
    rocload_study *study = module->study;
    rocload_module *found = rocload_known(study, name);
    rocload_list places;
    rocload_finding *finding;
    rocload_via via;

    if (found || study->sealed)
        return found;
    places = rocload_later_places(module);
    found = rocload_search(study, &places, name, &via);
    if (found && !found->fault)
        return found;
    finding = rocload_report(
        study, kind, NULL,
        rocload_print(study, "%s %s %s, which will fail later: it is %s", module->name, verb, name,
                      found ? found->fault : "not where the loader will look"),
        "preload it: rocload scan adds it to the manifest, once it is installed");
    finding->is_error = 0;
    finding->name = rocload_print(study, "%s", name);
    finding->importer = module;
    finding->searched = places;
    finding->path = found ? found->path : rocload_find_name(study, rocload_tree(study), name);
    rocload_bind(study, name, rocload_new_module(study, name, ROCLOAD_BROKEN)); /* once is enough */
    return NULL;
}

static void judge_delay_imports(rocload_module *module)
{
    rocload_link link;

    memset(&link, 0, sizeof link);
    while (rocload_pe_next_link(&module->binary, &link) && link.kind != ROCLOAD_FORWARDED) {
        rocload_module *provider;

        rocload_spend(module->study, 20);
        if (link.kind != ROCLOAD_DELAYED || rocload_is_system(ROCLOAD_PE, link.name))
            continue;
        provider = find_later(module, link.name, "delay-import", "delay-loads");
        if (provider)
            rocload_judge_link(module, &link, provider);
    }
}

static void judge_string(void *context, const char *name)
{
    rocload_module *module = (rocload_module *)context;
    rocload_study *study = module->study;
    const char *path;
    const rocload_module *file;

    if (rocload_format_of_name(name) != study->format || rocload_is_system(study->format, name) ||
        rocload_is_driver(study->format, name) || rocload_known(study, name))
        return;
    path = rocload_find_name(study, rocload_tree(study), name);
    file = path ? rocload_open_module(study, path) : NULL;
    /* A link such as libx.so is no library's name, and no preload could stand for it. */
    if (file && !file->fault && (!file->soname || strcmp(file->soname, name) == 0))
        find_later(module, name, "runtime-load", "may open");
}

void rocload_judge_later(rocload_module *module)
{
    enum { WINDOW = 128 * 1024 };
    rocload_study *study = module->study;

    if (study->format == ROCLOAD_PE)
        judge_delay_imports(module);
    /* A string counts only if it names a library of the tree. In a process, the table knows. */
    if (!study->root || study->in_process || !rocload_binary_loads_libraries(&module->binary))
        return;
    if (!study->window)
        study->window = (unsigned char *)rocload_allocate(study, WINDOW);
    rocload_binary_find_names(&module->binary, study->window, WINDOW, judge_string, module);
}
