/* The folders under a root that may hold libraries, and which entries they hold. */
#include "contents.h"
#include "discovery.h"
#include "loader_cache.h"
#include "modules.h"

#include <string.h>

/* The layouts. A root has package folders: those that the manifest names, the wheels, and itself.
 * The devel wheel repeats the others, in a GPU family that may not be the one meant. */
static const char *const wheel_folders[] = {ROCLOAD_CORE_WHEEL, ROCLOAD_LIBRARIES_WHEEL,
                                            ROCLOAD_PROFILER_WHEEL, NULL};
/* Each of those has library folders, and one of them that is named lib has private ones. */
static const char multiarch_folder[] = "lib/" ROCLOAD_MULTIARCH;
static const char *const library_folders[] = {
#if ROCLOAD_OS_WINDOWS
    "bin",
#endif
    "lib", "lib64", multiarch_folder, "bin", ".", "llvm/lib"};
static const char *const private_folders[] = {"rocm_sysdeps/lib", "llvm/lib", "host-math/lib"};

/* Names */

/* The stem counts for more than `accept`: HIP 5 is HIP, although it will also do for hiprtc. */
enum { NAME_IS_ACCEPTED = 1, NAME_HAS_STEM = 2 };

static int fit_of_name(const rocload_entry *entry, const char *name, const char *stem)
{
    int has_stem =
        strcmp(stem, entry->stem) == 0 && rocload_format_of_name(name) == ROCLOAD_HOST_FORMAT;
    int is_accepted = has_stem && !entry->accept[0];

    for (const char *const *pattern = entry->accept; *pattern; pattern++)
        is_accepted |= rocload_match(*pattern, name, ROCLOAD_OS_WINDOWS);
    return has_stem * NAME_HAS_STEM | is_accepted * NAME_IS_ACCEPTED;
}

int rocload_has_stem(const rocload_entry *entry, const char *name)
{
    char stem[ROCLOAD_NAME_MAX];

    return (fit_of_name(entry, name, rocload_stem(name, stem)) & NAME_HAS_STEM) != 0;
}

int rocload_accepts_name(const rocload_entry *entry, const char *name)
{
    char stem[ROCLOAD_NAME_MAX];

    return (fit_of_name(entry, name, rocload_stem(name, stem)) & NAME_IS_ACCEPTED) != 0;
}

const rocload_library *rocload_owner_of(const rocload_table *table, const char *name)
{
    const rocload_library *owner = NULL;
    char stem[ROCLOAD_NAME_MAX];
    int best_fit = 0;

    rocload_stem(name, stem);
    for (size_t i = 0; i < table->count; i++) {
        int fit = fit_of_name(rocload_entry_of(table, &table->libraries[i]), name, stem);

        if (fit > best_fit && table->libraries[i].file) {
            best_fit = fit;
            owner = &table->libraries[i];
        }
    }
    return owner;
}

int rocload_is_own(const rocload_table *table, const rocload_library *library)
{
    return library && !(library->flags & ROCLOAD_IS_REUSABLE) &&
           !(rocload_entry_of(table, library)->flags & ROCLOAD_IS_DERIVED);
}

static int has_owner(const void *table, const char *name)
{
    return rocload_format_of_name(name) && rocload_owner_of((const rocload_table *)table, name);
}

const rocload_list *rocload_names_in(rocload_folder *folder)
{
    rocload_layout *layout = folder->layout;
    rocload_work *work = layout->request->work;
    int is_root = strcmp(folder->path, layout->root->path) == 0;

    if (!folder->names) {
        folder->names = ROCLOAD_NEW(work, rocload_list, 1);
        *folder->names = rocload_list_names(work, folder->path, has_owner, layout->request->table,
                                            is_root ? &layout->unlisted : &layout->problem);
    }
    return folder->names;
}

const rocload_folder *rocload_find_folder_with(const rocload_list *folders,
                                               const rocload_library *library,
                                               const rocload_package *package)
{
    ROCLOAD_FOR_EACH (rocload_folder *, folder, *folders) {
        const rocload_table *table = folder->layout->request->table;
        const rocload_list *names = rocload_names_in(folder);

        ROCLOAD_FOR_EACH (const char *, name, *names) {
            const rocload_library *owner = rocload_owner_of(table, name);

            if (library ? owner == library
                        : rocload_is_own(table, owner) && (!package || owner->package == package))
                return folder;
        }
    }
    return NULL;
}

/* Folders */

rocload_folder *rocload_new_folder(const rocload_folder *beside, const char *path,
                                   const char **problem)
{
    rocload_work *work = beside->layout->request->work;
    uintptr_t identity;
    rocload_folder *folder;

    if (rocload_stat(work, path, &identity, problem) != ROCLOAD_OS_FOLDER)
        return NULL;
    folder = ROCLOAD_NEW(work, rocload_folder, 1);
    *folder = *beside;
    folder->path = path;
    folder->identity = identity;
    folder->names = NULL;
    return folder;
}

