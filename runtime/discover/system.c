/* The roots that the loader leads to: what it has loaded, and where it would search. Its folders
 * may hold several releases, so each that has a part of ROCm is a root of its own, together with
 * those that have only other parts. */
#include "contents.h"
#include "discovery.h"
#include "folders.h"
#include "loader_cache.h"

#include <string.h>

/* On Windows only System32 counts: a preload never searches the others. */
rocload_list rocload_list_os_folders(rocload_layout *layout)
{
    rocload_list folders = {NULL, 0, 0};
    char path[ROCLOAD_PATH_MAX];

    for (unsigned i = 0; (i == 0 || !ROCLOAD_OS_WINDOWS) && rocload_host_system_folder(i, path);
         i++)
        rocload_add_folder(layout, &folders, rocload_strdup(layout->request->work, path));
    return folders;
}

/* A relative one is left out. An empty element of LD_LIBRARY_PATH is a common accident, and would
 * run code from the working directory. */
static void add_real_folder(rocload_layout *search, const char *path)
{
    char real[ROCLOAD_PATH_MAX];

    rocload_spend(search->request->work, 500);
    if (rocload_path_is_absolute(path) && rocload_os_resolve(path, real) > 0)
        rocload_add_folder(search, &search->folders, rocload_strdup(search->request->work, real));
}

/* A library that was opened by a link may have the rest beside either. */
static void add_loaded_folders(rocload_layout *search)
{
    const rocload_request *request = search->request;
    rocload_modules loaded = rocload_list_modules(request->work, rocload_has_owner, request->table);
    char real[ROCLOAD_PATH_MAX];

    for (size_t i = 0; i < loaded.paths.count; i++) {
        const char *name = rocload_text_at(&loaded.names, i);
        const char *path = rocload_text_at(&loaded.paths, i);
        const rocload_library *owner = rocload_owner_of(request->table, name);

        /* Any process may have zlib, say, so that tells nothing of its ROCm. */
        if (!rocload_is_own(request->table, owner) || rocload_is_libc(name) ||
            rocload_is_common(ROCLOAD_HOST_FORMAT, name) ||
            !rocload_accepts_name(rocload_entry_of(request->table, owner), name))
            continue;
        add_real_folder(search, rocload_path_up(rocload_strdup(request->work, path)));
        if (rocload_os_resolve(path, real) > 0)
            add_real_folder(search, rocload_path_up(real));
    }
}

/* `text` may be NULL, and its $ORIGIN is the folder of `module`. */
static void add_search_path(rocload_layout *search, const char *text, const char *module)
{
    rocload_list folders = rocload_search_path(search->request->work, text, module);

    ROCLOAD_FOR_EACH (const char *, folder, folders)
        add_real_folder(search, folder);
}

/* Or "". */
static char *path_of_program(rocload_work *work)
{
    char real[ROCLOAD_PATH_MAX];

    return rocload_strdup(work, rocload_host_program(real) ? real : "");
}

void rocload_add_variable_folders(rocload_layout *layout)
{
    rocload_work *work = layout->request->work;
    char first[1];
    size_t size = ROCLOAD_OS_WINDOWS ? 0 : rocload_os_variable("LD_LIBRARY_PATH", first, 1);
    char *list = ROCLOAD_NEW(work, char, size + 1);

    if (size == 0)
        return;
    rocload_os_variable("LD_LIBRARY_PATH", list, size + 1);
    for (char *at = list; (at = strchr(at, ';')) != NULL;)
        *at = ':';
    add_search_path(layout, list, strchr(list, '$') ? path_of_program(work) : "");
}

/* Returns whether it has a RUNPATH, which hides the program's RPATH from it. */
static int add_path_of_module(rocload_layout *search, const char *path, int only_rpath)
{
    rocload_facts *facts = ROCLOAD_NEW(search->request->work, rocload_facts, 1);

    facts->path = path;
    rocload_read_facts(search->request->work, facts, NULL);
    if (!only_rpath || !facts->has_runpath)
        add_search_path(search, facts->search_path, path);
    return facts->has_runpath;
}

void rocload_add_program_folders(rocload_layout *layout)
{
    char real[ROCLOAD_PATH_MAX];
    char opened[ROCLOAD_PATH_MAX];

    rocload_os_own_file(real, opened);
    if (*real && !ROCLOAD_OS_WINDOWS)
        add_path_of_module(layout, path_of_program(layout->request->work), 1);
}

/* What a dlopen from here would search, and what the caller's file would. A set-uid process has no
 * $ORIGIN, and so does without. */
static void add_module_folders(rocload_layout *search)
{
    const rocload_request *request = search->request;
    char real[ROCLOAD_PATH_MAX];
    char opened[ROCLOAD_PATH_MAX];

    rocload_os_own_file(real, opened);
    if (!*real)
        return;
    if (request->file)
        add_path_of_module(search, request->file, 0);
    if (!add_path_of_module(search, rocload_strdup(request->work, *opened ? opened : real), 0))
        rocload_add_program_folders(search);
}

/* The cache goes by name, but was made with the default folders last. */
static void add_cache_folders(rocload_layout *search, const rocload_list *defaults,
                              const char *name)
{
    enum { LARGEST = 4 * 1024 * 1024 };
    const rocload_table *table = search->request->table;
    rocload_work *work = search->request->work;
    rocload_cached entry = {0, NULL, NULL, 0};
    rocload_list seen = *defaults;
    size_t size;
    const char *bytes = rocload_read_start(work, ROCLOAD_LOADER_CACHE_PATH, LARGEST, &size);

    while (rocload_next_cached(bytes, size, &entry)) {
        const rocload_folder *folder =
            !entry.hwcap && (name ? strcmp(entry.name, name) == 0
                                  : rocload_is_own(table, rocload_owner_of(table, entry.name)))
                ? rocload_add_folder(search, &seen,
                                     rocload_path_up(rocload_strdup(work, entry.path)))
                : NULL;

        if (folder)
            add_real_folder(search, folder->path);
    }
}

