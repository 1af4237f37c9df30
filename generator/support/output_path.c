#include "output_path.h"

#include "files.h"
#include "map.h"
#include "os.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

int descriptor_of(const char *target)
{
    const char *name = rocload_path_name(target);

    if (!*name || name[strspn(name, "0123456789")] || !is_same_path(folder_of(target), "/dev/fd"))
        return -1;
    return (int)strtol(name, NULL, 10);
}

/* `links` bounds a loop of them. */
static const char *follow_path(const char *path, int *links)
{
    const char *name = rocload_path_name(path);
    const char *folder = folder_of(path);
    const char *target;

    if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER || strcmp(folder, path) == 0 ||
        strlen(path) >= ROCLOAD_OS_PATH)
        return real_path(path);
    folder = follow_path(folder, links);
    if (strcmp(name, "..") == 0)
        return folder_of(folder);
    path = *name ? join_path(folder, name) : folder;
    target = descriptor_of(path) < 0 ? system_read_link(path) : NULL;
    if (!target || (*links)-- <= 0)
        return path;
    return follow_path(target[0] == '/' ? target : join_path(folder, target), links);
}

const char *target_of(const char *path)
{
    int links = MOST_LINKS;

    return follow_path(path, &links);
}

bool is_stream(const char *target)
{
    rocload_os_kind kind = rocload_os_probe(target);

    return descriptor_of(target) >= 0 || kind == ROCLOAD_OS_OTHER || kind == ROCLOAD_OS_FOLDER ||
           system_read_link(target);
}

bool replaces_file(const char *path)
{
    const char *target = target_of(path);

    return !is_stream(target) && rocload_os_probe(target) != ROCLOAD_OS_ABSENT;
}

bool is_same_output(const char *a, const char *b)
{
    struct map seen = {.ignore_case = ROCLOAD_OS_WINDOWS};

    map_add(&seen, target_of(a));
    return map_get(&seen, target_of(b)) && !is_stream(target_of(a));
}
