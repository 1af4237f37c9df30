/* Whether writing a bundle would change its source. Folders are told apart by their inodes, since a
 * bind mount or another letter case gives one folder two real paths. */
#include "stages.h"

#include "output.h"
#include "overlay.h"

#include <string.h>

struct destination {
    const char *identity; /* NULL if it does not exist yet */
    struct map around;    /* the identities of it and of the folders above it */
};

static const char *identity_at(const char *path)
{
    struct file_status status = system_status(path);

    return status.kind == ROCLOAD_OS_FOLDER ? inode_identity(status.device, status.inode, path)
                                            : NULL;
}

/* NULL above the top. */
static const char *folder_above(const char *path)
{
    const char *folder = parent_of(path);

    return strcmp(folder, path) == 0 ? NULL : folder;
}

static struct destination find_destination(const char *out)
{
    const char *path = target_of(out);
    struct destination destination = {.identity = identity_at(system_final_path(path))};

    while (path && !identity_at(path))
        path = folder_above(path);
    for (path = path ? system_final_path(path) : NULL; path; path = folder_above(path))
        if (identity_at(path))
            map_add(&destination.around, identity_at(path));
    return destination;
}

static bool lies_within(const struct destination *destination, const char *folder)
{
    for (folder = system_final_path(folder); folder; folder = folder_above(folder))
        if (destination->identity && identity_at(folder) &&
            strcmp(identity_at(folder), destination->identity) == 0)
            return true;
    return false;
}

/* With several roots, a folder is in each of those that has it. */
static const char *find_overlap(const struct destination *destination, const char *folder)
{
    string_vector paths = overlay_sources(folder);

    for (size_t i = 0; i < paths.count; i++) {
        const char *identity = identity_at(system_final_path(paths.items[i]));

        if ((identity && map_get(&destination->around, identity)) ||
            lies_within(destination, paths.items[i]))
            return paths.items[i];
    }
    return NULL;
}

const char *bundle_find_overlap(const char *root, bundle_contents contents, const char *out)
{
    struct destination destination = find_destination(out);
    const char *found = find_overlap(&destination, root);
    const char *last_folder = "";

    for (size_t i = 0; !found && i < contents.count; i++) {
        const char *source = contents.items[i].source;

        if (contents.items[i].status.kind == ROCLOAD_OS_FOLDER) {
            found = find_overlap(&destination, source);
        } else if (strcmp(folder_of(source), last_folder) != 0) { /* a link may lead anywhere */
            last_folder = folder_of(source);
            found = lies_within(&destination, last_folder) ? source : NULL;
        }
    }
    return found;
}
