/* Every installation that the search could come to, where a preload stops at the first. */
#include "discovery.h"

struct root_listing {
    rocload_root_visitor *visit;
    void *context;
    const rocload_root *chosen; /* or NULL */
    rocload_list folders;       /* of the roots that have been visited */
};

/* /opt/rocm is also in the loader's cache, and is still one installation. */
static int is_listed_already(rocload_discovery *discovery, const struct root_listing *listing,
                             const rocload_root *root)
{
    const rocload_folder *folder = rocload_find_folder_with(discovery, &root->folders, NULL, NULL);

    return folder && rocload_same_folder_in(discovery, &listing->folders, folder);
}

static int list_root(rocload_discovery *discovery, struct root_listing *listing, rocload_root *root,
                     const char *written)
{
    if (!rocload_has_installation(discovery, root) || is_listed_already(discovery, listing, root))
        return 0;
    /* A root of the loader's borrows the other folders of its search, and owns only the first. */
    for (size_t i = 0; i < root->folders.count && (i == 0 || !root->is_system); i++)
        rocload_push(discovery, &listing->folders, root->folders.items[i]);
    listing->visit(listing->context, root->name, root->trust, written);
    return 1;
}

static void list_written(rocload_discovery *discovery, struct root_listing *listing,
                         const char *written)
{
    const char *unused;
    rocload_list roots = rocload_roots_for(discovery, written, &unused);

    for (size_t i = 0; i < roots.count; i++) {
        rocload_root *root = rocload_root_at(&roots, i);

        if (rocload_is_left_to_system(discovery, root, written))
            continue;
        if (root == listing->chosen)
            listing->visit(listing->context, root->name, root->trust, written);
        else
            list_root(discovery, listing, root, written);
    }
}

static rocload_status list_installations(rocload_discovery *discovery, const void *argument)
{
    struct root_listing listing = *(const struct root_listing *)argument;
    rocload_root *chosen = discovery->attempt ? discovery->attempt->root : NULL;
    const char *named = discovery->request->options->root;

    if (chosen && list_root(discovery, &listing, chosen, NULL))
        listing.chosen = chosen;
    if (named && *named)
        return ROCLOAD_OK;
    for (const char *const *each = discovery->portable->table.roots; *each; each++)
        list_written(discovery, &listing, *each);
    return ROCLOAD_OK;
}

rocload_status rocload_visit_installations(rocload_request *request, rocload_root_visitor *visit,
                                           void *context)
{
    struct root_listing listing = {visit, context, NULL, {NULL, 0, 0}};

    if (!request->discovery) /* there was no memory for one, or the root's path is too long */
        return request->error->status;
    return rocload_resume(request, list_installations, &listing);
}
