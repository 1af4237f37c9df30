#include "wide.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

int rocload_widen_path(const char *path, wchar_t *wide)
{
    /* Folder functions stop 12 characters short of MAX_PATH, to leave room for an 8.3 name. */
    enum { LONG_PATH = MAX_PATH - 12, PREFIX_ROOM = 8 };
    wchar_t given[ROCLOAD_OS_PATH];
    wchar_t *full = wide + PREFIX_ROOM;
    const wchar_t *prefix = L"";
    DWORD length;

    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, ROCLOAD_OS_PATH))
        return 0;
    /* The prefix turns off the handling of "/", "." and "..", so that comes first. */
    length = GetFullPathNameW(given, ROCLOAD_OS_PATH, full, NULL);
    if (length == 0 || length >= ROCLOAD_OS_PATH)
        return 0;
    if (length >= LONG_PATH && full[0] != L'\\') {
        prefix = L"\\\\?\\";
    } else if (length >= LONG_PATH && full[2] != L'?' && full[2] != L'.') {
        prefix = L"\\\\?\\UNC";
        full++;
    }
    memmove(wide + wcslen(prefix), full, (wcslen(full) + 1) * sizeof *full);
    memcpy(wide, prefix, wcslen(prefix) * sizeof *prefix);
    return 1;
}

int rocload_narrow_path(const wchar_t *wide, char *path)
{
    int start = 0;

    if (wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0) {
        path[start++] = '\\';
        wide += 7;
    } else if (wcsncmp(wide, L"\\\\?\\", 4) == 0 && wide[4] && wide[5] == L':') {
        wide += 4;
    }
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, path + start, ROCLOAD_OS_PATH - start, NULL,
                               NULL) != 0;
}

int rocload_module_path(HMODULE module, char *path)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    DWORD length = GetModuleFileNameW(module, wide, ROCLOAD_WIDE_PATH);

    return length != 0 && length < ROCLOAD_WIDE_PATH && rocload_narrow_path(wide, path);
}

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
