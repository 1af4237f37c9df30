/* This process's variables, and where the module that holds this code lies. */
#include "wide.h"

/* The linker puts this name on the headers of the module that it is making. */
EXTERN_C IMAGE_DOS_HEADER __ImageBase; /* NOLINT: the name is the linker's */

size_t rocload_os_variable(const char *name, char *value, size_t size)
{
    wchar_t wide_name[256];
    wchar_t wide[ROCLOAD_WIDE_PATH];
    DWORD length = 0;
    int count;

    value[0] = '\0';
    if (MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, ROCLOAD_COUNT(wide_name)))
        length = GetEnvironmentVariableW(wide_name, wide, ROCLOAD_WIDE_PATH);
    if (length == 0 || length >= ROCLOAD_WIDE_PATH)
        return length ? size : 0;
    count = WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, (int)size, NULL, NULL);
    value[size - 1] = '\0'; /* a conversion that does not fit leaves no end */
    return count ? (size_t)count - 1 : size;
}

const char *rocload_os_origin(int is_as_opened, char *folder)
{
    if (is_as_opened) /* Windows keeps only one path of a module */
        return "";
    if (!rocload_module_path((HMODULE)&__ImageBase, folder))
        return "its path is too long";
    rocload_path_up(folder);
    return NULL;
}

int rocload_os_is_planted(const char *path, size_t start)
{
    (void)path;
    (void)start;
    return 0;
}

unsigned rocload_os_machine(void)
{
    return rocload_headers_of(&__ImageBase)->FileHeader.Machine;
}
