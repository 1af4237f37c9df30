/* The root "@system". The loader's folders may hold several releases, so each that has a part of
 * ROCm is a root of its own, together with those that have only other parts. */
#include "discovery.h"
#include "loader_cache.h"

#include <string.h>

struct loader_folder {
    const char *path;     /* its real one */
    unsigned char *holds; /* for each row of the portable table */
    int has_rocm;
    int is_default; /* it is a last resort */
};

static struct loader_folder *loader_folder_at(const rocload_discovery *discovery, size_t index)
{
    return (struct loader_folder *)discovery->loader_folders.items[index];
}

/* NULL if there is no such folder, or if it depends on the working directory. */
static struct loader_folder *add_loader_folder(rocload_discovery *discovery, const char *path)
{
    char real[ROCLOAD_OS_PATH];
    struct loader_folder *folder;

    rocload_charge(discovery, 500 + discovery->loader_folders.count);
    if (!rocload_path_is_absolute(path) || rocload_os_resolve(path, real) <= 0)
        return NULL;
    for (size_t i = 0; i < discovery->loader_folders.count; i++)
        if (strcmp(loader_folder_at(discovery, i)->path, real) == 0)
            return loader_folder_at(discovery, i);
    folder = ROCLOAD_NEW(discovery, struct loader_folder, 1);
    folder->path = rocload_copy_text(discovery, real);
    folder->holds = ROCLOAD_NEW(discovery, unsigned char, discovery->portable->table.count);
    rocload_push(discovery, &discovery->loader_folders, folder);
    return folder;
}

static void note_library(rocload_discovery *discovery, struct loader_folder *folder,
                         const rocload_library *library)
{
    if (folder && rocload_is_own(discovery, library))
        folder->has_rocm = folder->holds[rocload_index_of(&discovery->portable->table, library)] =
            1;
}

static void read_loader_folder(rocload_discovery *discovery, struct loader_folder *folder)
{
    /* The loader goes on past one that it cannot read. */
    const rocload_list *names = folder ? rocload_names_in(discovery, folder->path, NULL, 1) : NULL;

    for (size_t i = 0; names && i < names->count; i++)
        note_library(discovery, folder, rocload_owner_of(discovery, rocload_text_at(names, i)));
}

static void read_search_variable(rocload_discovery *discovery)
{
    char first[1];
    size_t size = rocload_host_loader_variable("LD_LIBRARY_PATH", first, sizeof first) + 1;
    char *list = ROCLOAD_NEW(discovery, char, size);

    if (size > 1)
        rocload_host_loader_variable("LD_LIBRARY_PATH", list, size);
    while (*list) {
        const char *element = list;

        list += strcspn(list, ":;");
        if (*list)
            *list++ = '\0';
        read_loader_folder(discovery, add_loader_folder(discovery, element));
    }
}

/* Returns whether there is one. It spares reading the default folders, which are large. */
static int read_cache_folders(rocload_discovery *discovery)
{
    enum { LARGEST = 4 * 1024 * 1024 };
    rocload_cached entry = {0, NULL, NULL, 0};
    size_t size;
    const char *bytes = rocload_slurp(discovery, ROCLOAD_LOADER_CACHE_PATH, LARGEST, &size);

    while (rocload_next_cached(bytes, size, &entry)) {
        const rocload_library *library = rocload_owner_of(discovery, entry.name);

        if (rocload_is_own(discovery, library) && !entry.hwcap) {
            char *folder = rocload_copy_text(discovery, entry.path);

            rocload_path_up(folder);
            note_library(discovery, add_loader_folder(discovery, folder), library);
        }
    }
    return entry.cursor > 0;
}

/* For what has been installed since the cache was made. */
static void probe_exact_names(rocload_discovery *discovery, struct loader_folder *folder)
{
    const rocload_portable_table *portable = discovery->portable;
    char path[ROCLOAD_OS_PATH];

    for (size_t i = 0; i < portable->table.count; i++)
        for (const char *const *name = portable->entries[i].accept; *name; name++)
            if (!strchr(*name, '*') && rocload_path_join(path, folder->path, *name) &&
                rocload_os_probe(path) == ROCLOAD_OS_FILE)
                note_library(discovery, folder, rocload_owner_of(discovery, *name));
}

/* On Windows only System32 counts: a preload never searches the others. */
static int get_default_folder(unsigned index, char *path)
{
    return (index == 0 || !ROCLOAD_OS_WINDOWS) && rocload_host_system_folder(index, path);
}

