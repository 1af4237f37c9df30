/* The names in a folder, read once, and the paths that a star stands for. */
#include "discovery.h"

#include <stdlib.h>
#include <string.h>

const char *rocload_joined(rocload_discovery *discovery, const char *folder, const char *part)
{
    char path[ROCLOAD_OS_PATH];

    return rocload_path_join(path, folder, part) ? rocload_copy_text(discovery, path) : NULL;
}

void rocload_note_unreadable(rocload_discovery *discovery, rocload_root *root, const char *path,
                             const char *reason, int has_libraries)
{
    if (!root || (root->unreadable && root->hides_libraries >= has_libraries))
        return;
    root->reason = rocload_copy_text(discovery, reason);
    root->unreadable = path;
    root->hides_libraries = has_libraries;
}

struct listing_of_names {
    rocload_pool *pool;
    const char *path;
    const char *reason; /* why it would not open, or NULL */
    rocload_list names;
};

static void collect_name(void *context, const char *name, rocload_os_kind kind)
{
    struct listing_of_names *listing = (struct listing_of_names *)context;

    (void)kind;
    rocload_pool_collect(listing->pool, &listing->names, name);
}

static const struct listing_of_names *list_once(rocload_discovery *discovery, const char *path)
{
    struct listing_of_names *listing;

    rocload_charge(discovery, discovery->listings.count);
    for (size_t i = 0; i < discovery->listings.count; i++) {
        listing = (struct listing_of_names *)discovery->listings.items[i];
        if (strcmp(listing->path, path) == 0)
            return listing;
    }
    listing = ROCLOAD_NEW(discovery, struct listing_of_names, 1);
    listing->pool = discovery->pool;
    listing->path = path;
    if (!rocload_os_list(path, collect_name, listing)) {
        const char *reason = rocload_copy_text(discovery, rocload_os_reason());
        rocload_os_kind kind = rocload_os_probe(path);

        listing->reason = kind == ROCLOAD_OS_FOLDER || kind == ROCLOAD_OS_UNKNOWN ? reason : NULL;
    }
    rocload_push(discovery, &discovery->listings, listing);
    return listing;
}

const rocload_list *rocload_names_in(rocload_discovery *discovery, const char *path,
                                     rocload_root *root, int has_libraries)
{
    const struct listing_of_names *listing = list_once(discovery, path);

    if (listing->reason && root)
        rocload_note_unreadable(discovery, root, listing->path, listing->reason,
                                has_libraries && !(root->path && strcmp(path, root->path) == 0));
    rocload_charge(discovery, listing->names.count);
    return &listing->names;
}

static int compare_highest_first(const void *a, const void *b)
{
    return rocload_compare_versions(*(const char *const *)b, *(const char *const *)a);
}

rocload_list rocload_expand_star(rocload_discovery *discovery, rocload_root *root,
                                 const char *parent, const char *relative)
{
    const char *star = strchr(relative, '*');
    const char *part = star;
    rocload_list paths = {NULL, 0, 0};
    const rocload_list *names;
    const char *pattern;
    const char *rest;

    while (star && part > relative && part[-1] != '/')
        part--;
    if (star && part > relative)
        parent = rocload_joined(
            discovery, parent,
            rocload_new_text(discovery, "%.*s", (int)(part - relative - 1), relative));
    else if (!star)
        parent = rocload_joined(discovery, parent, relative);
    if (parent && !star)
        rocload_push(discovery, &paths, parent);
    if (!parent || !star)
        return paths;
    rest = part + strcspn(part, "/");
    pattern = rocload_new_text(discovery, "%.*s", (int)(rest - part), part);
    names = rocload_names_in(discovery, parent, root, 0);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = rocload_text_at(names, i);
        const char *path =
            rocload_match(pattern, name, ROCLOAD_OS_WINDOWS)
                ? rocload_joined(discovery, parent, rocload_new_text(discovery, "%s%s", name, rest))
                : NULL;

        if (path)
            rocload_push(discovery, &paths, path);
    }
    if (paths.count > 1)
        qsort((void *)paths.items, paths.count, sizeof *paths.items, compare_highest_first);
    return paths;
}
