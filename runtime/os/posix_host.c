#include "host.h"
#include "posix.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct module_walk {
    void (*visit)(void *, const char *);
    void *context;
    int count;
};

/* The kernel gives no interpreter's address after "ld.so ./app", where it knows only of ld.so. */
static int find_own_program(char *path)
{
    const char *name = (const char *)getauxval(AT_EXECFN);

    if (getauxval(AT_BASE) == 0)
        return realpath(program_invocation_name, path) != NULL;
    return realpath("/proc/self/exe", path) || (name && realpath(name, path));
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct module_walk *walk = (struct module_walk *)context;
    char program[ROCLOAD_OS_PATH];

    (void)size;
    if (walk->count++ == 0)
        walk->visit(walk->context, find_own_program(program) ? program : "");
    else if (strchr(module->dlpi_name, '/')) /* the vDSO has a name and no file */
        walk->visit(walk->context, module->dlpi_name);
    return 0;
}

void rocload_host_modules(void (*visit)(void *context, const char *path), void *context)
{
    struct module_walk walk = {visit, context, 0};

    dl_iterate_phdr(visit_module, &walk);
}

static int note_libc(struct dl_phdr_info *module, size_t size, void *folder)
{
    (void)size;
    if (strcmp(rocload_path_name(module->dlpi_name), "libc.so.6") != 0 ||
        !rocload_path_copy((char *)folder, module->dlpi_name))
        return 0;
    rocload_path_up((char *)folder);
    return 1;
}

/* The default folders are compiled into the loader and differ between distributions. They are
 * libc's own folder with and without /usr; and after a multiarch folder, these two. */
int rocload_host_system_folder(unsigned index, char *folder)
{
    static const char *const last[] = {"/lib", "/usr/lib"};
    char libc[ROCLOAD_OS_PATH] = "/lib";
    const char *inside;

    dl_iterate_phdr(note_libc, libc);
    inside = libc + (strncmp(libc, "/usr/", 5) == 0 ? 5 : 1);
    if (index < 2)
        return rocload_path_join(folder, index ? "/usr" : "/", inside);
    return index < 4 && rocload_match("lib/*-linux-*", inside, 0) &&
           rocload_path_copy(folder, last[index - 2]);
}

int rocload_host_dll_directory(char *folder)
{
    (void)folder;
    return 0;
}

int rocload_host_is_noexec(const char *path)
{
    struct statvfs status;

    return statvfs(path, &status) == 0 && (status.f_flag & ST_NOEXEC);
}

int rocload_host_runs_securely(const char *path)
{
    struct statvfs mount;
    struct stat status;

    if (stat(path, &status) != 0 || statvfs(path, &mount) != 0 || (mount.f_flag & ST_NOSUID))
        return 0;
    return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
           ((status.st_mode & S_ISGID) && status.st_gid != getgid());
}

int rocload_host_met_link_loop(void)
{
    return errno == ELOOP;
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

/* RTLD_NOLOAD gives an error only if the search finds nothing. */
int rocload_host_may_find(const char *name)
{
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);

    if (handle)
        dlclose(handle);
    return handle || !dlerror();
}

int rocload_host_glibc_has(const char *name)
{
    void *math = dlopen("libm.so.6", RTLD_LAZY); /* its handle reaches libc too */

    return math ? dlsym(math, name) != NULL : -1;
}

int rocload_host_is_musl(void)
{
    return 0;
}

#else

int rocload_host_may_find(const char *name)
{
    (void)name;
    return 1;
}

int rocload_host_glibc_has(const char *name)
{
    (void)name;
    return -1;
}

int rocload_host_is_musl(void)
{
    return 1;
}

#endif

int rocload_host_is_empty_variable(const char *name)
{
    const char *value = getenv(name);

    return value && !*value;
}
