#include "request.h"

#include <stdio.h>
#include <string.h>

/* The root is pinned before the first load and not after it, so that a constructor or another
 * thread that asks meanwhile gets the same release. */
static size_t pin_holders; /* calls that are loading, or have loaded something */
static char pinned_root[ROCLOAD_OS_PATH];
static char pinned_family[sizeof((rocload_error *)0)->family];

static rocload_status try_root(rocload_request *request, const char *root)
{
    int resolved = rocload_os_resolve(root, request->error->root);

    if (resolved > 0 && rocload_os_probe(request->error->root) != ROCLOAD_OS_FILE)
        return rocload_select(request);
    request->error->root[0] = '\0';
    request->not_found = root;
    return resolved < 0 ? ROCLOAD_PATH_TOO_LONG : ROCLOAD_NO_ROOT;
}

/* Tries a root after filling in its $ORIGIN or $VARIABLE. SKIPPED means that it names no folder. */
static rocload_status try_written_root(rocload_request *request, const char *root)
{
    size_t first_length = strcspn(root, "/");
    const char *rest = root + first_length + (root[first_length] == '/');
    char *path = request->path;
    char variable[256];
    size_t length;

    /* An absolute path of the other platform is a relative one here. */
    if (root[0] != '$')
        return rocload_path_is_absolute(root) ? try_root(request, root) : ROCLOAD_SKIPPED;
    snprintf(variable, sizeof variable, "%.*s", (int)first_length - 1, root + 1);
    if (strcmp(variable, "ORIGIN") == 0)
        length = rocload_os_origin(path) ? strlen(path) : 0;
    else
        length = rocload_os_variable(variable, path, ROCLOAD_OS_PATH);
    if (length == 0)
        return ROCLOAD_SKIPPED;
    if (length >= ROCLOAD_OS_PATH || !rocload_path_join(path, path, rest))
        return ROCLOAD_PATH_TOO_LONG;
    return try_root(request, path);
}

static rocload_status search_roots(rocload_request *request)
{
    char *tried = request->loaded_path; /* which is free until a load */
    const char *best = NULL;
    size_t best_score = 0;

    tried[0] = '\0';
    for (const char *const *root = request->table->roots; *root; root++) {
        rocload_status status = try_written_root(request, *root);
        /* Between equals, a root that has the package says more than one that does not. */
        size_t score = 2 * request->found + 1 + (status == ROCLOAD_MISSING_FILE);

        if (status == ROCLOAD_PATH_TOO_LONG || (status == ROCLOAD_OK && request->found > 0))
            return status;
        if (status != ROCLOAD_SKIPPED && status != ROCLOAD_NO_ROOT && score > best_score) {
            best = *root;
            best_score = score;
        }
        rocload_add_item(tried, ROCLOAD_OS_PATH, *root);
    }
    request->not_found = tried;
    return best ? try_written_root(request, best) : ROCLOAD_NO_ROOT;
}

rocload_status rocload_choose_root(rocload_request *request)
{
    const char *root = request->options->root;
    const char *family = request->options->family;
    char *chosen = request->error->family;
    size_t size = sizeof request->error->family;
    rocload_status status;

    rocload_os_lock();
    rocload_path_join(request->path, pin_holders ? pinned_root : "", "");
    /* A family that is cut short picks no folder, or only one that it would have picked whole. */
    snprintf(chosen, size, "%s", family && *family ? family : pinned_family);
    rocload_os_unlock();
    if (!*chosen)
        rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, chosen, size);
    if (!root || !*root)
        root = request->path;
    status = *root ? try_root(request, root) : try_written_root(request, "$ROCLOAD_ROOT");
    return status == ROCLOAD_SKIPPED ? search_roots(request) : status;
}

/* Holds the pin if the call's root is the pinned one, or if there is none. The first family that
 * has picked a folder is pinned with it. */
static int acquire_pin(const rocload_request *request)
{
    const rocload_error *error = request->error;
    int is_held;

    rocload_os_lock();
    if (pin_holders == 0)
        memcpy(pinned_root, error->root, strlen(error->root) + 1);
    is_held = strcmp(pinned_root, error->root) == 0;
    if (is_held)
        pin_holders++;
    if (is_held && !pinned_family[0] && request->choice.family_fits)
        memcpy(pinned_family, error->family, strlen(error->family) + 1);
    rocload_os_unlock();
    return is_held;
}

static void release_pin(void)
{
    rocload_os_lock();
    if (--pin_holders == 0)
        pinned_family[0] = '\0';
    rocload_os_unlock();
}

rocload_status rocload_load_pinned(rocload_request *request)
{
    const char *named = request->options->root;
    rocload_status status;
    int pinned;

    do { /* again if another thread has pinned a different root meanwhile */
        status = rocload_choose_root(request);
        if (status != ROCLOAD_OK || request->found == 0)
            return status == ROCLOAD_OK ? ROCLOAD_SKIPPED : status;
        pinned = acquire_pin(request);
    } while (!pinned && !(named && *named));
    status = rocload_load(request);
    if (pinned && status != ROCLOAD_OK && !request->has_loaded)
        release_pin();
    return status;
}
