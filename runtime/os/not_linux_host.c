/* The questions that are about Linux, on every other system. */
#include "host.h"

size_t rocload_host_loader_variable(const char *name, char *value, size_t size)
{
    return rocload_os_variable(name, value, size);
}

int rocload_host_has_symbol(const char *name)
{
    (void)name;
    return 0;
}

int rocload_host_glibc_has(const char *name)
{
    (void)name;
    return -1;
}

void rocload_host_glibc(rocload_glibc *glibc, const char *masked)
{
    (void)masked;
    glibc->version = 0;
}

int rocload_host_is_noexec(const char *path)
{
    (void)path;
    return 0;
}

int rocload_host_runs_securely(const char *path)
{
    (void)path;
    return 0;
}

int rocload_host_met_link_loop(void)
{
    return 0;
}

/* The C library, by which ROCm reads them, has no such variables. */
int rocload_host_is_empty_variable(const char *name)
{
    (void)name;
    return 0;
}
