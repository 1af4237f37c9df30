#include "request.h"

#include <stdio.h>
#include <string.h>

/* The root is pinned before the first load and not after it, so that a constructor or another
 * thread that asks meanwhile gets the same release. */
static struct {
    size_t holders; /* loads under way, and loads that succeeded */
    char root[ROCLOAD_OS_PATH];
} pin;

int rocload_pin_root(const rocload_request *request)
{
    int same;

    rocload_os_lock();
    if (!pin.holders)
        rocload_path_join(pin.root, request->error->root, "");
    same = strcmp(pin.root, request->error->root) == 0;
    pin.holders += (size_t)same;
    rocload_os_unlock();
    return same;
}

void rocload_unpin_root(void)
{
    rocload_os_lock();
    pin.holders--;
    rocload_os_unlock();
}

static rocload_status try_root(rocload_request *request, const char *root, size_t *found)
{
    int resolved = rocload_os_resolve(root, request->error->root);

    if (resolved > 0)
        return rocload_select(request, found);
    request->error->root[0] = '\0';
    return rocload_fail(request, resolved ? ROCLOAD_PATH_TOO_LONG : ROCLOAD_NO_ROOT,
                        request->target,
                        resolved ? "the root is too long: %s" : "the root %s does not exist", root);
}

/* Tries one of the table's roots, after filling in its $ORIGIN or $VARIABLE. */
static rocload_status try_table_root(rocload_request *request, const char *root, size_t *found)
{
    char name[256];
    size_t length = strcspn(root, "/");

    *found = 0;
    /* An absolute path of the other platform is a relative one here. */
    if (root[0] != '$')
        return rocload_path_is_absolute(root) ? try_root(request, root, found) : ROCLOAD_NO_ROOT;
    snprintf(name, sizeof name, "%.*s", (int)length - 1, root + 1);
    root += length + (root[length] == '/');
    length = strcmp(name, "ORIGIN") == 0
                 ? (size_t)rocload_os_origin(request->path)
                 : rocload_os_variable(name, request->path, sizeof request->path);
    if (length == 0)
        return ROCLOAD_NO_ROOT;
    if (length >= sizeof request->path || !rocload_path_join(request->path, request->path, root))
        return rocload_fail(request, ROCLOAD_PATH_TOO_LONG, request->target, "$%s is too long",
                            name);
    return try_root(request, request->path, found);
}

static rocload_status search_roots(rocload_request *request)
{
    const char *const *roots = request->table->roots;
    const char *best = NULL;
    size_t most = 0;
    size_t found;

    for (size_t i = 0; roots[i]; i++) {
        rocload_status status = try_table_root(request, roots[i], &found);

        if (status == ROCLOAD_PATH_TOO_LONG || (status == ROCLOAD_OK && found > 0))
            return status;
        /* Between equals, a root that has the package says more than one that does not. */
        found = 2 * found + (status == ROCLOAD_MISSING_FILE);
        if (status != ROCLOAD_NO_ROOT && (!best || found > most)) {
            best = roots[i];
            most = found;
        }
    }
    if (best)
        return try_table_root(request, best, &found);
    rocload_fail(request, ROCLOAD_NO_ROOT, request->target,
                 "set ROCLOAD_ROOT; no root exists among:");
    for (size_t i = 0; roots[i]; i++)
        rocload_say(request, " %s", roots[i]);
    return ROCLOAD_NO_ROOT;
}

rocload_status rocload_choose_root(rocload_request *request)
{
    const rocload_options *options = request->options;
    rocload_error *error = request->error;
    char *root = request->path;
    size_t length;
    size_t found;

    if (options->family && options->family[0])
        length = (size_t)snprintf(error->family, sizeof error->family, "%s", options->family);
    else
        length = rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, error->family, sizeof error->family);
    if (length >= sizeof error->family)
        return rocload_fail(request, ROCLOAD_BAD_ARGUMENT, NULL, "the GPU family is too long");
    if (options->root && options->root[0])
        return try_root(request, options->root, &found);

    rocload_os_lock();
    rocload_path_join(root, pin.holders ? pin.root : "", "");
    rocload_os_unlock();
    if (!root[0] && rocload_os_variable("ROCLOAD_ROOT", root, ROCLOAD_OS_PATH) >= ROCLOAD_OS_PATH)
        return rocload_fail(request, ROCLOAD_PATH_TOO_LONG, request->target, "$%s is too long",
                            "ROCLOAD_ROOT");
    return root[0] ? try_root(request, root, &found) : search_roots(request);
}
