#include "system.h"

#include "buffer.h"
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
static const wchar_t *widen(const char *path)
{
    wchar_t *wide = NEW_ARRAY(wchar_t, ROCLOAD_WIDE_PATH);

    return rocload_widen_path(path, wide) ? wide : L"";
}

FILE *system_open_input(const char *path)
{
    return _wfsopen(widen(path), L"rb", _SH_DENYNO);
}

FILE *system_open_output(const char *path)
{
    return _wfsopen(widen(path), L"wb", _SH_DENYNO);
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

bool system_rename(const char *from, const char *to)
{
    /* A virus scanner or a compiler may have the old file open for a moment. */
    for (int attempt = 0; attempt < 20; attempt++) {
        if (MoveFileExW(widen(from), widen(to), MOVEFILE_REPLACE_EXISTING))
            return true;
        if (GetLastError() != ERROR_ACCESS_DENIED && GetLastError() != ERROR_SHARING_VIOLATION)
            break;
        Sleep(50);
    }
    return false;
}

bool system_remove(const char *path)
{
    return DeleteFileW(widen(path));
}

const char *system_read_link(const char *path)
{
    (void)path;
    return NULL;
}

bool system_make_folder(const char *path)
{
    return CreateDirectoryW(widen(path), NULL) || rocload_os_probe(path) == ROCLOAD_OS_FOLDER;
}

enum lock_result system_try_lock(const char *path, intptr_t *lock)
{
    /* Access is denied for good in a read-only folder, and briefly while a lock is being deleted.
     */
    for (int denials = 0; denials < 20; denials++) {
        HANDLE file = CreateFileW(widen(path), GENERIC_WRITE, 0, NULL, OPEN_ALWAYS,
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
