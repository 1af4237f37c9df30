/* Choosing the root of a call. */
#include "request.h"

#include <stdio.h>
#include <string.h>

static rocload_status try_root(rocload_request *request, const char *root)
{
    int resolved = rocload_os_resolve(root, request->error->root);

    request->found = 0;
    request->has_package_folder = 0;
    if (resolved > 0 && rocload_os_probe(request->error->root) != ROCLOAD_OS_FILE)
        return rocload_select(request);
    request->error->root[0] = '\0';
    request->not_found = root;
    if (resolved < 0 || !rocload_path_copy(request->path, root))
        return ROCLOAD_PATH_TOO_LONG;
    return rocload_probe(request, ROCLOAD_NO_ROOT) == ROCLOAD_UNREADABLE ? ROCLOAD_UNREADABLE
                                                                         : ROCLOAD_NO_ROOT;
}

/* Takes each leading ".." of `rest` off the text of `path`, where the OS would follow its links
 * first. Returns what is left of `rest`. */
static const char *go_up_by_name(char *path, const char *rest)
{
    while (rest[0] == '.' && rest[1] == '.' && (rest[2] == '/' || rest[2] == '\0')) {
        const char *name = rocload_path_name(path);

        if (!name[strspn(name, ".")])
            break;
        rocload_path_up(path);
        rest += rest[2] ? 3 : 2;
    }
    return rest;
}

rocload_status rocload_expand_root(rocload_request *request, const char *root, int is_as_opened)
{
    size_t first_length = strcspn(root, "/");
    const char *rest = root + first_length + (root[first_length] == '/');
    char *path = request->path;
    const char *reason = NULL;
    char variable[256];

    snprintf(variable, sizeof variable, "%.*s", (int)first_length, root);
    if (strcmp(variable, "$ORIGIN") == 0) {
        reason = rocload_os_origin(is_as_opened, path);
    } else if (!is_as_opened && root[0] == '$') {
        size_t length = rocload_os_variable(variable + 1, path, ROCLOAD_OS_PATH);

        if (length >= ROCLOAD_OS_PATH)
            return ROCLOAD_PATH_TOO_LONG;
        reason = length ? NULL : "not set";
    } else if (!is_as_opened && rocload_path_is_absolute(root)) {
        path[0] = '\0';
        rest = root;
    } else { /* there is no second one, or it is for the other platform */
        reason = "";
    }
    request->reason = reason;
    if (reason)
        return ROCLOAD_SKIPPED;
    if (is_as_opened)
        rest = go_up_by_name(path, rest);
    return rocload_path_join(path, path, rest) ? ROCLOAD_OK : ROCLOAD_PATH_TOO_LONG;
}

static rocload_status try_written_root(rocload_request *request, const char *root, int is_as_opened)
{
    rocload_status status = rocload_expand_root(request, root, is_as_opened);

    return status == ROCLOAD_OK ? try_root(request, request->path) : status;
}

static rocload_status search_roots(rocload_request *request)
{
    const char *const *roots = request->table->roots;
    char *tried = request->loaded_path; /* which is free until a load */
    uintptr_t last_folder = 0;
    size_t best = 0;
    size_t best_score = 0;

    tried[0] = '\0';
    for (size_t i = 0; roots[i / 2]; i++) { /* each as it is, and then as opened */
        int is_as_opened = (int)(i % 2);
        rocload_status status = try_written_root(request, roots[i / 2], is_as_opened);
        uintptr_t folder = rocload_hash(0, request->error->root);
        /* Between equals, a root that has the package, or may, says more than one that has not. */
        size_t score = 2 * request->found + 1 +
                       (status == ROCLOAD_MISSING_FILE || status == ROCLOAD_UNREADABLE ||
                        request->has_package_folder);

        if (status == ROCLOAD_PATH_TOO_LONG || (status == ROCLOAD_OK && request->found > 0))
            return status;
        if (status != ROCLOAD_SKIPPED && status != ROCLOAD_NO_ROOT && score > best_score) {
            best = i;
            best_score = score;
        }
        if (!is_as_opened || folder != last_folder)
            rocload_describe_root(request, roots[i / 2], status, tried);
        last_folder = folder;
    }
    request->roots_tried = tried;
    request->not_found = NULL;
    request->error->root[0] = '\0';
    return best_score ? try_written_root(request, roots[best / 2], (int)(best % 2))
                      : ROCLOAD_NO_ROOT;
}

rocload_status rocload_choose_root(rocload_request *request)
{
    const char *root = request->options->root;
    const char *family = request->options->family;
    char *chosen = request->error->family;
    size_t size = sizeof request->error->family;

    rocload_get_pin(request->path, chosen);
    /* A family that is cut short picks no folder, or only one that it would have picked whole. */
    if (family && *family)
        snprintf(chosen, size, "%s", family);
    else if (!*chosen)
        rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, chosen, size);
    if (!root || !*root)
        root = request->path;
    if (!*root &&
        rocload_os_variable("ROCLOAD_ROOT", request->path, ROCLOAD_OS_PATH) >= ROCLOAD_OS_PATH)
        return ROCLOAD_PATH_TOO_LONG;
    if (rocload_finder_of(request))
        return rocload_finder_of(request)->choose_root(request, *root ? root : NULL);
    return *root ? try_root(request, root) : search_roots(request);
}
