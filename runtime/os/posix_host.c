/* The question that is about Windows, on every other system. */
#include "host.h"

int rocload_host_dll_directory(char *folder)
{
    (void)folder;
    return 0;
}
