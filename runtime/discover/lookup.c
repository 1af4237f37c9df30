/* Finding a file among a root's folders. */
#include "discovery.h"

#include <stdlib.h>
#include <string.h>

struct file_search {
    rocload_discovery *discovery;
    const rocload_query *query;
    const rocload_file *best;
    const rocload_file *ruled_out; /* the first */
};

int rocload_is_other_major(const rocload_discovery *discovery, const rocload_library *library,
                           const rocload_file *file)
{
    return library == discovery->target &&
           rocload_has_other_major(rocload_loader_name(file), discovery->request->major);
}

int rocload_is_ruled_out(const rocload_discovery *discovery, const rocload_library *library,
                         const rocload_file *file)
{
    return file->status == ROCLOAD_WRONG_MACHINE || rocload_is_untrusted(file) ||
           rocload_is_other_major(discovery, library, file);
}

/* Whether the name is a library's own, and not that of a copy such as libx.so.1.bak. */
static int has_plain_ending(const char *name)
{
    const char *ending = strrchr(name, '.');

    return ending && (strspn(ending, ".0123456789") > 1 || rocload_format_of_name(ending));
}

static int compare_file_names(const char *a, const char *b)
{
    int difference = has_plain_ending(a) - has_plain_ending(b);

    return difference ? difference : rocload_compare_versions(a, b);
}

static int compare_best_first(const void *a, const void *b)
{
    return compare_file_names(*(const char *const *)b, *(const char *const *)a);
}

static int is_exact(const rocload_query *query)
{
    return query->pattern && !strchr(query->pattern, '*');
}

/* Best first. An exact name is among them whether it is there or not, and so needs no listing. */
static rocload_list names_that_fit(const struct file_search *search, const rocload_folder *folder)
{
    rocload_discovery *discovery = search->discovery;
    const rocload_query *query = search->query;
    rocload_list fitting = {NULL, 0, 0};
    const rocload_list *names;

    if (is_exact(query)) {
        rocload_push(discovery, &fitting, query->pattern);
        return fitting;
    }
    names = rocload_names_in(discovery, folder->path, folder->root, 1);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = rocload_text_at(names, i);

        if (query->pattern ? rocload_match(query->pattern, name, ROCLOAD_OS_WINDOWS)
                           : rocload_has_stem(rocload_entry_of(discovery, query->library), name))
            rocload_push(discovery, &fitting, name);
    }
    if (fitting.count > 1)
        qsort((void *)fitting.items, fitting.count, sizeof *fitting.items, compare_best_first);
    return fitting;
}

/* The highest name is the file's full one, libx.so.2.8; but it is known by its link, libx.so.2. */
static const rocload_file *prefer_soname(rocload_discovery *discovery, const rocload_file *file)
{
    const rocload_file *link =
        *file->soname && strcmp(file->soname, file->name) != 0 && !strchr(file->soname, '/')
            ? rocload_file_in(discovery, file->folder, file->soname)
            : NULL;

    return link && link->identity == file->identity ? link : file;
}

static void search_folder(struct file_search *search, const rocload_folder *folder)
{
    rocload_list names = names_that_fit(search, folder);

    for (size_t i = 0; i < names.count; i++) {
        const rocload_file *file =
            rocload_file_in(search->discovery, folder, rocload_text_at(&names, i));

        if (file && rocload_is_ruled_out(search->discovery, search->query->library, file)) {
            search->ruled_out = search->ruled_out ? search->ruled_out : file;
        } else if (file) {
            if (!is_exact(search->query))
                file = prefer_soname(search->discovery, file);
            if (!search->best || compare_file_names(file->name, search->best->name) > 0)
                search->best = file;
            return;
        }
    }
}

static int is_of_package(const rocload_folder *folder, const rocload_library *library)
{
    if (!library || !folder->directory || strcmp(folder->directory, ".") == 0)
        return 0;
    for (const char *const *each = library->package->directories; *each; each++)
        if (strcmp(*each, folder->directory) == 0)
            return 1;
    return 0;
}

/* Those of the library's own package come first. */
static rocload_list in_package_order(rocload_discovery *discovery, const rocload_list *folders,
                                     const rocload_library *library)
{
    rocload_list ordered = {NULL, 0, 0};

    for (int is_own = 1; is_own >= 0; is_own--)
        for (size_t i = 0; i < folders->count; i++)
            if (is_of_package(rocload_folder_at(folders, i), library) == is_own)
                rocload_push(discovery, &ordered, folders->items[i]);
    return ordered;
}

static void search_own_directory(struct file_search *search, const rocload_root *root)
{
    rocload_discovery *discovery = search->discovery;
    const rocload_library *library = search->query->library;
    rocload_list homes = in_package_order(discovery, &root->homes, library);

    for (size_t i = 0; i < homes.count && !search->best; i++) {
        const rocload_folder *home = rocload_folder_at(&homes, i);
        const rocload_folder *folder = rocload_new_folder(
            discovery, home, rocload_joined(discovery, home->path, library->directory));

        if (folder)
            search_folder(search, folder);
    }
}

const rocload_file *rocload_look_in(rocload_discovery *discovery, rocload_root *root,
                                    const rocload_query *query)
{
    struct file_search search = {discovery, query, NULL, NULL};
    rocload_list folders;

    rocload_list_folders(discovery, root);
    if (query->library && query->library->directory)
        search_own_directory(&search, root);
    for (size_t i = 0; query->first && i < query->first->count && !search.best; i++)
        search_folder(&search, rocload_folder_at(query->first, i));
    if (search.best)
        return search.best;
    folders = in_package_order(discovery, &root->folders, query->library);
    for (size_t i = 0; i < folders.count && !(search.best && is_exact(query)); i++)
        if (!query->first ||
            !rocload_same_folder_in(discovery, query->first, rocload_folder_at(&folders, i)))
            search_folder(&search, rocload_folder_at(&folders, i));
    return search.best ? search.best : search.ruled_out;
}

const rocload_folder *rocload_find_folder_with(rocload_discovery *discovery,
                                               const rocload_list *folders,
                                               const rocload_library *library,
                                               const rocload_package *package)
{
    for (size_t i = 0; i < folders->count; i++) {
        const rocload_folder *folder = rocload_folder_at(folders, i);
        const rocload_list *names = rocload_names_in(discovery, folder->path, folder->root, 1);

        for (size_t j = 0; j < names->count; j++) {
            const char *name = rocload_text_at(names, j);
            const rocload_library *owner =
                rocload_format_of_name(name) ? rocload_owner_of(discovery, name) : NULL;

            if (!owner || (package && owner->package != package))
                continue;
            if (library ? owner == library : rocload_is_own(discovery, owner))
                return folder;
        }
    }
    return NULL;
}
