#include "host.h"
#include "linux.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The kernel gives no interpreter's address after "ld.so ./app", where it knows only of ld.so. */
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

int rocload_host_glibc_has(const char *name)
{
    /* Its handle reaches libc too. */
    void *math = ROCLOAD_HOST_MUSL ? NULL : dlopen("libm.so.6", RTLD_LAZY);

    return math ? dlsym(math, name) != NULL : -1;
}

int rocload_host_is_empty_variable(const char *name)
{
    const char *value = getenv(name);

    return value && !*value;
}
