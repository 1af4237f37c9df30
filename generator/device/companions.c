/* The files that a library uses at run time, and that no manifest need declare. */
#include "device.h"

struct plugin_walk {
    const char *folder;
    rocload_path_visitor *visit;
    void *context;
};

static void visit_plugin(void *context, const char *name, rocload_os_kind kind)
{
    const struct plugin_walk *walk = context;

    if (kind != ROCLOAD_OS_FOLDER && rocload_match(ROCLOAD_MIOPEN_PLUGINS, name, 0))
        walk->visit(walk->context, join_path(walk->folder, name), false);
}

void visit_companions(const char *path, rocload_path_visitor *visit, void *context)
{
    rocload_gpu_reader reader = {0};
    rocload_gpu_library library = {.path = path};
    char folder[ROCLOAD_OS_PATH];

    rocload_read_code(&reader, path, &library.code, visit, context);
    if ((rocload_find_tensile(&reader, &library, NULL, folder) ||
         rocload_find_miopen(&reader, &library, folder)) &&
        rocload_os_probe(folder) == ROCLOAD_OS_FOLDER)
        visit(context, folder, false);
    if (rocload_has_plugins(path, folder))
        rocload_os_list(folder, visit_plugin, &(struct plugin_walk){folder, visit, context});
}

const char *find_absent_tensile(const char *path, const char *package, const rocload_data *data)
{
    rocload_gpu_reader reader = {0};
    rocload_gpu_library library = {.path = path, .folder = package, .data = data};
    char folder[ROCLOAD_OS_PATH];

    return rocload_find_tensile(&reader, &library, NULL, folder) &&
                   rocload_os_probe(folder) == ROCLOAD_OS_ABSENT
               ? arena_string(folder)
               : NULL;
}
