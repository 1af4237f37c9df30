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

static int ends_in_number(const void *unused, const char *name)
{
    (void)unused;
    return *name && strchr("0123456789", name[strlen(name) - 1]) && !rocload_format_of_name(name);
}

struct link_listing {
    rocload_work *work;
    const char *root, *folder;
    rocload_list paths;
};

static void collect_link(void *context, const char *name, rocload_os_kind kind)
{
    struct link_listing *links = (struct link_listing *)context;
    char path[ROCLOAD_PATH_MAX];

    if ((kind == ROCLOAD_OS_LINK || kind == ROCLOAD_OS_UNKNOWN) &&
        (links->folder == links->root || rocload_format_of_name(name)) &&
        rocload_path_join(path, links->folder, name))
        rocload_collect(links->work, &links->paths, path);
}

/* The names of the folders that the root's links lead into, and those of its libraries. */
static rocload_list list_linked_folders(rocload_work *work, const char *root)
{
    struct link_listing links = {work, root, root, {NULL, 0, 0}};
    rocload_list names = {NULL, 0, 0};
    char real[ROCLOAD_PATH_MAX];

    rocload_os_list(root, collect_link, &links);
    for (size_t i = 0; i < ROCLOAD_COUNT(rocload_library_folders); i++) {
        links.folder = rocload_join(work, root, rocload_library_folders[i]);
        rocload_os_list(links.folder, collect_link, &links);
    }
    ROCLOAD_FOR_EACH (const char *, path, links.paths) {
        rocload_spend(work, 1000);
        if (rocload_os_resolve(path, real) > 0 && strcmp(real, path) != 0 &&
            !rocload_has_text(&names, top_folder_of(work, root, real)))
            rocload_append(work, &names, top_folder_of(work, root, real));
    }
    return names;
}

static int is_other_release(const void *context, const char *name)
{
    const rocload_list *chosen = (const rocload_list *)context;

    ROCLOAD_FOR_EACH (const char *, each, *chosen)
        if (rocload_same_stem(name, each))
            return !rocload_has_text(chosen, name) && !rocload_format_of_name(name);
    return 0;
}

rocload_list rocload_list_other_releases(rocload_work *work, const char *root, const char *subject,
                                         const char **problem)
{
    const char *own = top_folder_of(work, root, subject);
    rocload_list chosen = {NULL, 0, 0};
    rocload_list others;

    if (ends_in_number(NULL, own) && rocload_match("*-*.*", own, 0))
        rocload_append(work, &chosen, own);
    else if (rocload_list_names(work, root, ends_in_number, NULL, problem).count > 0)
        chosen = list_linked_folders(work, root);
    others = rocload_list_names(work, root, is_other_release, &chosen, problem);
    for (size_t i = 0; i < others.count; i++)
        others.items[i] = rocload_join(work, root, rocload_text_at(&others, i));
    return others;
}