static void find_loader_folders(rocload_discovery *discovery)
{
    rocload_list *folders = &discovery->loader_folders;
    char path[ROCLOAD_OS_PATH];
    size_t from_variable;
    int has_cache;

    if (discovery->has_loader_folders)
        return;
    discovery->has_loader_folders = 1;
    if (!ROCLOAD_OS_WINDOWS)
        read_search_variable(discovery);
    from_variable = folders->count;
    has_cache = !ROCLOAD_OS_WINDOWS && read_cache_folders(discovery);
    for (unsigned i = 0; get_default_folder(i, path); i++) {
        struct loader_folder *folder = add_loader_folder(discovery, path);

        if (!folder || folder->is_default)
            continue;
        folder->is_default = 1;
        if (has_cache)
            probe_exact_names(discovery, folder);
        else
            read_loader_folder(discovery, folder);
        /* The cache goes by name, but was made with the default folders last. */
        for (size_t at = from_variable; at + 1 < folders->count; at++) {
            if (folders->items[at] == folder) {
                folders->items[at] = folders->items[at + 1];
                folders->items[at + 1] = folder;
            }
        }
    }
}

/* Adds a folder to a root, unless it has a library that the root `holds` already. */
static void join_root(rocload_discovery *discovery, rocload_root *root, unsigned char *holds,
                      const struct loader_folder *joining)
{
    size_t count = discovery->portable->table.count;
    rocload_folder *folder;

    rocload_charge(discovery, count);
    for (size_t i = 0; i < count; i++)
        if (holds[i] && joining->holds[i])
            return;
    for (size_t i = 0; i < count; i++)
        holds[i] |= joining->holds[i];
    folder = ROCLOAD_NEW(discovery, rocload_folder, 1);
    folder->path = joining->path;
    rocload_os_stat(folder->path, &folder->identity);
    folder->home = rocload_prefix_of(discovery, joining->path);
    folder->root = root;
    rocload_push(discovery, &root->folders, folder);
}

static rocload_root *make_system_root(rocload_discovery *discovery,
                                      const struct loader_folder *main_folder)
{
    rocload_root *root = rocload_root_named(
        discovery, rocload_new_text(discovery, ROCLOAD_SYSTEM_ROOT ":%s", main_folder->path),
        main_folder->path, ROCLOAD_TRUST_ALL);
    unsigned char *holds = ROCLOAD_NEW(discovery, unsigned char, discovery->portable->table.count);

    if (root->has_folders)
        return root;
    root->is_system = root->has_folders = 1;
    join_root(discovery, root, holds, main_folder);
    for (size_t i = 0; i < discovery->loader_folders.count; i++)
        if (loader_folder_at(discovery, i)->has_rocm &&
            loader_folder_at(discovery, i) != main_folder)
            join_root(discovery, root, holds, loader_folder_at(discovery, i));
    return root;
}

void rocload_add_system_roots(rocload_discovery *discovery, rocload_list *roots,
                              const char *main_folder)
{
    const struct loader_folder *only;

    find_loader_folders(discovery);
    only = main_folder ? add_loader_folder(discovery, main_folder) : NULL;
    if (only)
        rocload_push(discovery, roots, make_system_root(discovery, only));
    for (size_t i = 0; !main_folder && i < discovery->loader_folders.count; i++)
        if (loader_folder_at(discovery, i)->has_rocm)
            rocload_push(discovery, roots,
                         make_system_root(discovery, loader_folder_at(discovery, i)));
}

int rocload_is_os_folder(rocload_discovery *discovery, const rocload_folder *folder)
{
    rocload_list *known = &discovery->os_folders;
    char path[ROCLOAD_OS_PATH];

    if (known->count == 0) {
        for (unsigned i = 0; get_default_folder(i, path); i++) {
            rocload_folder *each = ROCLOAD_NEW(discovery, rocload_folder, 1);

            each->path = rocload_copy_text(discovery, path);
            rocload_os_stat(path, &each->identity);
            rocload_push(discovery, known, each);
        }
    }
    return rocload_same_folder_in(discovery, known, folder) != NULL;
}

int rocload_is_left_to_loader(rocload_discovery *discovery, const rocload_file *file)
{
    if (ROCLOAD_OS_WINDOWS) /* a program's own copy of the C runtime comes before System32's */
        return rocload_is_os_folder(discovery, file->folder);
    return file->folder->root->is_system && rocload_os_is_shadowed(file->name, file->path);
}
