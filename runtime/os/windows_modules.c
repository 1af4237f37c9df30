/* What is loaded already. */
#include "wide.h"

#include <string.h>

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
