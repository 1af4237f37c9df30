/* Windows' loader: what it has loaded, and loading one more file. */
#include "wide.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* psapi.h declares this only for PSAPI_VERSION 2, which is the including project's to choose. */
EXTERN_C BOOL WINAPI K32EnumProcessModules(HANDLE, HMODULE *, DWORD, LPDWORD);

size_t rocload_list_modules(HMODULE *modules)
{
    const DWORD room = ROCLOAD_WIDE_MODULES * sizeof(HMODULE);
    DWORD used;

    /* The walk can fail while another thread changes the list. */
    for (int attempt = 0; attempt < 100; attempt++)
        if (K32EnumProcessModules(GetCurrentProcess(), modules, room, &used))
            return (used < room ? used : room) / sizeof(HMODULE);
    return 0;
}

void rocload_os_modules(rocload_module_visitor *visit, void *context)
{
    HMODULE modules[ROCLOAD_WIDE_MODULES];
    size_t count = rocload_list_modules(modules);
    char path[ROCLOAD_PATH_MAX];

    for (size_t i = 0; i < count; i++)
        if (rocload_module_path(modules[i], path))
            visit(context, path, rocload_path_name(path));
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
        loaded = rocload_headers_of(module);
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

/* Imports bind to the oldest module of a name, and GetModuleHandle may give another. But it has a
 * hash table of names, and so is quick to say that there is none. */
int rocload_os_find_copy(rocload_os_copy *copy)
{
    HMODULE modules[ROCLOAD_WIDE_MODULES];
    wchar_t name[MAX_PATH];
    wchar_t other[MAX_PATH];
    size_t count = 0;

    if (MultiByteToWideChar(CP_UTF8, 0, copy->name, -1, name, MAX_PATH) &&
        (!wcschr(name, L'.') || GetModuleHandleW(name))) /* to the former it would add ".dll" */
        count = rocload_list_modules(modules);
    for (size_t i = 0; i < count; i++) {
        if (rocload_module_path(modules[i], copy->loaded) &&
            MultiByteToWideChar(CP_UTF8, 0, rocload_path_name(copy->loaded), -1, other, MAX_PATH) &&
            CompareStringOrdinal(name, -1, other, -1, TRUE) == CSTR_EQUAL) {
            copy->handle = modules[i];
            copy->is_same_file = is_loaded_from(copy->loaded, copy->identity);
            return 1;
        }
    }
    return 0;
}

void rocload_describe_code(DWORD code, char *words, size_t size)
{
    wchar_t wide[256];
    char text[3 * 256] = "";
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, code, 0, wide, ROCLOAD_COUNT(wide), NULL);

    while (length > 0 && (wide[length - 1] <= L' ' || wide[length - 1] == L'.'))
        length--;
    WideCharToMultiByte(CP_UTF8, 0, wide, (int)length, text, sizeof text - 1, NULL, NULL);
    snprintf(words, size, "Windows error %lu%s%s", code, length ? ": " : "", text);
}

static rocload_status status_of_code(DWORD code)
{
    switch (code) {
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_TOO_MANY_OPEN_FILES:
        return ROCLOAD_UNREADABLE;
    case ERROR_MOD_NOT_FOUND:
        return ROCLOAD_MISSING_DEPENDENCY;
    case ERROR_PROC_NOT_FOUND:
    case ERROR_INVALID_ORDINAL:
        return ROCLOAD_MISSING_SYMBOL;
    case ERROR_DLL_INIT_FAILED:
        return ROCLOAD_INIT_FAILED;
    case 225:  /* ERROR_VIRUS_INFECTED */
    case 577:  /* ERROR_INVALID_IMAGE_HASH */
    case 1260: /* ERROR_ACCESS_DISABLED_BY_POLICY */
    case 4551: /* ERROR_SYSTEM_INTEGRITY_POLICY_VIOLATION */
        return ROCLOAD_BLOCKED;
    default:
        return ROCLOAD_LOAD_FAILED;
    }
}

void *rocload_os_load(const char *path, int global, const char *const *folders,
                      rocload_os_failure *failure)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    DLL_DIRECTORY_COOKIE cookies[64];
    size_t count = 0;
    HMODULE module = NULL;
    DWORD mode = GetThreadErrorMode();

    (void)global; /* Windows has no global scope */
    for (; folders && *folders && count < ROCLOAD_COUNT(cookies); folders++)
        if (rocload_widen_path(*folders, wide) && (cookies[count] = AddDllDirectory(wide)) != NULL)
            count++;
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
    while (count > 0)
        RemoveDllDirectory(cookies[--count]);
    if (!module) {
        failure->status = status_of_code(failure->code);
        failure->is_transient = 0; /* no failure of this loader leads to another root */
        rocload_describe_code(failure->code, failure->words, sizeof failure->words);
    }
    return module;
}
