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

int rocload_trust_of(const char *folder, size_t origin_length)
{
    if (!origin_length)
        return ROCLOAD_TRUST_ALL;
    return rocload_os_is_planted(folder, origin_length) ? ROCLOAD_TRUST_NONE : ROCLOAD_TRUST_OWNERS;
}

int rocload_is_trusted(int trust, const char *root, const char *path)
{
    size_t length = strlen(root);

    if (trust != ROCLOAD_TRUST_OWNERS)
        return trust == ROCLOAD_TRUST_ALL;
    return !rocload_os_is_planted(path, strncmp(path, root, length) == 0 ? length : 1);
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

/* Sets `path` to $ORIGIN, less a folder for each ".." that it takes off `rest`. Returns NULL, or
 * why that will not do. */
static const char *follow_origin(rocload_request *request, int is_as_opened, const char **rest)
{
    const char *reason = rocload_os_origin(is_as_opened, request->path);
    const char *whole = *rest;

    if (reason)
        return reason;
    *rest = go_up_by_name(request->path, whole);
    request->origin_length = strlen(request->path);
    if (ROCLOAD_OS_WINDOWS && *rest != whole && !*rocload_path_name(request->path))
        return "the top of a drive is not trusted, since every user may add folders there";
    return NULL;
}

rocload_status rocload_expand_root(rocload_request *request, const char *root, int is_as_opened)
{
    size_t first_length = strcspn(root, "/");
    const char *rest = root + first_length + (root[first_length] == '/');
    char *path = request->path;
    const char *reason = NULL;
    char variable[256];

    snprintf(variable, sizeof variable, "%.*s", (int)first_length, root);
    request->origin_length = 0;
    if (strcmp(variable, "$ORIGIN") == 0) {
        reason = follow_origin(request, is_as_opened, &rest);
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
    return rocload_path_join(path, path, rest) ? ROCLOAD_OK : ROCLOAD_PATH_TOO_LONG;
}

static rocload_status try_written_root(rocload_request *request, const char *root, int is_as_opened)
{
    rocload_status status = rocload_expand_root(request, root, is_as_opened);

    if (status != ROCLOAD_OK)
        return status;
    request->error->trust = rocload_trust_of(request->path, request->origin_length);
    return try_root(request, request->path);
}

static void note_unusable_root(rocload_request *request)
{
    snprintf(request->unusable_text, sizeof request->unusable_text,
             "%.300s is passed over: %.500s: %s", request->error->root, request->path,
             request->reason);
    request->unusable_root[0] = request->unusable_text;
    request->passed_over = request->unusable_root;
}

static rocload_status search_fixed_roots(rocload_request *request)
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
        if (status == ROCLOAD_UNREADABLE && request->error->root[0])
            note_unusable_root(request);
        /* The rest of an SDK never comes from another installation, of whatever release. */
        if (status != ROCLOAD_SKIPPED && request->error->root[0] && rocload_has_wheel(request))
            return rocload_select(request);
    }
    request->roots_tried = tried;
    request->not_found = NULL;
    request->error->root[0] = '\0';
    return best_score ? try_written_root(request, roots[best / 2], (int)(best % 2))
                      : ROCLOAD_NO_ROOT;
}

rocload_status rocload_search_roots(rocload_request *request)
{
    return rocload_finder_of(request) ? rocload_finder_of(request)->choose_root(request, NULL)
                                      : search_fixed_roots(request);
}

rocload_status rocload_choose_root(rocload_request *request)
{
    const char *root = request->options->root;
    const char *family = request->options->family;
    char *chosen = request->error->family;
    size_t size = sizeof request->error->family;
    int pinned_trust = rocload_get_pin(request->path, chosen);

    /* A family that is cut short picks no folder, or only one that it would have picked whole. */
    if (family && *family)
        snprintf(chosen, size, "%s", family);
    else if (!*chosen)
        rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, chosen, size);
    if (!root || !*root) {
        root = request->path;
        request->error->trust = pinned_trust;
    }
    if (!*root &&
        rocload_os_variable("ROCLOAD_ROOT", request->path, ROCLOAD_OS_PATH) >= ROCLOAD_OS_PATH)
        return ROCLOAD_PATH_TOO_LONG;
    if (!*root)
        return rocload_search_roots(request);
    return rocload_finder_of(request) ? rocload_finder_of(request)->choose_root(request, root)
                                      : try_root(request, root);
}