void rocload_add_later_folders(rocload_layout *layout, const char *name)
{
    rocload_list defaults = rocload_list_os_folders(layout);

    if (!ROCLOAD_OS_WINDOWS) {
        add_module_folders(layout);
        add_cache_folders(layout, &defaults, name);
    } else if (name) {
        add_real_folder(layout, rocload_path_up(path_of_program(layout->request->work)));
    }
    ROCLOAD_FOR_EACH (rocload_folder *, each, defaults)
        add_real_folder(layout, each->path);
}

/* Roots */

/* Adds a folder to a root if it has a part of ROCm, and none that the root `holds` already. */
static void join_root(rocload_root *root, unsigned char *holds, rocload_folder *folder)
{
    const rocload_request *request = folder->layout->request;
    const rocload_list *names = rocload_names_in(folder);
    unsigned char *own = ROCLOAD_NEW(request->work, unsigned char, request->table->count);
    int has_rocm = 0;

    ROCLOAD_FOR_EACH (const char *, name, *names) {
        const rocload_library *library = rocload_owner_of(request->table, name);

        if (!rocload_is_own(request->table, library))
            continue;
        if (holds[rocload_index_of(request->table, library)])
            return;
        has_rocm = own[rocload_index_of(request->table, library)] = 1;
    }
    for (size_t i = 0; i < request->table->count; i++)
        holds[i] |= own[i];
    if (has_rocm)
        rocload_append(request->work, &root->folders, folder->path);
}

/* Adds the root of one of the `search`'s folders, if that has a part of ROCm. */
static void add_system_root(rocload_list *roots, const rocload_layout *search, rocload_folder *own)
{
    const rocload_request *request = search->request;
    rocload_root *root = ROCLOAD_NEW(request->work, rocload_root, 1);
    unsigned char *holds = ROCLOAD_NEW(request->work, unsigned char, request->table->count);

    root->path = own->path;
    root->trust = search->root->trust;
    root->name = rocload_asprintf(request->work, ROCLOAD_SYSTEM_ROOT ":%s", root->path);
    join_root(root, holds, own);
    if (!rocload_is_system_root(root))
        return;
    ROCLOAD_FOR_EACH (rocload_folder *, folder, search->folders)
        join_root(root, holds, folder);
    rocload_append(request->work, roots, root);
}

/* Adds those of the table's other roots that have this folder. They know more of what belongs with
 * it, such as the other packages. */
static void add_listed_roots(rocload_list *roots, rocload_request *request,
                             const rocload_folder *folder)
{
    for (const char *const *pattern = request->table->roots; *pattern; pattern++) {
        rocload_list listed = {NULL, 0, 0};

        if (**pattern != '@')
            listed = rocload_list_roots(request, *pattern);
        ROCLOAD_FOR_EACH (const rocload_root *, root, listed)
            if (!root->problem && rocload_is_within(folder->path, root->path) &&
                rocload_same_folder_in(&rocload_new_layout(request, root)->folders, folder))
                rocload_append(request->work, roots, root);
    }
}

/* Gives `search` the folders that may be joined, and returns those of them that `name` stands for.
 * The first two kinds come early in every search, and mostly have no ROCm, so they stop short. */
static rocload_list list_folders_of(rocload_layout *search, const char *name)
{
    const char *named = strchr(name, ':');
    rocload_list own;

    if (strcmp(name, ROCLOAD_LOADED_ROOT) == 0) {
        add_loaded_folders(search);
        own = search->folders;
        if (own.count > 0)
            rocload_add_variable_folders(search);
    } else if (strcmp(name, ROCLOAD_VARIABLE_ROOT) == 0) {
        rocload_add_variable_folders(search);
        own = search->folders;
    } else {
        add_real_folder(search, named ? named + 1 : "");
        own = search->folders;
        if (named)
            add_loaded_folders(search);
        rocload_add_variable_folders(search);
        rocload_add_later_folders(search, NULL);
        return named ? own : search->folders;
    }
    if (rocload_find_folder_with(&own, NULL, NULL))
        rocload_add_later_folders(search, NULL);
    return own;
}

rocload_list rocload_list_system_roots(rocload_request *request, const char *name)
{
    const char *named = strchr(name, ':');
    int is_loaded = strcmp(name, ROCLOAD_LOADED_ROOT) == 0;
    int is_variable = strcmp(name, ROCLOAD_VARIABLE_ROOT) == 0;
    rocload_root *none = ROCLOAD_NEW(request->work, rocload_root, 1);
    rocload_layout *search = rocload_empty_layout(request, none);
    rocload_list roots = {NULL, 0, 0};
    rocload_list own;

    none->name = none->path = "";
    /* Nobody has named the folder of a loaded file, where others may have put the rest. */
    none->trust = is_loaded ? ROCLOAD_TRUST_OWNERS : named ? request->trust : ROCLOAD_TRUST_ALL;
    own = list_folders_of(search, name);
    ROCLOAD_FOR_EACH (rocload_folder *, folder, own) {
        if (is_loaded)
            add_listed_roots(&roots, request, folder);
        add_system_root(&roots, search, folder);
    }
    none->path = NULL;
    none->problem = is_variable ? "no ROCm in its folders" : "not in the system's library folders";
    if (roots.count == 0 && !is_loaded)
        rocload_append(request->work, &roots, none);
    return roots;
}
