#include "host.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

struct module_walk {
    void (*visit)(void *, const char *);
    void *context;
    int count;
};

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct module_walk *walk = (struct module_walk *)context;
    char program[ROCLOAD_OS_PATH];

    (void)size;
    if (walk->count++ == 0)
        walk->visit(walk->context, realpath("/proc/self/exe", program) ? program : "");
    else if (strchr(module->dlpi_name, '/')) /* the vDSO has a name and no file */
        walk->visit(walk->context, module->dlpi_name);
    return 0;
}

void rocload_host_modules(void (*visit)(void *context, const char *path), void *context)
{
    struct module_walk walk = {visit, context, 0};

    dl_iterate_phdr(visit_module, &walk);
}

static void note_libc(void *context, const char *path)
{
    if (strcmp(rocload_path_name(path), "libc.so.6") == 0 &&
        rocload_path_join((char *)context, path, ""))
        rocload_path_up((char *)context);
}

/* The default folders are compiled into the loader and differ between distributions. They are
 * libc's own folder with and without /usr, and then these two. */
int rocload_host_system_folder(unsigned index, char *folder)
{
    static const char *const last[] = {"/lib", "/usr/lib"};
    char libc[ROCLOAD_OS_PATH] = "/lib";
    const char *inside;

    if (index >= 2)
        return index < 4 && rocload_path_join(folder, last[index - 2], "");
    rocload_host_modules(note_libc, libc);
    inside = libc + (strncmp(libc, "/usr/", 5) == 0 ? 5 : 1);
    return rocload_path_join(folder, index ? "/usr" : "/", inside);
}

size_t rocload_host_loader_variable(const char *name, char *value, size_t size)
{
    FILE *start = getauxval(AT_SECURE) ? NULL : fopen("/proc/self/environ", "re");
    size_t length = 0;
    char *entry = NULL;
    size_t capacity = 0;
    int is_intact = 0; /* setproctitle() writes over it */

    value[0] = '\0';
    while (start && getdelim(&entry, &capacity, '\0', start) > 0) {
        const char *equals = strchr(entry, '=');

        is_intact |= equals != NULL;
        if (equals && (size_t)(equals - entry) == strlen(name) &&
            strncmp(entry, name, strlen(name)) == 0)
            length = (size_t)snprintf(value, size, "%s", equals + 1);
    }
    free(entry);
    if (start)
        fclose(start);
    return is_intact ? length : rocload_os_variable(name, value, size);
}

int rocload_host_has_symbol(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY);

    return program && dlsym(program, name);
}

#ifdef __GLIBC__

int rocload_host_glibc_has(const char *name)
{
    void *math = dlopen("libm.so.6", RTLD_LAZY); /* its handle reaches libc too */

    return math ? dlsym(math, name) != NULL : -1;
}

int rocload_host_is_musl(void)
{
    return 0;
}

int rocload_host_refuses_executable_stack(void)
{
    return strverscmp(gnu_get_libc_version(), "2.41") >= 0;
}

#else

int rocload_host_glibc_has(const char *name)
{
    (void)name;
    return -1;
}

int rocload_host_is_musl(void)
{
    return 1;
}

int rocload_host_refuses_executable_stack(void)
{
    return 0;
}

#endif
