#include "linux.h"
#include "modules.h"

#include <string.h>

struct module_walk {
    rocload_module_visitor *visit;
    void *context;
    int count;
};

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct module_walk *walk = (struct module_walk *)context;

    (void)size;
    if (walk->count++ == 0 || strchr(module->dlpi_name, '/')) /* the vDSO has no file */
        walk->visit(walk->context, module->dlpi_name, rocload_name_of_module(module));
    return 0;
}

void rocload_host_modules(rocload_module_visitor *visit, void *context)
{
    struct module_walk walk = {visit, context, 0};

    dl_iterate_phdr(visit_module, &walk);
}

static void note_libc(void *folder, const char *path, const char *name)
{
    if (strcmp(name, "libc.so.6") == 0 && rocload_path_copy((char *)folder, path))
        rocload_path_up((char *)folder);
}

/* The default folders are compiled into the loader and differ between distributions. They are
 * libc's own folder with and without /usr; and after a multiarch folder, these two. */
int rocload_host_system_folder(unsigned index, char *folder)
{
    static const char *const last[] = {"/lib", "/usr/lib"};
    char libc[ROCLOAD_PATH_MAX] = "/lib";
    const char *inside;

    rocload_host_modules(note_libc, libc);
    inside = libc + (strncmp(libc, "/usr/", 5) == 0 ? 5 : 1);
    if (index < 2)
        return rocload_path_join(folder, index ? "/usr" : "/", inside);
    return index < 4 && rocload_match("lib/*-linux-*", inside, 0) &&
           rocload_path_copy(folder, last[index - 2]);
}
