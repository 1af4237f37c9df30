/* A system that is neither Linux nor Windows has no ROCm, so no search comes to any of these. */
#include "os.h"

const char *rocload_os_reason(void)
{
    return "it will not open";
}

int rocload_os_list(const char *folder, rocload_os_visitor *visit, void *context)
{
    (void)folder, (void)visit, (void)context;
    return 0;
}

size_t rocload_os_variable(const char *name, char *value, size_t size)
{
    (void)name, (void)size;
    value[0] = '\0';
    return 0;
}

const char *rocload_os_own_file(char *real, char *opened)
{
    real[0] = opened[0] = '\0';
    return "unknown";
}

unsigned rocload_os_machine(void)
{
    return 0;
}

void rocload_os_modules(rocload_module_visitor *visit, void *context)
{
    (void)visit, (void)context;
}

int rocload_os_find_copy(rocload_os_copy *copy)
{
    (void)copy;
    return 0;
}

void *rocload_os_load(const char *path, int global, const char *const *folders,
                      rocload_os_failure *failure)
{
    (void)path, (void)global, (void)folders, (void)failure;
    return NULL;
}
