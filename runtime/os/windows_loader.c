/* Asking the loader for a library. */
#include "wide.h"

#include <string.h>
#include <wchar.h>

int rocload_os_is_shadowed(const char *name, const char *path)
{
    (void)name;
    (void)path;
    return 0;
}

static rocload_os_cause cause_of_code(DWORD code)
{
    switch (code) {
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_TOO_MANY_OPEN_FILES:
        return ROCLOAD_OS_UNREADABLE;
    case ERROR_MOD_NOT_FOUND:
        return ROCLOAD_OS_NO_DEPENDENCY;
    case ERROR_PROC_NOT_FOUND:
    case ERROR_INVALID_ORDINAL:
        return ROCLOAD_OS_NO_SYMBOL;
    case ERROR_DLL_INIT_FAILED:
        return ROCLOAD_OS_INIT_FAILED;
    case 225:  /* ERROR_VIRUS_INFECTED */
    case 577:  /* ERROR_INVALID_IMAGE_HASH */
    case 1260: /* ERROR_ACCESS_DISABLED_BY_POLICY */
    case 4551: /* ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION */
        return ROCLOAD_OS_BLOCKED;
    default:
        return ROCLOAD_OS_UNEXPLAINED;
    }
}

/* Windows has neither lazy binding nor a global scope. */
void *rocload_os_load(const char *path, int global, int lazy, rocload_os_failure *failure)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    HMODULE module = NULL;
    DWORD mode = GetThreadErrorMode();

    (void)global;
    (void)lazy;
    failure->code = ERROR_FILENAME_EXCED_RANGE;
    if (rocload_widen_path(path, wide)) {
        if (!strchr(rocload_path_name(path), '.')) /* or the loader would add ".dll" */
            memcpy(wide + wcslen(wide), L".", sizeof L".");
        SetThreadErrorMode(mode | SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, NULL);
        module = LoadLibraryExW(
            wide, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
        failure->code = GetLastError();
        SetThreadErrorMode(mode, NULL);
    }
    if (!module) {
        failure->cause = cause_of_code(failure->code);
        rocload_describe_code(failure->code, failure->words, sizeof failure->words);
    }
    return module;
}

void *rocload_os_add_folder(const char *folder)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];

    return rocload_widen_path(folder, wide) ? AddDllDirectory(wide) : NULL;
}

void rocload_os_remove_folder(void *cookie)
{
    if (cookie)
        RemoveDllDirectory(cookie);
}
