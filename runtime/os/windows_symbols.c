#include "symbols.h"
#include "wide.h"

uintptr_t rocload_os_symbol(void *handle, const char *name)
{
    return (uintptr_t)GetProcAddress((HMODULE)handle, name);
}

/* A DLL's exit handlers run as it is detached, and the newest DLL is detached first. The function
 * that tells an exit from a FreeLibrary() is in no header. */
int rocload_os_is_unloading_all(void)
{
    typedef BOOLEAN NTAPI shutdown_test(void);
    shutdown_test *is_shutting_down = (shutdown_test *)rocload_os_symbol(
        GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress");

    return is_shutting_down && is_shutting_down();
}
