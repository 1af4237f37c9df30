/* A root may hold several releases, such as core-7.13 and core-7.14, and choose one by its links.
 * The loader never comes to the others. */
#include "contents.h"
#include "names.h"

#include <string.h>

/* The name of the root's folder that `path` lies in, or "". */
static const char *top_folder_of(rocload_work *work, const char *root, const char *path)
{
    const char *inside = rocload_is_within(path, root) ? path + strlen(root) : "";

    inside += *inside == ROCLOAD_OS_SEPARATOR;
    return rocload_asprintf(work, "%.*s", (int)strcspn(inside, "/\\"), inside);
}

/* The same once its links are followed. */
static const char *real_top_folder_of(rocload_work *work, const char *root, const char *path)
{
    char real[ROCLOAD_PATH_MAX];

    rocload_spend(work, 1000);
    return rocload_os_resolve(path, real) > 0 ? top_folder_of(work, root, real) : "";
}

struct root_listing {
    rocload_work *work;
    const char *root, *folder;
    rocload_list names;         /* of what may be a folder of the root */
    rocload_list library_links; /* the paths of links to libraries, and to their folders */
    rocload_list other_links;   /* of the root's other links */
};

static void collect_folder_or_link(void *context, const char *name, rocload_os_kind kind)
{
    struct root_listing *listing = (struct root_listing *)context;
    int is_library = rocload_format_of_name(name) != ROCLOAD_NO_FORMAT;
    char path[ROCLOAD_PATH_MAX];

    if (kind == ROCLOAD_OS_FILE || (!is_library && listing->folder != listing->root))
        return;
    if (!is_library)
        rocload_collect(listing->work, &listing->names, name);
    if (kind != ROCLOAD_OS_FOLDER && rocload_path_join(path, listing->folder, name))
        rocload_collect(listing->work,
                        is_library || rocload_is_library_folder(name) ? &listing->library_links
                                                                      : &listing->other_links,
                        path);
}

/* The names of the root's folders that one of the links leads into from elsewhere. */
static rocload_list list_linked_folders(rocload_work *work, const char *root, rocload_list links)
{
    rocload_list names = {NULL, 0, 0};

    ROCLOAD_FOR_EACH (const char *, path, links) {
        const char *name = real_top_folder_of(work, root, path);

        if (*name && strcmp(name, top_folder_of(work, root, path)) != 0 &&
            !rocload_has_text(&names, name))
            rocload_append(work, &names, name);
    }
    return names;
}

/* A link such as core-7 counts only if those of the libraries say nothing. */
static rocload_list list_chosen_by_links(struct root_listing *listing)
{
    rocload_list chosen;

    for (size_t i = 0; i < ROCLOAD_COUNT(rocload_library_folders); i++) {
        listing->folder = rocload_join(listing->work, listing->root, rocload_library_folders[i]);
        rocload_os_list(listing->folder, collect_folder_or_link, listing);
    }
    chosen = list_linked_folders(listing->work, listing->root, listing->library_links);
    return chosen.count ? chosen
                        : list_linked_folders(listing->work, listing->root, listing->other_links);
}

static int ends_in_number(const char *name)
{
    return *name && strchr("0123456789", name[strlen(name) - 1]);
}

/* Whether `names` has another of the same stem. */
static int shares_stem(const rocload_list *names, const char *name)
{
    ROCLOAD_FOR_EACH (const char *, other, *names)
        if (strcmp(name, other) != 0 && rocload_same_stem(name, other))
            return 1;
    return 0;
}

rocload_list rocload_list_other_releases(rocload_work *work, const char *root, const char *subject,
                                         const char **problem)
{
    struct root_listing listing = {work, root, root, {NULL, 0, 0}, {NULL, 0, 0}, {NULL, 0, 0}};
    const char *own = top_folder_of(work, root, subject);
    rocload_list chosen = {NULL, 0, 0};
    rocload_list others = {NULL, 0, 0};
    int has_releases = 0;

    if (!rocload_os_list(root, collect_folder_or_link, &listing))
        rocload_note_unreadable(work, root, rocload_os_reason(), problem);
    ROCLOAD_FOR_EACH (const char *, name, listing.names)
        has_releases = has_releases || (ends_in_number(name) && shares_stem(&listing.names, name));
    if (!has_releases)
        return others;
    if (ends_in_number(own) && rocload_match("*-*.*", own, 0) && !rocload_format_of_name(own))
        rocload_append(work, &chosen, own);
    else
        chosen = list_chosen_by_links(&listing);
    ROCLOAD_FOR_EACH (const char *, name, listing.names) {
        const char *path = rocload_join(work, root, name);

        if (shares_stem(&chosen, name) && !rocload_has_text(&chosen, name) &&
            !rocload_has_text(&chosen, real_top_folder_of(work, root, path)))
            rocload_append(work, &others, path);
    }
    return others;
}
