/* Which of the paths that a manifest gives for some data is the one of this release. */
#include "stages.h"

#include "contents.h"
#include "files.h"

#include <string.h>

struct data_search {
    struct tree *tree;
    const struct file *library;
    const char *numbered; /* the rest of the path from a part that stands for any number, or NULL */
};

static bool is_number(const char *name)
{
    return name[0] != '.' && !name[strspn(name, "0123456789.")];
}

/* Adds each path that fits `rest` below `path`. */
static void expand(const struct data_search *search, const char *path, const char *rest,
                   string_vector *paths)
{
    bool is_any_number = rest == search->numbered;
    const char *part = take_component(&rest);
    string_vector names;

    if (rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        return;
    if (!*part) {
        PUSH(*paths, path);
    } else if (!strchr(part, '*') && !is_any_number) {
        expand(search, join_path(path, part), rest, paths);
    } else {
        names = list_names(search->tree, path);
        for (size_t i = 0; i < names.count; i++)
            if (is_any_number
                    ? is_number(names.items[i])
                    : rocload_match(part, names.items[i],
                                    search->library->binary->platform == PLATFORM_WINDOWS))
                expand(search, join_path(path, names.items[i]), rest, paths);
    }
}

/* The path inside the library's package that a portable table would choose too; or NULL. */
static const char *choose_match(const struct data_search *search, const char *pattern)
{
    const char *package = search->library->folder->path;
    string_vector paths = {0};
    const char *path;

    expand(search, package, pattern, &paths);
    path = rocload_choose_data(paths.items, paths.count, package, file_path(search->library));
    path = path ? path_inside(path, package) : NULL;
    return path && strlen(path) <= MAX_NAME ? join_path(".", path) : NULL;
}

const char *match_data(struct tree *tree, const struct file *library, string_vector alternatives)
{
    const char *found = NULL;

    for (size_t i = 0; !found && i < alternatives.count; i++)
        found = choose_match(&(struct data_search){tree, library, NULL}, alternatives.items[i]);
    return found;
}

const char *match_renumbered_data(struct tree *tree, const struct file *library, const char *path)
{
    struct data_search search = {tree, library, NULL};

    for (const char *rest = path; *rest;) {
        const char *from_here = rest;

        if (is_number(take_component(&rest)))
            search.numbered = from_here;
    }
    return search.numbered ? choose_match(&search, path) : NULL;
}

bool has_choice(string_vector paths)
{
    return paths.count > 1 || (paths.count == 1 && strchr(paths.items[0], '*'));
}

const char *choose_data(const struct platform_scan *scan, const struct entry *entry,
                        const char *key, string_vector paths)
{
    const struct data_paths *kept = &entry->library->data_patterns;
    const char *found = match_data(scan->tree, entry->match.file, paths);

    if (paths.count == 0 || has_choice(paths))
        return found;
    for (size_t i = 0; i < kept->paths.count; i++) {
        string_vector patterns = kept->paths.items[i].on[scan->platform];
        const char *chosen = NULL;

        /* A path that is there, and that fits none of them, is a person's own choice. */
        if (strcmp(kept->paths.items[i].key, key) == 0 &&
            (!found || matches_any(patterns, scan->platform, found)))
            chosen = match_data(scan->tree, entry->match.file, patterns);
        if (chosen)
            return chosen;
    }
    if (!found && scan->manifest->all == YES)
        return match_renumbered_data(scan->tree, entry->match.file, paths.items[0]);
    return found;
}
