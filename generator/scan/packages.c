#include "packages.h"

#include "files.h"
#include "folder.h"
#include "match.h"

#include <string.h>

struct finder {
    struct tree *tree;
    struct manifest *manifest;
    const struct scan_options *options;
    struct map walked;       /* a path to its folder */
    struct map claimed;      /* the paths that belong to some package, or to another GPU family */
    library_vector *members; /* of each package that the manifest came with */
    size_t known_count;
    struct package *package; /* the one being looked for */
    bool any_library;        /* a folder need not hold one of its entries */
    bool has_wheels;
};

static struct folder *walk_once(struct finder *finder, const char *path)
{
    struct folder *folder = map_get(&finder->walked, path);

    if (!folder) {
        folder = read_folder_tree(finder->tree, path,
                                  strcmp(path, finder->tree->root) ? NULL : &finder->claimed);
        *map_at(&finder->walked, path) = folder;
    }
    return folder;
}

static library_vector members_of(const struct finder *finder, const struct package *package)
{
    return package->index < finder->known_count ? finder->members[package->index]
                                                : (library_vector){0};
}

static bool holds_member(const struct finder *finder, struct folder *folder)
{
    library_vector members = members_of(finder, finder->package);

    for (size_t i = 0; i < members.count; i++)
        FOR_PLATFORMS (platform, ALL_PLATFORMS)
            if (folder_may_hold(finder->tree, folder, members.items[i], platform))
                return true;
    return finder->any_library && folder->libraries.count > 0;
}

static rocload_status holds_package(void *context, const char *native_path)
{
    struct finder *finder = context;
    const char *path = portable_path(native_path);

    if (rocload_os_probe(path) != ROCLOAD_OS_FOLDER ||
        !holds_member(finder, walk_once(finder, path)))
        return ROCLOAD_MISSING_PACKAGE;
    *map_at(&finder->claimed, path) = finder;
    return ROCLOAD_OK;
}

/* Whether the scan may have been asked for something in this package. */
static bool may_be_wanted(const struct finder *finder, const struct package *package)
{
    for (size_t i = 0; i < finder->manifest->libraries.count; i++)
        if (!finder->manifest->libraries.items[i]->package)
            return true;
    return finder->options->everything || finder->options->consumers.count ||
           members_of(finder, package).count;
}

/* Returns whether the search for this package is over. */
static bool try_directory(struct finder *finder, struct package *package, const char *directory)
{
    rocload_choice choice = {
        .holds = holds_package, .context = finder, .family = finder->options->family};
    rocload_status status;
    struct folder *folder;

    finder->package = package;
    status = rocload_choose_folder(&choice, finder->tree->root, directory);
    if (status == ROCLOAD_AMBIGUOUS_FAMILY)
        report(may_be_wanted(finder, package) ? SEVERITY_ERROR : SEVERITY_WARNING, NOWHERE,
               "package \"%s\" is in several folders (%s); choose with --family "
               "or " ROCLOAD_FAMILY_VARIABLE,
               package->name, choice.rivals);
    if (status == ROCLOAD_PATH_TOO_LONG)
        error_at(NOWHERE, "the path to package \"%s\" is too long", package->name);
    if (status != ROCLOAD_OK)
        return status != ROCLOAD_MISSING_PACKAGE;
    folder = walk_once(finder, portable_path(choice.folder));
    *map_at(&finder->tree->by_package, package->name) = folder;
    if (!folder->package) {
        folder->package = package;
        PUSH(finder->tree->folders, folder);
    }
    return true;
}

static bool is_found(const struct finder *finder, const char *package)
{
    return map_get(&finder->tree->by_package, package) != NULL;
}

/* Beside wheels, the root is site-packages, where other projects keep copies of their own; so only
 * a package with no other folder is looked for there. */
static bool may_be_root(const struct finder *finder, const struct package *package)
{
    string_vector directories = package_directories(package);

    for (size_t i = 0; i < directories.count; i++)
        if (strcmp(directories.items[i], ".") == 0)
            return !finder->has_wheels || directories.count == 1;
    return false;
}

/* It walks nothing, since the root's walk must wait until the other packages have their folders. */
static bool is_in_root(const struct finder *finder, const struct library *library,
                       enum platform platform)
{
    const char *directory = library->directory.on[platform];
    const char *folder =
        join_path(finder->tree->root, directory ? directory : platform_words[platform].directory);

    return library_has_file(library, platform) &&
           rocload_os_probe(join_path(folder, library->file[platform])) == ROCLOAD_OS_FILE;
}

