#include "symbols.h"

#include <dlfcn.h>

uintptr_t rocload_os_symbol(void *handle, const char *name)
{
    void *address = dlsym(handle, name);

    if (!address) /* or the program would take the message for one of its own */
        dlerror();
    return (uintptr_t)address;
}

/* The exit handlers of all modules are on one list, so a new one runs before any library's. */
int rocload_os_is_unloading_all(void)
{
    return 0;
}