rocload_folder *rocload_same_folder_in(const rocload_list *folders, const rocload_folder *folder)
{
    ROCLOAD_FOR_EACH (rocload_folder *, other, *folders)
        if (folder->identity ? other->identity == folder->identity
                             : rocload_same_name(ROCLOAD_HOST_FORMAT, other->path, folder->path))
            return other;
    return NULL;
}

/* Returns it, unless it is absent or is a second name of one of the others, as lib64 often is. */
static rocload_folder *add_folder(rocload_list *folders, const rocload_folder *beside,
                                  const char *parent, const char *inside)
{
    rocload_layout *layout = beside->layout;
    rocload_folder *folder = rocload_new_folder(
        beside, rocload_join(layout->request->work, parent, inside), &layout->problem);

    if (!folder || rocload_same_folder_in(folders, folder))
        return NULL;
    rocload_append(layout->request->work, folders, folder);
    return folder;
}

static void add_library_folders(rocload_list *folders, const rocload_folder *package)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(library_folders); i++) {
        const rocload_folder *folder =
            add_folder(folders, package, package->package_folder, library_folders[i]);

        if (folder && strcmp(rocload_path_name(folder->path), "lib") == 0)
            for (size_t j = 0; j < ROCLOAD_COUNT(private_folders); j++)
                add_folder(folders, folder, folder->path, private_folders[j]);
    }
}

static int is_library_name(const void *unused, const char *name)
{
    (void)unused;
    return rocload_format_of_name(name) == ROCLOAD_HOST_FORMAT;
}

/* Of several folders, only those with a library count: pip leaves emptied ones behind. */
static rocload_status holds_libraries(rocload_choice *choice, const char *path, const char **unused)
{
    rocload_layout *layout = (rocload_layout *)choice->context;
    rocload_work *work = layout->request->work;
    rocload_folder package = {NULL, 0, path, NULL, layout, NULL};
    rocload_list folders = {NULL, 0, 0};
    const char *distrust;

    (void)unused;
    if (choice->match_count == 1)
        return ROCLOAD_OK;
    distrust = rocload_distrust(work, layout->root->trust, layout->root->path, path);
    if (distrust)
        layout->problem = distrust;
    else
        add_library_folders(&folders, &package);
    ROCLOAD_FOR_EACH (rocload_folder *, folder, folders) {
        if (rocload_list_names(work, folder->path, is_library_name, NULL, &layout->problem).count) {
            add_library_folders(&layout->unchosen, &package);
            return ROCLOAD_OK;
        }
    }
    return ROCLOAD_MISSING_PACKAGE;
}

/* A root may be site-packages, which is too large to be listed for each kind of wheel. */
static int may_have_folder(const rocload_layout *layout, const char *directory)
{
    ROCLOAD_FOR_EACH (const char *, wheel, layout->wheels)
        if (rocload_match(directory, wheel, ROCLOAD_OS_WINDOWS))
            return 1;
    return !rocload_is_wheel(directory) || strchr(directory, '/') || layout->unlisted;
}

static void add_package(rocload_layout *layout, const char *directory)
{
    const rocload_request *request = layout->request;
    rocload_choice choice = {holds_libraries, layout, request->options.family, 0, 0, 0, 0, 0};
    rocload_folder package = {NULL, 0, NULL, directory, layout, NULL};
    size_t unchosen = layout->unchosen.count;
    rocload_status status;

    if (!may_have_folder(layout, directory))
        return;
    status = rocload_choose_folder(request->work, &choice, layout->root->path, directory);
    layout->family_fits |= choice.family_fits;
    package.package_folder = choice.folder;
    if (status == ROCLOAD_AMBIGUOUS_FAMILY)
        layout->ambiguity = choice.problem;
    else
        layout->unchosen.count = unchosen;
    if (status == ROCLOAD_UNREADABLE)
        layout->unlisted = choice.problem;
    if (status == ROCLOAD_OK && add_folder(&layout->packages, &package, choice.folder, ""))
        add_library_folders(&layout->folders, &package);
}

static int is_among(const char *const *texts, const char *text)
{
    while (*texts && strcmp(*texts, text) != 0)
        texts++;
    return *texts != NULL;
}

const char *rocload_prefix_of(rocload_work *work, const char *folder)
{
    char *prefix = rocload_strdup(work, folder);

    if (rocload_match("*-linux-*", rocload_path_name(prefix), 0))
        rocload_path_up(prefix);
    return rocload_is_library_folder(rocload_path_name(prefix)) ? rocload_path_up(prefix) : folder;
}

static rocload_folder *add_loader_folder(rocload_layout *layout, rocload_list *folders,
                                         const char *path)
{
    rocload_folder model = {NULL, 0, NULL, NULL, layout, NULL};

    model.package_folder = rocload_prefix_of(layout->request->work, path);
    return add_folder(folders, &model, path, "");
}

