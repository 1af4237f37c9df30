/* From the items of `roots` to the folders that they stand for on this machine. */
#include "discovery.h"

#include <string.h>

rocload_root *rocload_root_named(rocload_discovery *discovery, const char *name, const char *path,
                                 int trust)
{
    rocload_root *root;

    rocload_charge(discovery, discovery->roots.count);
    for (size_t i = 0; i < discovery->roots.count; i++) {
        root = rocload_root_at(&discovery->roots, i);
        if (strcmp(root->name, name) == 0 && root->trust == trust)
            return root;
    }
    root = ROCLOAD_NEW(discovery, rocload_root, 1);
    root->name = name;
    root->path = path;
    root->trust = trust;
    rocload_push(discovery, &discovery->roots, root);
    return root;
}

rocload_status rocload_add_root(rocload_discovery *discovery, rocload_list *roots, const char *path,
                                int trust)
{
    char real[ROCLOAD_OS_PATH];
    rocload_os_kind kind = rocload_os_probe(path);
    const char *reason = kind == ROCLOAD_OS_UNKNOWN ? rocload_os_reason() : NULL;
    int resolved = kind == ROCLOAD_OS_FOLDER ? rocload_os_resolve(path, real) : 0;
    rocload_root *root;

    if (resolved < 0 || strlen(path) >= ROCLOAD_OS_PATH)
        return ROCLOAD_PATH_TOO_LONG;
    if (!resolved && !reason)
        return ROCLOAD_NO_ROOT;
    path = rocload_copy_text(discovery, resolved ? real : path);
    root = rocload_root_named(discovery, path, path, trust);
    if (reason)
        rocload_note_unreadable(discovery, root, path, reason, 1);
    rocload_push(discovery, roots, root);
    return ROCLOAD_OK;
}

/* Adds the folders that `relative` stands for under `parent`. */
static void add_matching_roots(rocload_discovery *discovery, rocload_list *roots,
                               const char *parent, const char *relative, size_t origin_length)
{
    rocload_root *above = ROCLOAD_NEW(discovery, rocload_root, 1);
    rocload_list paths = rocload_expand_star(discovery, above, parent, relative);

    for (size_t i = 0; i < paths.count; i++)
        rocload_add_root(discovery, roots, rocload_text_at(&paths, i),
                         rocload_trust_of(rocload_text_at(&paths, i), origin_length));
    if (above->unreadable) { /* so that it is not taken for an absence */
        above->name = above->path = above->unreadable;
        above->has_folders = above->hides_libraries = 1;
        rocload_push(discovery, roots, above);
    }
}

/* A variable's own text may hold a star, so it is filled in apart from the pattern after it. */
static const char *add_written_roots(rocload_discovery *discovery, rocload_list *roots,
                                     const char *written, int is_as_opened)
{
    rocload_request *request = &discovery->scratch;
    int first_length = (int)strcspn(written, "/");
    size_t length = strcspn(written, "*");
    const char *parent;
    rocload_status status;

    while (strchr(written, '*') && length > 0 && written[length - 1] != '/')
        length--;
    status = rocload_expand_root(request, rocload_new_text(discovery, "%.*s", (int)length, written),
                                 is_as_opened);
    if (status == ROCLOAD_SKIPPED)
        return *request->reason ? rocload_new_text(discovery, "%.*s (%s)", first_length, written,
                                                   request->reason)
                                : NULL;
    if (status != ROCLOAD_OK)
        return rocload_new_text(discovery, "%s (its path is too long)", written);
    parent = rocload_copy_text(discovery, request->path);
    if (!rocload_path_is_absolute(parent)) /* it would depend on the working directory */
        return rocload_new_text(discovery, "%.*s (not an absolute path)", first_length, written);
    add_matching_roots(discovery, roots, parent, written + length, request->origin_length);
    if (written[0] == '$' && !written[length])
        return rocload_new_text(discovery, "%s = %s (no such folder)", written, parent);
    return rocload_new_text(discovery, "%s (no such folder)", written);
}

rocload_list rocload_roots_for(rocload_discovery *discovery, const char *written,
                               const char **outcome)
{
    rocload_list roots = {NULL, 0, 0};

    if (strcmp(written, ROCLOAD_SYSTEM_ROOT) == 0) {
        rocload_add_system_roots(discovery, &roots, NULL);
        *outcome = ROCLOAD_SYSTEM_ROOT " (not in the system's library folders)";
    } else {
        *outcome = add_written_roots(discovery, &roots, written, 0);
        add_written_roots(discovery, &roots, written, 1);
    }
    return roots;
}

void rocload_add_package_roots(rocload_discovery *discovery, rocload_list *roots,
                               const rocload_library *library)
{
    for (const char *const *each = rocload_entry_of(discovery, library)->roots; *each; each++) {
        const char *unused;
        rocload_list found = rocload_roots_for(discovery, *each, &unused);

        for (size_t i = 0; i < found.count; i++)
            rocload_push(discovery, roots, found.items[i]);
    }
}
