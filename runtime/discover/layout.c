/* The folders under a root that may hold libraries, and which entries they hold. */
#include "discovery.h"
#include "folders.h"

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

int rocload_has_owner(const void *table, const char *name)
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
        *folder->names =
            rocload_list_names(work, folder->path, rocload_has_owner, layout->request->table,
                               is_root ? &layout->unlisted : &layout->problem);
    }
    return folder->names;
}

int rocload_folder_has(rocload_folder *folder, const rocload_library *library,
                       const rocload_package *package)
{
    const rocload_table *table = folder->layout->request->table;
    const rocload_list *names = rocload_names_in(folder);

    ROCLOAD_FOR_EACH (const char *, name, *names) {
        const rocload_library *owner = rocload_owner_of(table, name);

        if (library ? owner == library
                    : rocload_is_own(table, owner) && (!package || owner->package == package))
            return 1;
    }
    return 0;
}

const rocload_folder *rocload_find_folder_with(const rocload_list *folders,
                                               const rocload_library *library,
                                               const rocload_package *package)
{
    ROCLOAD_FOR_EACH (rocload_folder *, folder, *folders)
        if (rocload_folder_has(folder, library, package))
            return folder;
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

/* `folder` may be NULL. */
static void add_private_folders(rocload_list *folders, const rocload_folder *folder)
{
    if (folder && strcmp(rocload_path_name(folder->path), "lib") == 0)
        for (size_t i = 0; i < ROCLOAD_COUNT(private_folders); i++)
            add_folder(folders, folder, folder->path, private_folders[i]);
}

static void add_library_folders(rocload_list *folders, const rocload_folder *package)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(library_folders); i++)
        add_private_folders(
            folders, add_folder(folders, package, package->package_folder, library_folders[i]));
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
    status = rocload_choose_folder(request->work, &choice, layout->top, directory);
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

rocload_folder *rocload_add_folder(rocload_layout *layout, rocload_list *folders, const char *path)
{
    rocload_folder model = {NULL, 0, NULL, NULL, layout, NULL};

    model.package_folder = rocload_prefix_of(layout->request->work, path);
    return add_folder(folders, &model, path, "");
}

static void add_packages(rocload_layout *layout, const char *top, const char *const *directories)
{
    layout->top = top;
    layout->wheels = rocload_list_names(layout->request->work, top, rocload_fits_pattern,
                                        ROCLOAD_ANY_WHEEL, &layout->unlisted);
    for (const char *const *each = directories; *each; each++)
        if (strcmp(*each, ".") != 0)
            add_package(layout, *each);
    for (const char *const *each = wheel_folders; *each; each++)
        if (!is_among(directories, *each))
            add_package(layout, *each);
    if (!layout->ambiguity)
        add_package(layout, ROCLOAD_DEVEL_WHEEL);
}

/* One of the loader's folders brings its private ones along, and a wheel's the other wheels. */
static void add_loaders_folders(rocload_layout *layout)
{
    const rocload_root *root = layout->root;
    rocload_work *work = layout->request->work;
    char *package = rocload_strdup(work, rocload_prefix_of(work, root->path));

    add_private_folders(&layout->folders, rocload_add_folder(layout, &layout->folders, root->path));
    if (rocload_is_wheel(rocload_path_name(package)))
        add_packages(layout, rocload_path_up(package), wheel_folders);
    layout->own_count = layout->folders.count;
    ROCLOAD_FOR_EACH (const char *, folder, root->folders)
        rocload_add_folder(layout, &layout->folders, folder);
}

rocload_layout *rocload_empty_layout(const rocload_request *request, const rocload_root *root)
{
    rocload_layout *layout = ROCLOAD_NEW(request->work, rocload_layout, 1);

    layout->request = request;
    layout->root = root;
    layout->outside = layout;
    return layout;
}

rocload_layout *rocload_new_layout(const rocload_request *request, const rocload_root *root)
{
    rocload_layout *layout = rocload_empty_layout(request, root);

    layout->outside = rocload_empty_layout(request, root);
    if (rocload_is_system_root(root)) {
        add_loaders_folders(layout);
    } else if (*root->name) {
        add_packages(layout, root->path,
                     ((const rocload_portable_table *)request->table)->directories);
        add_package(layout, ".");
    }
    return layout;
}
