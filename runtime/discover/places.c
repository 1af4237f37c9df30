/* Where a library is looked for, and in what order, given the file that needs it. */
#include "discovery.h"

#include <string.h>

const char *rocload_find_loaded(const rocload_discovery *discovery, const rocload_library *library,
                                int must_be_accepted, const char **path)
{
    for (size_t i = 0; i < discovery->loaded.names.count; i++) {
        const char *name = rocload_text_at(&discovery->loaded.names, i);

        if (rocload_owner_of(discovery->table, name) != library ||
            (must_be_accepted &&
             !rocload_accepts_name(rocload_entry_of(discovery->table, library), name)))
            continue;
        if (path)
            *path = rocload_text_at(&discovery->loaded.paths, i);
        return name;
    }
    return NULL;
}

void rocload_add_package_layouts(rocload_discovery *discovery, rocload_list *layouts,
                                 const rocload_library *library)
{
    rocload_list *known = &discovery->package_layouts;

    for (const char *const *each = rocload_entry_of(discovery->table, library)->roots; *each;
         each++) {
        rocload_list roots = rocload_list_roots(discovery->plan->request, *each);

        ROCLOAD_FOR_EACH (const rocload_root *, root, roots) {
            size_t at = 0;

            if (!*root->name)
                continue;
            while (at < known->count &&
                   strcmp(((rocload_layout *)known->items[at])->root->name, root->name) != 0)
                at++;
            if (at == known->count)
                rocload_append(discovery->work, known,
                               rocload_new_layout(discovery->plan->request, root));
            rocload_append(discovery->work, layouts, known->items[at]);
        }
    }
}

static void add_all_loader_folders(rocload_layout *layout)
{
    rocload_add_variable_folders(layout);
    rocload_add_later_folders(layout, NULL);
}

/* `*layout` is made when it is first needed. */
static rocload_layout *loaders_layout(rocload_discovery *discovery, rocload_layout **layout,
                                      void (*add_folders)(rocload_layout *))
{
    if (!*layout) {
        *layout = rocload_empty_layout(discovery->plan->request, discovery->plan->root);
        (*layout)->outside = discovery->layout->outside;
        add_folders(*layout);
    }
    return *layout;
}

static void append_all(rocload_work *work, rocload_list *list, const rocload_list *more)
{
    ROCLOAD_FOR_EACH (const void *, item, *more)
        rocload_append(work, list, item);
}

/* As the loader searches for what a file needs. But if the file has `library` beside it, a folder
 * that has another copy of the file itself is another release, unless the file leads there. */
static rocload_list loaders_order(rocload_discovery *discovery, const rocload_step *dependent,
                                  const rocload_library *library)
{
    const rocload_candidate *file = rocload_file_of(dependent);
    rocload_work *work = discovery->work;
    int has_own = library && dependent->library && rocload_folder_has(file->folder, library, NULL);
    rocload_list all = {NULL, 0, 0};
    rocload_list folders = {NULL, 0, 0};

    if (!file->facts.has_runpath) {
        append_all(work, &all, &file->search_folders);
        append_all(work, &all,
                   &loaders_layout(discovery, &discovery->inherited, rocload_add_program_folders)
                        ->folders);
    }
    append_all(
        work, &all,
        &loaders_layout(discovery, &discovery->variable, rocload_add_variable_folders)->folders);
    append_all(work, &all, &file->search_folders);
    ROCLOAD_FOR_EACH (rocload_folder *, folder, all) {
        const rocload_folder *roots = rocload_same_folder_in(&discovery->layout->folders, folder);

        if (roots || !has_own || rocload_same_folder_in(&file->search_folders, folder) ||
            !rocload_folder_has(folder, dependent->library, NULL))
            rocload_append(work, &folders, roots ? roots : folder);
    }
    return folders;
}

/* What is tried first for a file's dependency. In a root that the loader has led to, ROCm's own
 * come as from the loader. In any other, the file's search path counts while it stays inside. */
