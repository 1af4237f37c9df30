#include "os.h"

#include <string.h>

static int is_separator(char c)
{
    return c == '/' || c == ROCLOAD_OS_SEPARATOR;
}

int rocload_path_join(char *path, const char *folder, const char *part)
{
    size_t length = strlen(folder);

    if (strcmp(part, ".") == 0)
        part = "";
    if (length + 1 + strlen(part) >= ROCLOAD_PATH_MAX)
        return 0;
    memmove(path, folder, length);
    if (*part && length && !is_separator(path[length - 1]))
        path[length++] = ROCLOAD_OS_SEPARATOR;
    for (; *part; part++)
        path[length++] = (char)(*part == '/' ? ROCLOAD_OS_SEPARATOR : *part);
    path[length] = '\0';
    return 1;
}

int rocload_path_copy(char *path, const char *from)
{
    return rocload_path_join(path, from, "");
}

int rocload_path_is_absolute(const char *path)
{
    /* On Windows, \x and C:x both depend on the current drive or folder. */
    if (ROCLOAD_OS_WINDOWS)
        return path[0] && (path[1] == ':' ? is_separator(path[2])
                                          : is_separator(path[0]) && is_separator(path[1]));
    return path[0] == '/';
}

const char *rocload_path_name(const char *path)
{
    const char *name = path + strlen(path);

    while (name > path && !is_separator(name[-1]))
        name--;
    return name;
}

char *rocload_path_up(char *path)
{
    size_t length = (size_t)(rocload_path_name(path) - path);

    /* The separator stays where it is all that names the top: / and C:\ */
    if (length > 1 && !(ROCLOAD_OS_WINDOWS && path[length - 2] == ':'))
        length--;
    path[length] = '\0';
    return path;
}
