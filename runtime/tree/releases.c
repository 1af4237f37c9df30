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

/* The same once its links are followed. */
static const char *real_top_folder_of(rocload_work *work, const char *root, const char *path)
{
    char real[ROCLOAD_PATH_MAX];

    rocload_spend(work, 1000);
    return rocload_os_resolve(path, real) > 0 ? top_folder_of(work, root, real) : "";
}

struct link_listing {
    rocload_work *work;
    const char *folder;
    int of_libraries; /* and their folders; or else all the other links */
    rocload_list paths;
};

static void collect_link(void *context, const char *name, rocload_os_kind kind)
{
    struct link_listing *links = (struct link_listing *)context;
    char path[ROCLOAD_PATH_MAX];

    if ((kind == ROCLOAD_OS_LINK || kind == ROCLOAD_OS_UNKNOWN) &&
        links->of_libraries == (rocload_format_of_name(name) || rocload_is_library_folder(name)) &&
        rocload_path_join(path, links->folder, name))
        rocload_collect(links->work, &links->paths, path);
}

/* The names of the root's folders that a link leads into from elsewhere. */
static rocload_list list_linked_folders(rocload_work *work, const char *root, int of_libraries)
{
    struct link_listing links = {work, root, of_libraries, {NULL, 0, 0}};
    rocload_list names = {NULL, 0, 0};

    rocload_os_list(root, collect_link, &links);
    for (size_t i = 0; of_libraries && i < ROCLOAD_COUNT(rocload_library_folders); i++) {
        links.folder = rocload_join(work, root, rocload_library_folders[i]);
        rocload_os_list(links.folder, collect_link, &links);
    }
    ROCLOAD_FOR_EACH (const char *, path, links.paths) {
        const char *name = real_top_folder_of(work, root, path);

        if (*name && strcmp(name, top_folder_of(work, root, path)) != 0 &&
            !rocload_has_text(&names, name))
            rocload_append(work, &names, name);
    }
    return names;
}

/* Whether it is no library's name, and `names` has another of the same stem. */
static int shares_stem(const void *names, const char *name)
{
    if (rocload_format_of_name(name))
        return 0;
    ROCLOAD_FOR_EACH (const char *, other, *(const rocload_list *)names)
        if (strcmp(name, other) != 0 && rocload_same_stem(name, other))
            return 1;
    return 0;
}

rocload_list rocload_list_other_releases(rocload_work *work, const char *root, const char *subject,
                                         const char **problem)
{
    const char *own = top_folder_of(work, root, subject);
    rocload_list numbered = rocload_list_names(work, root, ends_in_number, NULL, problem);
    rocload_list chosen = {NULL, 0, 0};
    rocload_list others = {NULL, 0, 0};
    rocload_list rivals;

    if (!numbered.count || !rocload_list_names(work, root, shares_stem, &numbered, problem).count)
        return others;
    if (ends_in_number(NULL, own) && rocload_match("*-*.*", own, 0)) {
        rocload_append(work, &chosen, own);
    } else { /* a link such as core-7 counts only if those of the libraries say nothing */
        chosen = list_linked_folders(work, root, 1);
        chosen = chosen.count ? chosen : list_linked_folders(work, root, 0);
    }
    rivals = rocload_list_names(work, root, shares_stem, &chosen, problem);
    ROCLOAD_FOR_EACH (const char *, name, rivals) {
        const char *path = rocload_join(work, root, name);

        if (!rocload_has_text(&chosen, name) &&
            !rocload_has_text(&chosen, real_top_folder_of(work, root, path)))
            rocload_append(work, &others, path);
    }
    return others;
}
