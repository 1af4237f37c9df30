/* Windows only: between the UTF-8 used everywhere else and the UTF-16 of the W functions. */
#if defined _WIN32 && !defined ROCLOAD_WIDE_H
#define ROCLOAD_WIDE_H

#include "os.h"

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

enum { ROCLOAD_WIDE_PATH = ROCLOAD_PATH_MAX + 16 };

/* Makes the full path that Windows documents as safe: backslashes, and the \\?\ prefix when it is
 * long. `wide` holds ROCLOAD_WIDE_PATH units. Returns 0 for bad UTF-8 or too long a path. */
ROCLOAD_PRIVATE int rocload_widen_path(const char *path, wchar_t *wide);
/* The reverse, without the prefix. Returns 0 if it does not fit. */
ROCLOAD_PRIVATE int rocload_narrow_path(const wchar_t *wide, char *path);
/* The path of a loaded module; NULL is the program. Returns 0 if it is not known. */
ROCLOAD_PRIVATE int rocload_module_path(HMODULE module, char *path);
/* An open file's ID in one word; 0 if it is not known. `facts` are its own. */
ROCLOAD_PRIVATE uint64_t rocload_file_id(HANDLE file, const BY_HANDLE_FILE_INFORMATION *facts);
/* The system's text for an error code, on one line. */
ROCLOAD_PRIVATE void rocload_describe_code(DWORD code, char *words, size_t size);

#endif
