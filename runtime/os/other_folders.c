/* A system that is neither Linux nor Windows has no ROCm to look for. */
#include "folders.h"

int rocload_host_program(char *path)
{
    (void)path;
    return 0;
}

int rocload_host_system_folder(unsigned index, char *folder)
{
    (void)index, (void)folder;
    return 0;
}
