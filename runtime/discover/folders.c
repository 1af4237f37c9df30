/* The folders under a root that may hold libraries: a prefix's, a distribution's and the wheels'.
 */
#include "discovery.h"

#include <string.h>

rocload_folder *rocload_new_folder(rocload_discovery *discovery, const rocload_folder *beside,
                                   const char *path)
{
    uintptr_t identity = 0;
    rocload_os_kind kind = path ? rocload_os_stat(path, &identity) : ROCLOAD_OS_ABSENT;
    rocload_folder *folder;

    if (kind == ROCLOAD_OS_UNKNOWN)
        rocload_note_unreadable(discovery, beside->root, path, rocload_os_reason(), 1);
    rocload_charge(discovery, 200);
    if (kind != ROCLOAD_OS_FOLDER)
        return NULL;
    folder = ROCLOAD_NEW(discovery, rocload_folder, 1);
    *folder = *beside;
    folder->path = path;
    folder->identity = identity;
    return folder;
}

const char *rocload_real_path(rocload_discovery *discovery, const char *path)
{
    char real[ROCLOAD_OS_PATH];

    rocload_charge(discovery, 1000);
    return rocload_os_resolve(path, real) > 0 ? rocload_copy_text(discovery, real) : path;
}

const rocload_folder *rocload_same_folder_in(rocload_discovery *discovery,
                                             const rocload_list *folders,
                                             const rocload_folder *folder)
{
    rocload_charge(discovery, folders->count);
    for (size_t i = 0; i < folders->count; i++) {
        const rocload_folder *other = rocload_folder_at(folders, i);

        if (folder->identity ? other->identity == folder->identity
                             : rocload_same_name(ROCLOAD_HOST_FORMAT, other->path, folder->path))
            return other;
    }
    return NULL;
}

/* Leaves out NULL, and a second name of a folder, as lib64 often is. */
static int add_distinct(rocload_discovery *discovery, rocload_list *folders,
                        const rocload_folder *folder)
{
    if (!folder || rocload_same_folder_in(discovery, folders, folder))
        return 0;
    rocload_push(discovery, folders, folder);
    return 1;
}

static void add_inside(rocload_discovery *discovery, rocload_list *folders,
                       const rocload_folder *parent, const char *inside)
{
    add_distinct(
        discovery, folders,
        rocload_new_folder(discovery, parent, rocload_joined(discovery, parent->path, inside)));
}

static void add_library_folders(rocload_discovery *discovery, rocload_list *folders,
                                const rocload_folder *home)
{
    static const char multiarch[] = "lib/" ROCLOAD_MULTIARCH;
    static const char *const usual[] = {"lib", "lib64", multiarch, "bin"};
    static const char *const under_lib[] = {"rocm_sysdeps/lib", "llvm/lib", "host-math/lib"};
    size_t first = folders->count;

    if (ROCLOAD_OS_WINDOWS)
        add_inside(discovery, folders, home, "bin");
    for (size_t i = 0; i < ROCLOAD_COUNT(usual); i++)
        add_inside(discovery, folders, home, usual[i]);
    add_distinct(discovery, folders, home);
    for (size_t end = folders->count; first < end; first++) {
        const rocload_folder *folder = rocload_folder_at(folders, first);

        if (strcmp(rocload_path_name(folder->path), "lib") == 0)
            for (size_t i = 0; i < ROCLOAD_COUNT(under_lib); i++)
                add_inside(discovery, folders, folder, under_lib[i]);
    }
    add_inside(discovery, folders, home, "llvm/lib");
}

static int has_any_library(rocload_discovery *discovery, const rocload_folder *home)
{
    rocload_list folders = {NULL, 0, 0};

    add_library_folders(discovery, &folders, home);
    for (size_t i = 0; i < folders.count; i++) {
        const rocload_list *names =
            rocload_names_in(discovery, rocload_folder_at(&folders, i)->path, home->root, 1);

        for (size_t j = 0; j < names->count; j++)
            if (rocload_format_of_name(rocload_text_at(names, j)) == ROCLOAD_HOST_FORMAT)
                return 1;
    }
    return 0;
}

