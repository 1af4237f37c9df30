/* Files, memory, variables, threads and the loader on Windows. */
#include "wide.h"

#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* The linker puts this name on the headers of the module that it is making. */
EXTERN_C IMAGE_DOS_HEADER __ImageBase; /* NOLINT: the name is the linker's */

int rocload_widen_path(const char *path, wchar_t *wide)
{
    /* Folder functions stop 12 characters short of MAX_PATH, to leave room for an 8.3 name. */
    enum { LONG_PATH = MAX_PATH - 12, PREFIX_ROOM = 8 };
    wchar_t given[ROCLOAD_PATH_MAX];
    wchar_t *full = wide + PREFIX_ROOM;
    const wchar_t *prefix = L"";
    DWORD length;

    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, ROCLOAD_PATH_MAX))
        return 0;
    /* The prefix turns off the handling of "/", "." and "..", so that comes first. */
    length = GetFullPathNameW(given, ROCLOAD_PATH_MAX, full, NULL);
    if (length == 0 || length >= ROCLOAD_PATH_MAX)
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
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, path + start, ROCLOAD_PATH_MAX - start, NULL,
                               NULL) != 0;
}

int rocload_module_path(HMODULE module, char *path)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    DWORD length = GetModuleFileNameW(module, wide, ROCLOAD_WIDE_PATH);

    return length != 0 && length < ROCLOAD_WIDE_PATH && rocload_narrow_path(wide, path);
}

/* Whether the last error says that there is nothing, and not that it could not be read. */
static int is_absence(void)
{
    DWORD code = GetLastError();

    return code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND ||
           code == ERROR_INVALID_NAME || code == ERROR_INVALID_DRIVE ||
           code == ERROR_BAD_PATHNAME || code == ERROR_BAD_NET_NAME || code == ERROR_DIRECTORY ||
           code == ERROR_FILENAME_EXCED_RANGE;
}

const char *rocload_os_reason(void)
{
    switch (GetLastError()) {
    case ERROR_ACCESS_DENIED:
        return "access is denied";
    case ERROR_SHARING_VIOLATION:
        return "another program has locked it";
    case ERROR_TOO_MANY_OPEN_FILES:
        return "too many files are open";
    case ERROR_NOT_READY:
    case ERROR_BAD_NETPATH:
        return "its drive is offline";
    default:
        return is_absence() ? "no such file" : "it will not open";
    }
}

int rocload_os_is_transient(void)
{
    DWORD code = GetLastError();

    return code == ERROR_TOO_MANY_OPEN_FILES || code == ERROR_NOT_ENOUGH_MEMORY ||
           code == ERROR_NO_SYSTEM_RESOURCES || code == ERROR_COMMITMENT_LIMIT;
}

rocload_os_kind rocload_os_stat(const char *path, uintptr_t *identity)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    DWORD attributes;

    *identity = 0;
    if (!rocload_widen_path(path, wide))
        return ROCLOAD_OS_ABSENT;
    if (wcsncmp(wide, L"\\\\.\\", 4) == 0) /* NUL, CON and pipes */
        return ROCLOAD_OS_OTHER;
    attributes = GetFileAttributesW(wide);
    if (attributes == INVALID_FILE_ATTRIBUTES)
        return is_absence() ? ROCLOAD_OS_ABSENT : ROCLOAD_OS_UNKNOWN;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? ROCLOAD_OS_FOLDER : ROCLOAD_OS_FILE;
}

int rocload_os_resolve(const char *path, char *resolved)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];

    SetLastError(0);
    if (!rocload_widen_path(path, wide) || !rocload_narrow_path(wide, resolved))
        return GetLastError() == ERROR_NO_UNICODE_TRANSLATION ? 0 : -1;
    if (!*rocload_path_name(resolved))
        rocload_path_up(resolved); /* a trailing backslash */
    return GetFileAttributesW(wide) != INVALID_FILE_ATTRIBUTES;
}