static rocload_list folders_near(rocload_discovery *discovery, const rocload_step *dependent,
                                 const rocload_library *library)
{
    const rocload_candidate *file = rocload_file_of(dependent);
    rocload_layout *layout = file->folder->layout;
    rocload_list folders = {NULL, 0, 0};

    if (rocload_is_system_root(layout->root) && rocload_is_own(discovery->table, library)) {
        const char *loaded;
        rocload_list searched = loaders_order(discovery, dependent, library);

        if (rocload_find_loaded(discovery, library, 1, &loaded))
            rocload_add_folder(layout, &folders,
                               rocload_path_up(rocload_strdup(discovery->work, loaded)));
        append_all(discovery->work, &folders, &searched);
    }
    ROCLOAD_FOR_EACH (const rocload_folder *, folder, file->search_folders)
        if (folder->layout == layout)
            rocload_append(discovery->work, &folders, folder);
    rocload_append(discovery->work, &folders, file->folder);
    return folders;
}

/* Where the loader would find one of a plugin's own libraries, which may import ROCm too. But the
 * root's libstdc++, say, comes before the machine's. */
static rocload_list folders_of_callers(rocload_discovery *discovery, const rocload_step *importer,
                                       const char *name)
{
    rocload_layout *search = rocload_empty_layout(discovery->plan->request, discovery->plan->root);
    rocload_list folders = {NULL, 0, 0};

    search->folders = loaders_order(discovery, importer, NULL);
    append_all(discovery->work, &search->folders, &discovery->callers->folders);
    if (!rocload_is_common(ROCLOAD_HOST_FORMAT, name))
        rocload_add_later_folders(search, name);
    ROCLOAD_FOR_EACH (const rocload_folder *, folder, search->folders)
        rocload_add_folder(discovery->callers, &folders, folder->path);
    return folders;
}

/* A file's own root comes first. For ROCm's own, what the search paths of its files lead to
 * follows: that is their builder's word on what belongs together, as in Spack and Nix. Only what
 * the file cannot do without may come from another root. */
rocload_places rocload_places_for(rocload_discovery *discovery, const rocload_library *library,
                                  const rocload_step *dependent, const char *name,
                                  int may_leave_root)
{
    const rocload_request *request = discovery->plan->request;
    int is_own = rocload_is_own(discovery->table, library);
    int is_in_root = dependent->facts && !rocload_is_callers(discovery, dependent);
    rocload_layout *own =
        is_in_root ? rocload_file_of(dependent)->folder->layout : discovery->layout;
    rocload_places places = {{NULL, 0, 0}, {NULL, 0, 0}, 0};

    if (is_in_root)
        places.first = folders_near(discovery, dependent, library);
    else if (dependent->facts && !is_own)
        places.first = folders_of_callers(discovery, dependent, name);
    rocload_append(discovery->work, &places.layouts, own);
    if (own != discovery->layout && (may_leave_root || own->root == discovery->plan->root))
        rocload_append(discovery->work, &places.layouts, discovery->layout);
    if (is_in_root && is_own && own->outside->folders.count > 0)
        rocload_append(discovery->work, &places.layouts, own->outside);
    if (may_leave_root)
        rocload_add_package_layouts(discovery, &places.layouts, library);
    /* A plugin's search path may have what no root has, or what the pinned one lacks. */
    if (request->file && (!*discovery->plan->root->name || request->source == ROCLOAD_BY_PIN))
        rocload_append(discovery->work, &places.layouts, discovery->callers);
    places.ends_with_loader = may_leave_root && is_in_root && rocload_is_system_root(own->root);
    return places;
}

rocload_layout *rocload_next_layout(rocload_discovery *discovery, const rocload_places *places,
                                    size_t index, rocload_query *query)
{
    query->first = places->first;
    query->first.count *= index == 0;
    if (index < places->layouts.count)
        return (rocload_layout *)places->layouts.items[index];
    return index == places->layouts.count && places->ends_with_loader
               ? loaders_layout(discovery, &discovery->everywhere, add_all_loader_folders)
               : NULL;
}
