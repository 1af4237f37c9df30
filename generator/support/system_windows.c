#include "system.h"

#include "files.h"
#include "wide.h"

#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <shellapi.h>
#include <stdlib.h>

static UINT console_code_page;

static void restore_console(void)
{
    fflush(NULL);
    SetConsoleOutputCP(console_code_page);
}

/* main's arguments are in the ANSI code page, which cannot spell every path. */
char **system_start(int *argc, char **argv)
{
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);

    for (int descriptor = 0; descriptor <= 2; descriptor++)
        _setmode(descriptor, _O_BINARY);
    console_code_page = GetConsoleOutputCP();
    if (console_code_page && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    if (!wide)
        return argv;
    argv = NEW_ARRAY(char *, (size_t)*argc + 1);
    for (int i = 0; i < *argc; i++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);

        argv[i] = arena_allocate((size_t)size + 1);
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, argv[i], size, NULL, NULL);
    }
    LocalFree(wide);
    return argv;
}

const char *system_error(void)
{
    char words[1024];

    rocload_describe_code(GetLastError(), words, sizeof words);
    return arena_string(words);
}

static HANDLE handle_of(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream));
}

bool system_is_terminal(FILE *stream)
{
    DWORD mode;

    return GetConsoleMode(handle_of(stream), &mode) &&
           SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

uint64_t system_milliseconds(void)
{
    return GetTickCount64();
}

void system_sleep(int milliseconds)
{
    Sleep((DWORD)milliseconds);
}

unsigned long system_process_id(void)
{
    return GetCurrentProcessId();
}

/* A path that cannot be converted becomes "", which every call refuses. */
static const wchar_t *widen_into(const char *path, wchar_t *wide)
{
    return rocload_widen_path(path, wide) ? wide : L"";
}
/* The result lasts to the end of the block. */
#define WIDEN(path) widen_into(path, (wchar_t[ROCLOAD_WIDE_PATH]){0})

FILE *system_open_input(const char *path)
{
    return _wfsopen(WIDEN(path), L"rb", _SH_DENYNO);
}

FILE *system_open_output(const char *path)
{
    return _wfsopen(WIDEN(path), L"wb", _SH_DENYNO);
}

FILE *system_open_descriptor(int descriptor)
{
    int copy = _dup(descriptor);

    return copy < 0 ? NULL : _fdopen(copy, "wb");
}

/* A new file takes its permissions from its folder. */
bool system_copy_permissions(FILE *stream, const char *model)
{
    (void)stream;
    (void)model;
    return true;
}

bool system_close_output(FILE *stream)
{
    bool written =
        !ferror(stream) && fflush(stream) == 0 &&
        (GetFileType(handle_of(stream)) != FILE_TYPE_DISK || FlushFileBuffers(handle_of(stream)));

    return fclose(stream) == 0 && written;
}

static bool move_file(const char *from, const char *to, DWORD flags)
{
    /* A virus scanner or a compiler may have the old file open for a moment. */
    for (int attempt = 0; attempt < 20; attempt++) {
        if (MoveFileExW(WIDEN(from), WIDEN(to), flags))
            return true;
        if (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION)
            break;
        Sleep(50);
    }
    return false;
}

bool system_rename(const char *from, const char *to)
{
    return move_file(from, to, MOVEFILE_REPLACE_EXISTING);
}

bool system_overwrite(const char *from, const char *to)
{
    return CopyFileW(WIDEN(from), WIDEN(to), FALSE);
}

bool system_move(const char *from, const char *to)
{
    return move_file(from, to, 0);
}

/* Unlike unlink(), DeleteFileW() refuses a read-only file. */
bool system_remove(const char *path)
{
    const wchar_t *wide = WIDEN(path);

    return DeleteFileW(wide) ||
           (GetLastError() == ERROR_ACCESS_DENIED &&
            SetFileAttributesW(wide, FILE_ATTRIBUTE_NORMAL) && DeleteFileW(wide));
}

bool system_remove_folder(const char *path)
{
    return RemoveDirectoryW(WIDEN(path));
}

const char *system_read_link(const char *path)
{
    (void)path;
    return NULL;
}

bool system_make_folder(const char *path)
{
    return CreateDirectoryW(WIDEN(path), NULL) || rocload_os_probe(path) == ROCLOAD_OS_FOLDER;
}

/* A handle to a file or a folder, through which it can be neither read nor written. */
static HANDLE open_to_ask(const char *path, DWORD flags)
{
    return CreateFileW(WIDEN(path), FILE_READ_ATTRIBUTES,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
}

/* Windows counts steps of 100 ns from 1601. */
static uint64_t nanoseconds(LARGE_INTEGER time)
{
    return ((uint64_t)time.QuadPart - 116444736000000000U) * 100;
}

/* Other reparse points, such as cloud placeholders, stand for themselves. */
static bool is_link(HANDLE file)
{
    FILE_ATTRIBUTE_TAG_INFO tag;

    return GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag) &&
           (tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) &&
           IsReparseTagNameSurrogate(tag.ReparseTag);
}

static struct file_status status_of(const char *path, DWORD flags)
{
    HANDLE file = open_to_ask(path, flags);
    struct file_status status = {.kind = ROCLOAD_OS_OTHER};
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_BASIC_INFO times;

    if (file == INVALID_HANDLE_VALUE)
        return (struct file_status){.kind = GetLastError() == ERROR_FILE_NOT_FOUND ||
                                                    GetLastError() == ERROR_PATH_NOT_FOUND
                                                ? ROCLOAD_OS_ABSENT
                                                : ROCLOAD_OS_UNKNOWN};
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &facts) &&
        GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times))
        status = (struct file_status){flags && is_link(file) ? ROCLOAD_OS_LINK
                                      : facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY
                                          ? ROCLOAD_OS_FOLDER
                                          : ROCLOAD_OS_FILE,
                                      (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
                                      nanoseconds(times.LastWriteTime),
                                      nanoseconds(times.ChangeTime),
                                      facts.dwVolumeSerialNumber,
                                      rocload_file_id(file, &facts)};
    CloseHandle(file);
    return status;
}