rocload_layout *rocload_new_layout(const rocload_request *request, const rocload_root *root)
{
    const char *const *directories = ((const rocload_portable_table *)request->table)->directories;
    rocload_layout *layout = ROCLOAD_NEW(request->work, rocload_layout, 1);

    layout->request = request;
    layout->root = root;
    ROCLOAD_FOR_EACH (const char *, folder, root->folders)
        add_loader_folder(layout, &layout->folders, folder);
    if (root->folders.count > 0 || !*root->name)
        return layout;
    layout->wheels = rocload_list_names(request->work, root->path, rocload_fits_pattern,
                                        ROCLOAD_ANY_WHEEL, &layout->unlisted);
    for (const char *const *each = directories; *each; each++)
        if (strcmp(*each, ".") != 0)
            add_package(layout, *each);
    for (const char *const *each = wheel_folders; *each; each++)
        if (!is_among(directories, *each))
            add_package(layout, *each);
    if (!layout->ambiguity)
        add_package(layout, ROCLOAD_DEVEL_WHEEL);
    add_package(layout, ".");
    return layout;
}

/* The root "@system". The loader's folders may hold several releases, so each that has a part of
 * ROCm is a root of its own, together with those that have only other parts. */

/* On Windows only System32 counts: a preload never searches the others. */
rocload_list rocload_list_os_folders(rocload_layout *layout)
{
    rocload_list folders = {NULL, 0, 0};
    char path[ROCLOAD_PATH_MAX];

    for (unsigned i = 0; (i == 0 || !ROCLOAD_OS_WINDOWS) && rocload_host_system_folder(i, path);
         i++)
        add_loader_folder(layout, &folders, rocload_strdup(layout->request->work, path));
    return folders;
}

/* One that depends on the working directory is left out. */
static void add_real_folder(rocload_layout *search, const char *path)
{
    char real[ROCLOAD_PATH_MAX];

    rocload_spend(search->request->work, 500);
    if (rocload_path_is_absolute(path) && rocload_os_resolve(path, real) > 0)
        add_loader_folder(search, &search->folders, rocload_strdup(search->request->work, real));
}

static void add_variable_folders(rocload_layout *search)
{
    char first[1];
    size_t size = rocload_os_variable("LD_LIBRARY_PATH", first, sizeof first) + 1;
    char *list = ROCLOAD_NEW(search->request->work, char, size + 1);

    rocload_os_variable("LD_LIBRARY_PATH", list, size);
    for (char *end = list + size - 1; list < end; list += strlen(list) + 1) {
        list[strcspn(list, ":;")] = '\0';
        add_real_folder(search, list);
    }
}

/* The cache goes by name, but was made with the default folders last. */
static void add_cache_folders(rocload_layout *search, const rocload_list *defaults)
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
            !entry.hwcap && rocload_is_own(table, rocload_owner_of(table, entry.name))
                ? add_loader_folder(search, &seen,
                                    rocload_path_up(rocload_strdup(work, entry.path)))
                : NULL;

        if (folder)
            add_real_folder(search, folder->path);
    }
}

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

rocload_list rocload_list_system_roots(rocload_request *request, const char *folder)
{
    rocload_work *work = request->work;
    rocload_root *none = ROCLOAD_NEW(work, rocload_root, 1);
    rocload_list roots = {NULL, 0, 0};
    rocload_layout *search;
    rocload_list defaults;

    none->name = none->path = "";
    search = rocload_new_layout(request, none);
    defaults = rocload_list_os_folders(search);
    add_real_folder(search, folder ? folder : "");
    if (!ROCLOAD_OS_WINDOWS) {
        add_variable_folders(search);
        add_cache_folders(search, &defaults);
    }
    ROCLOAD_FOR_EACH (rocload_folder *, each, defaults)
        add_real_folder(search, each->path);
    ROCLOAD_FOR_EACH (rocload_folder *, own, search->folders) {
        rocload_root *root = ROCLOAD_NEW(work, rocload_root, 1);
        unsigned char *holds = ROCLOAD_NEW(work, unsigned char, request->table->count);

        root->path = own->path;
        root->name = rocload_asprintf(work, ROCLOAD_SYSTEM_ROOT ":%s", root->path);
        if (!folder || strcmp(folder, root->path) == 0)
            join_root(root, holds, own);
        for (size_t j = 0; root->folders.count > 0 && j < search->folders.count; j++)
            join_root(root, holds, rocload_folder_at(&search->folders, j));
        if (root->folders.count > 0)
            rocload_append(work, &roots, root);
    }
    none->path = NULL;
    none->problem = "not in the system's library folders";
    if (roots.count == 0)
        rocload_append(work, &roots, none);
    return roots;
}
