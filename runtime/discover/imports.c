/* Where a file says to look for its imports. */
#include "discovery.h"

#include <string.h>

/* The root's own record of a folder; the folder itself if it is another of the root; or NULL. */
static const rocload_folder *as_part_of_root(rocload_discovery *discovery, rocload_folder *folder)
{
    const rocload_root *root = folder->root;
    const rocload_folder *known = rocload_same_folder_in(discovery, &root->folders, folder);
    size_t length = strlen(root->path);

    if (known)
        return known;
    folder->path = rocload_real_path(discovery, folder->path);
    return strncmp(folder->path, root->path, length) == 0 &&
                   (folder->path[length] == '/' || length == 1)
               ? folder
               : NULL;
}

static void add_search_element(rocload_discovery *discovery, const rocload_file *file,
                               const char *element, rocload_search_path *search_path)
{
    rocload_folder beside = *file->folder;
    rocload_folder *folder;
    const rocload_folder *inside;

    if (strncmp(element, "$ORIGIN", 7) == 0 || strncmp(element, "${ORIGIN}", 9) == 0)
        element = rocload_new_text(discovery, "%s%s", file->folder->path,
                                   element + (element[1] == '{' ? 9 : 7));
    else if (element[0] != '/' || strchr(element, '$'))
        element = NULL;
    search_path->has_unknown_folder |= !element || strchr(element, '$');
    /* The builder's own folders are often there, and unreadable, which says nothing of the root. */
    beside.root = NULL;
    folder = rocload_new_folder(discovery, &beside, element);
    if (!folder)
        return;
    folder->root = file->folder->root;
    inside = as_part_of_root(discovery, folder);
    if (inside)
        rocload_push(discovery, &search_path->inside, inside);
    else
        rocload_push(discovery, &search_path->outside, folder->path);
}

rocload_search_path rocload_search_path_of(rocload_discovery *discovery, const rocload_file *file)
{
    rocload_search_path search_path = {{NULL, 0, 0}, {NULL, 0, 0}, file->has_long_search_path};

    for (size_t i = 0; i < file->search_path.count; i++)
        add_search_element(discovery, file, rocload_text_at(&file->search_path, i), &search_path);
    rocload_push(discovery, &search_path.inside, file->folder);
    return search_path;
}

int rocload_is_system_import(const rocload_discovery *discovery, const char *name)
{
    for (const char *const *pattern = discovery->portable->system; *pattern; pattern++)
        if (rocload_match(*pattern, name, ROCLOAD_OS_WINDOWS))
            return 1;
    return rocload_is_system(ROCLOAD_HOST_FORMAT, name) || rocload_path_name(name) != name;
}

int rocload_may_be_outside(rocload_discovery *discovery, const rocload_search_path *search_path,
                           const char *name)
{
    char path[ROCLOAD_OS_PATH];

    rocload_charge(discovery, 200 * search_path->outside.count);
    for (size_t i = 0; i < search_path->outside.count; i++)
        if (rocload_path_join(path, rocload_text_at(&search_path->outside, i), name) &&
            rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
            return 1;
    return search_path->has_unknown_folder;
}

int rocload_loader_takes(rocload_discovery *discovery, const rocload_search_path *search_path,
                         const char *name, const rocload_file *file)
{
    rocload_list written = search_path->inside;

    written.count--; /* glibc does not look beside the importer unless it is told to */
    return rocload_preload_satisfies(ROCLOAD_HOST_FORMAT, file->soname, name) ||
           search_path->has_unknown_folder || file->folder->root->is_system ||
           rocload_same_folder_in(discovery, &written, file->folder) ||
           rocload_is_os_folder(discovery, file->folder);
}
