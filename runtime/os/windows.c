/* Files, memory, variables and threads on Windows. */
#include "wide.h"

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

const char *rocload_os_own_file(char *real, char *opened)
{
    opened[0] = '\0'; /* Windows keeps only one path of a module */
    if (!rocload_module_path((HMODULE)&__ImageBase, real))
        real[0] = '\0';
    return "its path is too long";
}

unsigned rocload_os_machine(void)
{
    return rocload_headers_of(&__ImageBase)->FileHeader.Machine;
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
