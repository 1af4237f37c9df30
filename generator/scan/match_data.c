/* Which of the paths that a manifest gives for some data is the one of this release. */
#include "stages.h"

#include "files.h"

#include <string.h>

/* The best path that fits `rest` below `found`, which is inside the library's package; or NULL. */
static const char *expand(struct tree *tree, const struct file *library, const char *found,
                          const char *rest)
{
    const char *path = join_path(library->folder->path, found);
    const char *part = arena_copy(rest, strcspn(rest, "/"));
    const char *best = NULL;
    string_vector names;

    if (rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        return NULL;
    if (!*rest)
        return found;
    rest += strlen(part) + (rest[strlen(part)] == '/');
    if (!strchr(part, '*'))
        return expand(tree, library, join_path(found, part), rest);
    names = list_names(tree, path);
    for (size_t i = 0; i < names.count; i++) {
        const char *next = join_path(found, names.items[i]);
        const char *result =
            rocload_match(part, names.items[i], library->binary->platform == PLATFORM_WINDOWS)
                ? expand(tree, library, next, rest)
                : NULL;

        if (result && path_inside(library->directory, next)) /* as of lib/x86_64-linux-gnu */
            return result;
        if (result && (!best || rocload_compare_versions(result, best) > 0))
            best = result;
    }
    return best;
}

/* With a star for each folder that is named by a number: rocblas/5/library becomes rocblas/6. */
static const char *with_any_version(const char *path)
{
    const char *pattern = ".";

    while (*path) {
        size_t length = strcspn(path, "/");
        bool is_number = path[0] != '.' && strspn(path, "0123456789.") == length;

        pattern = join_path(pattern, is_number ? "*" : arena_copy(path, length));
        path += length + (path[length] == '/');
    }
    return pattern;
}

const char *match_data(struct tree *tree, const struct file *library, string_vector alternatives)
{
    const char *found = NULL;

    for (size_t i = 0; !found && i < alternatives.count; i++)
        found = expand(tree, library, ".", alternatives.items[i]);
    for (size_t i = 0; !found && i < alternatives.count; i++)
        found = expand(tree, library, ".", with_any_version(alternatives.items[i]));
    return found && strlen(found) <= MAX_NAME ? found : NULL;
}
