/* Finding the files of a folder that may have device code. */
#include "device.h"

#include "files.h"
#include "names.h"

#include <string.h>

struct walk {
    string_vector paths, links;
    struct map seen; /* folders by their real paths, and files by file_identity() */
};

/* A program may have any name, but has no extension on Linux. libx.so.1.debug is no library. */
static bool may_have_code(const char *name)
{
    static const char *const patterns[] = {"*.so", "*.dll", "*.pyd", "*.exe", "*.co", "*.hsaco"};
    const char *dot = strrchr(name, '.');

    return !dot || matches_one_of(patterns, ROCLOAD_COUNT(patterns), name, true) ||
           (rocload_format_of_name(name) && dot[1] >= '0' && dot[1] <= '9');
}

static void walk_folder(struct walk *walk, const char *folder);

static void walk_path(struct walk *walk, const char *path)
{
    rocload_os_kind kind = rocload_os_probe(path);
    const char *identity;

    if (kind == ROCLOAD_OS_FOLDER)
        walk_folder(walk, path);
    if ((kind != ROCLOAD_OS_FILE && kind != ROCLOAD_OS_UNKNOWN) ||
        !may_have_code(rocload_path_name(path)))
        return;
    identity = file_identity(path);
    if (!identity || map_add(&walk->seen, identity))
        PUSH(walk->paths, path);
}

static void walk_folder(struct walk *walk, const char *folder)
{
    folder_listing entries = {0};
    const char *reason;

    if (!map_add(&walk->seen, real_path(folder)))
        return;
    reason = read_listing(folder, &entries);
    if (reason)
        error_at(NOWHERE, "cannot read %s: %s", folder, reason);
    for (size_t i = 0; i < entries.count; i++) {
        const char *path = join_path(folder, entries.items[i].name);

        if (entries.items[i].kind == ROCLOAD_OS_LINK)
            PUSH(walk->links, path);
        else
            walk_path(walk, path);
    }
}

string_vector list_device_files(const char *folder)
{
    struct walk walk = {0};

    walk_folder(&walk, folder);
    for (size_t i = 0; i < walk.links.count; i++) /* last, so that a file goes by its own name */
        walk_path(&walk, walk.links.items[i]);
    SORT(walk.paths, compare_strings);
    return walk.paths;
}
