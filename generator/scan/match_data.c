/* Which of the paths that a manifest gives for some data is the one of this release. */
#include "stages.h"

#include "contents.h"
#include "files.h"

#include <string.h>

static bool fits_manifest(const char *path)
{
    bool fits = strlen(path) <= MAX_NAME;

    while (fits && *path)
        fits = is_plain_name(take_component(&path));
    return fits;
}

/* Of the paths that a pattern has matched, that which a portable table would choose too, from the
 * library's package down; or NULL. */
static const char *choose_match(const struct file *library, string_vector paths)
{
    const char *package = library->folder->path;
    string_vector usable = {0};
    const char *best;

    FOR_EACH (const char *, path, paths)
        if (fits_manifest(path_inside(path, package)))
            PUSH(usable, path);
    best = rocload_choose_data(usable.items, usable.count, package, file_path(library));
    return best ? join_path(".", path_inside(best, package)) : NULL;
}

const char *match_data(const struct file *library, string_vector alternatives)
{
    const char *found = NULL;

    for (size_t i = 0; !found && i < alternatives.count; i++)
        found = choose_match(
            library, find_paths(rocload_glob, library->folder->path, alternatives.items[i]));
    return found;
}

static bool is_number(const char *name)
{
    return name[0] != '.' && !name[strspn(name, "0123456789.")];
}

const char *match_renumbered_data(const struct file *library, const char *path)
{
    const char *parent = NULL; /* of the last part that is a number */
    const char *below = NULL;
    string_vector paths = {0};
    string_vector siblings;

    for (const char *rest = path; *rest;) {
        const char *above = arena_copy(path, (size_t)(rest - path));

        if (is_number(take_component(&rest))) {
            parent = above;
            below = rest;
        }
    }
    if (!parent)
        return NULL;
    siblings = find_paths(rocload_glob, library->folder->path, format_string("%s*", parent));
    FOR_EACH (const char *, sibling, siblings)
        if (is_number(rocload_path_name(sibling)) &&
            rocload_os_probe(join_path(sibling, below)) != ROCLOAD_OS_ABSENT)
            PUSH(paths, join_path(sibling, below));
    return choose_match(library, paths);
}

bool has_choice(string_vector paths)
{
    return paths.count > 1 || (paths.count == 1 && strchr(paths.items[0], '*'));
}

const char *choose_data(const struct platform_scan *scan, const struct entry *entry,
                        const char *key, string_vector paths)
{
    const struct data_paths *kept = &entry->library->data_patterns;
    const char *found = match_data(entry->match.file, paths);

    if (paths.count == 0 || has_choice(paths))
        return found;
    for (size_t i = 0; i < kept->paths.count; i++) {
        string_vector patterns = kept->paths.items[i].on[scan->platform];
        const char *chosen = NULL;

        /* A path that is there, and that fits none of them, is a person's own choice. */
        if (strcmp(kept->paths.items[i].key, key) == 0 &&
            (!found || matches_any(patterns, scan->platform, found)))
            chosen = match_data(entry->match.file, patterns);
        if (chosen)
            return chosen;
    }
    if (!found && scan->manifest->all == YES)
        return match_renumbered_data(entry->match.file, paths.items[0]);
    return found;
}