struct file_status system_status(const char *path)
{
    return status_of(path, 0);
}

struct file_status system_link_status(const char *path)
{
    return status_of(path, FILE_FLAG_OPEN_REPARSE_POINT);
}

const char *system_final_path(const char *path)
{
    HANDLE file = open_to_ask(path, 0);
    wchar_t wide[ROCLOAD_WIDE_PATH];
    char narrow[ROCLOAD_PATH_MAX];
    DWORD length;

    if (file == INVALID_HANDLE_VALUE)
        return path;
    length = GetFinalPathNameByHandleW(file, wide, ROCLOAD_WIDE_PATH, 0);
    CloseHandle(file);
    return length > 0 && length < ROCLOAD_WIDE_PATH && rocload_narrow_path(wide, narrow)
               ? portable_path(narrow)
               : path;
}

bool system_copy_file(const char *from, const char *to)
{
    return CopyFileW(WIDEN(from), WIDEN(to), TRUE);
}

bool system_link(const char *from, const char *to)
{
    return CreateHardLinkW(WIDEN(to), WIDEN(from), NULL);
}

enum lock_result system_try_lock(const char *path, intptr_t *lock)
{
    /* Access is always denied in a read-only folder, and briefly while a lock is being deleted. */
    for (int denials = 0; denials < 20; denials++) {
        HANDLE file = CreateFileW(WIDEN(path), GENERIC_WRITE, 0, NULL, OPEN_ALWAYS,
                                  FILE_FLAG_DELETE_ON_CLOSE, NULL);

        *lock = (intptr_t)file;
        if (file != INVALID_HANDLE_VALUE)
            return LOCK_TAKEN;
        if (GetLastError() == ERROR_SHARING_VIOLATION)
            return LOCK_BUSY;
        Sleep(10);
    }
    return LOCK_IMPOSSIBLE;
}

void system_unlock(const char *path, intptr_t lock)
{
    (void)path;
    CloseHandle((HANDLE)lock);
}
