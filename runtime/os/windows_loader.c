#include "wide.h"

#include <string.h>
#include <wchar.h>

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

static const IMAGE_NT_HEADERS *headers_of(const void *module)
{
    return (const IMAGE_NT_HEADERS *)((uintptr_t)module +
                                      (uintptr_t)((const IMAGE_DOS_HEADER *)module)->e_lfanew);
}

unsigned rocload_os_machine(void)
{
    return headers_of(&__ImageBase)->FileHeader.Machine;
}

static SRWLOCK the_lock = SRWLOCK_INIT;

void rocload_os_lock(void)
{
    AcquireSRWLockExclusive(&the_lock);
}

void rocload_os_unlock(void)
{
    ReleaseSRWLockExclusive(&the_lock);
}

uintptr_t rocload_os_get(uintptr_t *word)
{
    return (uintptr_t)InterlockedCompareExchangePointer((PVOID *)word, NULL, NULL);
}

void rocload_os_set(uintptr_t *word, uintptr_t value)
{
    (void)InterlockedExchangePointer((PVOID *)word, (PVOID)value);
}

uintptr_t rocload_os_thread(void)
{
    return GetCurrentThreadId();
}

void rocload_os_pause(void)
{
    Sleep(ROCLOAD_OS_PAUSE_MS);
}

/* Windows has no fork. */
void rocload_os_hold_forks(void)
{
}

void rocload_os_release_forks(void)
{
}

static int same_name(const char *a, const char *b)
{
    wchar_t wide_a[MAX_PATH];
    wchar_t wide_b[MAX_PATH];

    return MultiByteToWideChar(CP_UTF8, 0, a, -1, wide_a, MAX_PATH) &&
           MultiByteToWideChar(CP_UTF8, 0, b, -1, wide_b, MAX_PATH) &&
           CompareStringOrdinal(wide_a, -1, wide_b, -1, TRUE) == CSTR_EQUAL;
}

/* Windows keeps a module's path and not its file's identity, and a loaded DLL can be renamed to
 * make way for another. Then the headers in memory are no longer those at the path. */
static int is_loaded_from(const char *path, uintptr_t identity)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    IMAGE_NT_HEADERS on_disk;
    const IMAGE_NT_HEADERS *loaded;
    rocload_os_file file;
    HMODULE module;
    int same;

    if (!rocload_widen_path(path, wide) || rocload_os_open(path, &file))
        return 0;
    same = rocload_os_identity(&file) == identity;
    /* The reference keeps another thread from unloading it meanwhile. */
    if (same && GetModuleHandleExW(0, wide, &module)) {
        loaded = headers_of(module);
        same = rocload_os_read(&file, (uintptr_t)loaded - (uintptr_t)module, &on_disk,
                               sizeof on_disk) == sizeof on_disk &&
               on_disk.FileHeader.TimeDateStamp == loaded->FileHeader.TimeDateStamp &&
               on_disk.OptionalHeader.CheckSum == loaded->OptionalHeader.CheckSum &&
               on_disk.OptionalHeader.SizeOfImage == loaded->OptionalHeader.SizeOfImage;
        FreeLibrary(module);
    }
    rocload_os_close(&file);
    return same;
}

/* The loader has a hash table of names, so this is quick. */
static int has_module(const char *name)
{
    wchar_t wide[MAX_PATH];

    return !strchr(name, '.') || /* to which it would add ".dll" */
           !MultiByteToWideChar(CP_UTF8, 0, name, -1, wide, MAX_PATH) || GetModuleHandleW(wide);
}

/* Imports bind to the oldest module of a name, and GetModuleHandle may give another. */
rocload_os_copy rocload_os_find_loaded(rocload_os_query *query, rocload_os_census *census)
{
    HMODULE modules[ROCLOAD_WIDE_MODULES];
    size_t count = has_module(query->name) ? rocload_list_modules(modules) : 0;

    (void)census;
    for (size_t i = 0; i < count; i++)
        if (rocload_module_path(modules[i], query->loaded) &&
            same_name(rocload_path_name(query->loaded), query->name))
            return is_loaded_from(query->loaded, query->identity) ? ROCLOAD_OS_SAME_FILE
                                                                  : ROCLOAD_OS_OTHER_FILE;
    return ROCLOAD_OS_NOT_LOADED;
}

int rocload_os_is_imported(const char *name)
{
    (void)name;
    return 0;
}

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