static bool try_directories(struct finder *finder, struct package *package, bool only_wheels)
{
    string_vector directories = package_directories(package);

    for (size_t i = 0; i < directories.count; i++)
        if (strcmp(directories.items[i], ".") != 0 &&
            (!only_wheels || is_wheel(directories.items[i])) &&
            try_directory(finder, package, directories.items[i]))
            return true;
    return false;
}

/* A folder with none of the package's entries is the last choice: they may all have moved, or be
 * only names so far. Then a wheel wins, since a folder named "core" may be anybody's. */
static void find_own_folder(struct finder *finder, struct package *package)
{
    library_vector members = members_of(finder, package);

    finder->any_library = false;
    if (try_directories(finder, package, false))
        return;
    for (size_t i = 0; i < members.count && may_be_root(finder, package); i++)
        FOR_PLATFORMS (platform, ALL_PLATFORMS)
            if (is_in_root(finder, members.items[i], platform))
                return;
    finder->any_library = true;
    if (!try_directories(finder, package, true))
        try_directories(finder, package, false);
}

/* The devel package comes last, since it links to the others' files. */
static void find_wheels(struct finder *finder, string_vector names)
{
    for (int devel = 0; devel < 2; devel++) {
        for (size_t i = 0; i < names.count; i++) {
            const char *name = names.items[i];

            if (!is_wheel(name))
                continue;
            name += strlen(WHEEL_PREFIX);
            name = arena_copy(name, strcspn(name, "_-."));
            if (*name && (strcmp(name, "devel") == 0) == devel &&
                !map_get(&finder->manifest->packages_by_name, name) &&
                !map_get(&finder->claimed, join_path(finder->tree->root, names.items[i])))
                find_own_folder(finder, manifest_package(finder->manifest, name));
        }
    }
}

static bool find_in_root(struct finder *finder, bool any_library)
{
    bool any = false;

    finder->any_library = any_library;
    for (size_t i = 0; i < finder->known_count && !(any && any_library); i++) {
        struct package *package = finder->manifest->packages.items[i];

        if (!is_found(finder, package->name) && may_be_root(finder, package))
            any |= try_directory(finder, package, ".");
    }
    return any;
}

static bool is_flat(struct tree *tree)
{
    static const char *const usual[] = {".", "lib", "lib64", "bin"};

    for (size_t i = 0; i < ROCLOAD_COUNT(usual); i++)
        if (has_library_name(tree, usual[i]))
            return true;
    return false;
}

static void find_other_packages(struct finder *finder, string_vector names)
{
    struct manifest *manifest = finder->manifest;
    const char *root = finder->tree->root;

    finder->any_library = true;
    if (is_flat(finder->tree) && !map_get(&manifest->packages_by_name, "core") &&
        try_directory(finder, manifest_package(manifest, "core"), ".")) {
        /* By default, the next scan would take a folder named "core" before the root. */
        if (manifest->packages.count == 1 &&
            rocload_os_probe(join_path(root, "core")) == ROCLOAD_OS_FOLDER) {
            manifest->packages.items[0]->declared = true;
            PUSH(manifest->packages.items[0]->directories, ".");
        }
        return;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *path = join_path(root, names.items[i]);

        if (!map_get(&finder->claimed, path) &&
            !map_get(&manifest->packages_by_name, names.items[i]) &&
            strlen(names.items[i]) <= MAX_PACKAGE_NAME)
            try_directory(finder, manifest_package(manifest, names.items[i]), names.items[i]);
    }
}

void find_packages(struct tree *tree, struct manifest *manifest, const struct scan_options *options)
{
    struct finder finder = {.tree = tree,
                            .manifest = manifest,
                            .options = options,
                            .members = NEW_ARRAY(library_vector, manifest->packages.count),
                            .known_count = manifest->packages.count};
    string_vector names = list_folders(tree);

    for (size_t i = 0; i < names.count; i++)
        finder.has_wheels |= is_wheel(names.items[i]);
    for (size_t i = 0; i < manifest->libraries.count; i++)
        if (manifest->libraries.items[i]->package)
            PUSH(finder.members[manifest->libraries.items[i]->package->index],
                 manifest->libraries.items[i]);
    for (size_t i = 0; i < finder.known_count; i++)
        find_own_folder(&finder, manifest->packages.items[i]);
    find_wheels(&finder, names);
    if (find_in_root(&finder, false) || finder.has_wheels)
        return;
    /* A flat install is "core", unless the manifest has a package that could be the root. */
    if (!is_flat(tree) || !find_in_root(&finder, true))
        find_other_packages(&finder, names);
}
