/* What is done only on Linux, for every other system. */
#include "os.h"

uintptr_t rocload_os_load_count(void)
{
    return 0;
}

int rocload_os_is_imported(const char *name)
{
    (void)name;
    return 0;
}

void rocload_os_load_together(const rocload_os_helper *helper, void (*keep)(void *), void *context,
                              rocload_os_failure *failure)
{
    (void)helper, (void)keep, (void)context;
    failure->status = ROCLOAD_SKIPPED;
}

void rocload_os_add_alias(const char *name, const char *path)
{
    (void)name, (void)path;
}

int rocload_os_is_planted(const char *path, size_t start)
{
    (void)path, (void)start;
    return 0;
}