static rocload_folder *folder_at_path(const rocload_list *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++)
        if (strcmp(rocload_folder_at(folders, i)->path, path) == 0)
            return rocload_folder_at(folders, i);
    return NULL;
}

static rocload_status is_candidate(void *candidates, const char *path)
{
    return folder_at_path((const rocload_list *)candidates, path) ? ROCLOAD_OK
                                                                  : ROCLOAD_MISSING_PACKAGE;
}

/* The core's rule for GPU families picks one of the package folders that a star stands for. */
static rocload_folder *choose_home(rocload_discovery *discovery, rocload_list *candidates)
{
    rocload_root *root = rocload_folder_at(candidates, 0)->root;
    rocload_choice *choice = &discovery->scratch.choice;
    rocload_status status;

    choice->holds = is_candidate;
    choice->context = candidates;
    choice->family = discovery->request->error->family;
    choice->family_fits = 0;
    status = rocload_choose_folder(choice, root->path, rocload_folder_at(candidates, 0)->directory);
    root->family_fits |= choice->family_fits;
    if (status == ROCLOAD_AMBIGUOUS_FAMILY) {
        root->families = rocload_copy_text(discovery, choice->candidates);
        for (size_t i = 0; i < candidates->count; i++)
            add_library_folders(discovery, &root->unchosen, rocload_folder_at(candidates, i));
    }
    return status == ROCLOAD_OK ? folder_at_path(candidates, choice->folder) : NULL;
}

static void add_home(rocload_discovery *discovery, rocload_root *root, const char *directory)
{
    rocload_list paths = rocload_expand_star(discovery, root, root->path, directory);
    rocload_list candidates = {NULL, 0, 0};
    const rocload_folder *home;

    for (size_t i = 0; i < paths.count; i++) {
        rocload_folder model = {NULL, 0, rocload_text_at(&paths, i), directory, root};

        home = rocload_new_folder(discovery, &model, model.home);
        if (home && paths.count > 1 && !rocload_is_trusted(root->trust, root->path, home->path))
            rocload_note_unreadable(discovery, root, home->path, ROCLOAD_UNTRUSTED, 1);
        else if (home && (paths.count == 1 || has_any_library(discovery, home)))
            rocload_push(discovery, &candidates, home);
    }
    if (candidates.count == 0)
        return;
    home = strchr(directory, '*') && (candidates.count > 1 || discovery->request->error->family[0])
               ? choose_home(discovery, &candidates)
               : rocload_folder_at(&candidates, 0);
    if (add_distinct(discovery, &root->homes, home))
        add_library_folders(discovery, &root->folders, home);
}

static int is_listed_directory(const rocload_discovery *discovery, const char *directory)
{
    for (const char *const *each = discovery->portable->directories; *each; each++)
        if (strcmp(*each, directory) == 0)
            return 1;
    return 0;
}

void rocload_list_folders(rocload_discovery *discovery, rocload_root *root)
{
    static const char *const wheels[] = {"_rocm_sdk_core*", "_rocm_sdk_libraries*",
                                         "_rocm_profiler*"};

    if (root->has_folders)
        return;
    root->has_folders = 1;
    for (const char *const *each = discovery->portable->directories; *each; each++)
        if (strcmp(*each, ".") != 0)
            add_home(discovery, root, *each);
    for (size_t i = 0; i < ROCLOAD_COUNT(wheels); i++)
        if (!is_listed_directory(discovery, wheels[i]))
            add_home(discovery, root, wheels[i]);
    /* It repeats the other wheels, of a GPU family that may not be the one meant. */
    if (!root->families)
        add_home(discovery, root, "_rocm_sdk_devel*");
    add_home(discovery, root, ".");
}

const char *rocload_prefix_of(rocload_discovery *discovery, const char *folder)
{
    char *prefix = rocload_copy_text(discovery, folder);
    const char *name;

    if (rocload_match("*-linux-*", rocload_path_name(prefix), 0))
        rocload_path_up(prefix);
    name = rocload_path_name(prefix);
    if (!rocload_match("lib", name, 1) && !rocload_match("lib64", name, 1) &&
        !rocload_match("bin", name, 1))
        return folder;
    rocload_path_up(prefix);
    return prefix;
}