static rocload_os_kind kind_of_entry(const WIN32_FIND_DATAW *entry)
{
    /* Other reparse points, such as cloud placeholders, stand for themselves. */
    if ((entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
        IsReparseTagNameSurrogate(entry->dwReserved0))
        return ROCLOAD_OS_LINK;
    return entry->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? ROCLOAD_OS_FOLDER : ROCLOAD_OS_FILE;
}

int rocload_os_list(const char *folder, rocload_os_visitor *visit, void *context)
{
    char name[ROCLOAD_PATH_MAX];
    wchar_t wide[ROCLOAD_WIDE_PATH];
    WIN32_FIND_DATAW entry;
    HANDLE search;
    DWORD code;

    if (!rocload_path_join(name, folder, "*") || !rocload_widen_path(name, wide))
        return 0;
    search = FindFirstFileW(wide, &entry);
    if (search == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_FILE_NOT_FOUND; /* an empty drive has no "." */
    do {
        if (rocload_narrow_path(entry.cFileName, name) && strcmp(name, ".") != 0 &&
            strcmp(name, "..") != 0)
            visit(context, name, kind_of_entry(&entry));
    } while (FindNextFileW(search, &entry));
    code = GetLastError();
    FindClose(search);
    SetLastError(code);
    return code == ERROR_NO_MORE_FILES;
}

/* ReFS has IDs of 128 bits, whose short form is not unique. Either form is all ones if the file
 * system has none. */
uint64_t rocload_file_id(HANDLE file, const BY_HANDLE_FILE_INFORMATION *facts)
{
    enum { FILE_ID_CLASS = 18 }; /* FileIdInfo, which older headers lack */
    struct {
        uint64_t volume, low, high;
    } id;

    if (!GetFileInformationByHandleEx(file, (FILE_INFO_BY_HANDLE_CLASS)FILE_ID_CLASS, &id,
                                      sizeof id)) {
        id.low = (uint64_t)facts->nFileIndexHigh << 32 | facts->nFileIndexLow;
        id.high = 0;
    }
    return id.low == UINT64_MAX ? 0 : id.low + id.high * 0x9e3779b97f4a7c15U;
}

const char *rocload_os_open(const char *path, rocload_os_file *file)
{
    wchar_t wide[ROCLOAD_WIDE_PATH];
    BY_HANDLE_FILE_INFORMATION facts;
    HANDLE handle;

    if (!rocload_widen_path(path, wide))
        return "not a usable path";
    handle = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                         NULL, OPEN_EXISTING, 0, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return rocload_os_reason();
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &facts)) {
        CloseHandle(handle);
        return "not a regular file";
    }
    file->handle = (intptr_t)handle;
    file->size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow;
    file->device = facts.dwVolumeSerialNumber;
    file->inode = rocload_file_id(handle, &facts);
    return NULL;
}

size_t rocload_os_read(void *file, uint64_t offset, void *buffer, size_t size)
{
    OVERLAPPED position;
    DWORD count = 0;

    memset(&position, 0, sizeof position);
    position.Offset = (DWORD)offset;
    position.OffsetHigh = (DWORD)(offset >> 32);
    if (!ReadFile((HANDLE)((rocload_os_file *)file)->handle, buffer, (DWORD)size, &count,
                  &position))
        return 0;
    return count;
}

void rocload_os_close(const rocload_os_file *file)
{
    CloseHandle((HANDLE)file->handle);
}

void *rocload_os_map(size_t size)
{
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void rocload_os_unmap(void *pages, size_t size)
{
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}

size_t rocload_os_variable(const char *name, char *value, size_t size)
{
    wchar_t wide_name[256];
    wchar_t *wide;
    DWORD units = 0; /* with the NUL */
    int bytes;

    value[0] = '\0';
    if (MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, ROCLOAD_COUNT(wide_name)))
        units = GetEnvironmentVariableW(wide_name, NULL, 0);
    if (units <= 1)
        return 0;
    wide = (wchar_t *)rocload_os_map(units * sizeof *wide); /* PATH may not fit on the stack */
    if (!wide)
        return size;
    GetEnvironmentVariableW(wide_name, wide, units);
    bytes = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, (int)size, NULL, NULL);
    value[size - 1] = '\0'; /* a conversion that does not fit leaves no end */
    rocload_os_unmap(wide, units * sizeof *wide);
    return (size_t)bytes - 1;
}

const char *rocload_os_own_file(char *real, char *opened)
{
    opened[0] = '\0'; /* Windows keeps only one path of a module */
    if (!rocload_module_path((HMODULE)&__ImageBase, real))
        real[0] = '\0';
    return "its path is too long";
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

/* Windows' loader: what it has loaded, and loading one more file. */

/* psapi.h declares this only for PSAPI_VERSION 2, which is the including project's to choose. */
EXTERN_C BOOL WINAPI K32EnumProcessModules(HANDLE, HMODULE *, DWORD, LPDWORD);

enum { MOST_MODULES = 2048 };

/* Stores up to MOST_MODULES loaded modules, oldest first, and returns how many. */
static size_t list_module_handles(HMODULE *modules)
{
    const DWORD room = MOST_MODULES * sizeof(HMODULE);
    DWORD used;

    /* The walk can fail while another thread changes the list. */
    for (int attempt = 0; attempt < 100; attempt++)
        if (K32EnumProcessModules(GetCurrentProcess(), modules, room, &used))
            return (used < room ? used : room) / sizeof(HMODULE);
    return 0;
}

void rocload_os_modules(rocload_module_visitor *visit, void *context)
{
    HMODULE modules[MOST_MODULES];
    size_t count = list_module_handles(modules);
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

/* Imports bind to the oldest module of a name, and GetModuleHandle may give another. But it has a
 * hash table of names, and so is quick to say that there is none. */
int rocload_os_find_copy(rocload_os_copy *copy)
{
    HMODULE modules[MOST_MODULES];
    wchar_t name[MAX_PATH];
    wchar_t other[MAX_PATH];
    size_t count = 0;

    if (MultiByteToWideChar(CP_UTF8, 0, copy->name, -1, name, MAX_PATH) &&
        (!wcschr(name, L'.') || GetModuleHandleW(name))) /* to the former it would add ".dll" */
        count = list_module_handles(modules);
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
