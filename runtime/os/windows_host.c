#include "host.h"
#include "wide.h"

void rocload_host_modules(void (*visit)(void *context, const char *path), void *context)
{
    HMODULE modules[ROCLOAD_WIDE_MODULES];
    size_t count = rocload_list_modules(modules);
    char path[ROCLOAD_OS_PATH];

    for (size_t i = 0; i < count; i++)
        if (rocload_module_path(modules[i], path))
            visit(context, path);
}

int rocload_host_system_folder(unsigned index, char *folder)
{
    wchar_t wide[MAX_PATH];
    UINT length = index == 0  ? GetSystemDirectoryW(wide, MAX_PATH)
                  : index < 3 ? GetWindowsDirectoryW(wide, MAX_PATH)
                              : 0;

    return length > 0 && length < MAX_PATH && rocload_narrow_path(wide, folder) &&
           rocload_path_join(folder, folder, index == 1 ? "System" : "");
}

int rocload_host_dll_directory(char *folder)
{
    wchar_t wide[ROCLOAD_WIDE_PATH] = L"";

    return GetDllDirectoryW(ROCLOAD_WIDE_PATH, wide) < ROCLOAD_WIDE_PATH && wide[0] &&
           rocload_narrow_path(wide, folder);
}

size_t rocload_host_loader_variable(const char *name, char *value, size_t size)
{
    return rocload_os_variable(name, value, size);
}

int rocload_host_may_find(const char *name)
{
    wchar_t wide[MAX_PATH];
    HMODULE module;

    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, MAX_PATH) || GetModuleHandleW(wide))
        return 1;
    module =
        LoadLibraryExW(wide, NULL, LOAD_LIBRARY_AS_DATAFILE | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (module)
        FreeLibrary(module);
    return module != NULL;
}

/* The rest are about ELF. */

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

int rocload_host_is_musl(void)
{
    return 0;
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
