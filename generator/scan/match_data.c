/* Which of the paths that a manifest gives for some data is the one of this release. */
#include "stages.h"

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

/* Either may be NULL. */
static const char *higher(const char *a, const char *b)
{
    return b && (!a || rocload_compare_versions(b, a) > 0) ? b : a;
}

/* The best path that fits `rest` below `found`, which is inside the library's package; or NULL. */
static const char *expand(const struct data_search *search, const char *found, const char *rest)
{
    const struct file *library = search->library;
    const char *path = join_path(library->folder->path, found);
    bool is_any_number = rest == search->numbered;
    const char *part = take_component(&rest);
    const char *best = NULL;
    const char *own = NULL; /* the best of those that are numbered for the library */
    string_vector names;

    if (rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        return NULL;
    if (!*part)
        return strlen(found) <= MAX_NAME ? found : NULL;
    if (!strchr(part, '*') && !is_any_number)
        return expand(search, join_path(found, part), rest);
    names = list_names(search->tree, path);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        bool fits = is_any_number
                        ? is_number(name)
                        : rocload_match(part, name, library->binary->platform == PLATFORM_WINDOWS);
        const char *result = fits ? expand(search, join_path(found, name), rest) : NULL;

        if (result && path_inside(library->directory, join_path(found, name)))
            return result; /* the library's own lib/x86_64-linux-gnu, and not another machine's */
        best = higher(best, result);
        if (rocload_is_numbered_for(name, library->name))
            own = higher(own, result);
    }
    return own ? own : best;
}

const char *match_data(struct tree *tree, const struct file *library, string_vector alternatives)
{
    const char *found = NULL;

    for (size_t i = 0; !found && i < alternatives.count; i++)
        found = expand(&(struct data_search){tree, library, NULL}, ".", alternatives.items[i]);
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
    return search.numbered ? expand(&search, ".", path) : NULL;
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
