/* Finding the package folders under the roots. */
#include "stages.h"

#include "contents.h"
#include "files.h"
#include "keys.h"
#include "overlay.h"
#include "plan.h"
#include "system.h"
#include "writer.h"

#include <string.h>

/* One of the manifest's packages, or one that a folder's name suggests. */
struct candidate {
    const char *name;
    string_vector directories;
    library_vector members;
};

struct finder {
    struct tree *tree;
    const struct manifest *manifest;
    const struct scan_options *options;
    struct map walked;       /* a path to its folder */
    struct map taken;        /* the paths that belong to some package, GPU family or release */
    struct map names;        /* of the packages so far */
    struct candidate *known; /* the manifest's */
    const struct candidate *package; /* the one being looked for */
    bool any_library;                /* a folder need not hold one of its entries */
    bool has_wheels;
};

/* Returns NULL if there is a package of this name already. */
static const struct candidate *suggest_package(struct finder *finder, const char *name)
{
    struct candidate *package = NEW(struct candidate);

    package->name = name;
    package->directories = package_directories(&(struct package){.name = name});
    return map_add(&finder->names, name) ? package : NULL;
}

static struct folder *walk_once(struct finder *finder, const char *path)
{
    struct folder *folder = map_get(&finder->walked, path);

    if (!folder) {
        folder = read_folder_tree(finder->tree, path,
                                  strcmp(path, finder->tree->root) ? NULL : &finder->taken);
        *map_at(&finder->walked, path) = folder;
    }
    return folder;
}

static bool holds_member(const struct finder *finder, struct folder *folder)
{
    FOR_EACH (const struct library *, member, finder->package->members)
        FOR_PLATFORMS (platform, ALL_PLATFORMS)
            if (folder_may_hold(folder, member, platform))
                return true;
    return false;
}

/* It looks only where the runtime would, since the root's walk must wait until the other packages
 * have their folders. */
static bool root_holds_member(const struct finder *finder)
{
    string_vector directories = {0};

    FOR_EACH (const struct library *, member, finder->package->members) {
        FOR_PLATFORMS (platform, ALL_PLATFORMS) {
            const char *own = member->directory.on[platform];
            const char *usual = platform_words[platform].directory;
            const char *directory;

            for (size_t j = 0; (directory = rocload_directory_at(own, usual, j)) != NULL; j++)
                PUSH(directories, directory);
        }
    }
    return holds_member(finder, read_directories(finder->tree, directories));
}

/* Where "." is among the package's directories, or else their count. */
static size_t position_of_root(const struct candidate *package)
{
    size_t i = 0;

    while (i < package->directories.count && strcmp(package->directories.items[i], ".") != 0)
        i++;
    return i;
}

/* Beside wheels, the root is site-packages, where other projects keep copies of their own; so it
 * does not count as the last resort of a package that has other folders. */
static bool may_be_root(const struct finder *finder, const struct candidate *package)
{
    size_t position = position_of_root(package);
    size_t count = package->directories.count;

    return position < count && (!finder->has_wheels || position == 0 || position + 1 < count);
}

/* A scan of all must come to a damaged one too. */
static bool has_library(const struct finder *finder, const struct folder *folder)
{
    return folder->libraries.count > 0 ||
           (folder->by_stem.count > 0 && takes_other_libraries(finder->manifest, finder->options));
}

static rocload_status holds_package(rocload_choice *choice, const char *native_path,
                                    const char **problem)
{
    struct finder *finder = choice->context;
    const char *path = portable_path(native_path);
    struct folder *folder;

    (void)problem; /* a walk warns of what it cannot read */
    if (rocload_os_probe(path) != ROCLOAD_OS_FOLDER)
        return ROCLOAD_MISSING_PACKAGE;
    folder = walk_once(finder, path);
    if (!holds_member(finder, folder) &&
        (!finder->any_library || !has_library(finder, folder) ||
         (may_be_root(finder, finder->package) && root_holds_member(finder)))) {
        finder->tree->has_rejected_folder |=
            folder->libraries.count && finder->package->members.count;
        return ROCLOAD_MISSING_PACKAGE;
    }
    map_add(&finder->taken, path);
    return ROCLOAD_OK;
}

/* Whether the scan may have been asked for something in this package. */
static bool may_be_wanted(const struct finder *finder, const struct candidate *package)
{
    FOR_EACH (const struct library *, library, finder->manifest->libraries)
        if (!library->package)
            return true;
    return finder->options->has_no_manifest ||
           takes_other_libraries(finder->manifest, finder->options) ||
           finder->options->consumers.count || package->members.count;
}

struct folder_choice {
    rocload_work work;
    rocload_choice choice;
    const char *root, *directory;
    rocload_status status;
};

static void choose_folder(void *context)
{
    struct folder_choice *job = context;
    rocload_choice *choice = &job->choice;

    job->status = rocload_choose_folder(&job->work, choice, job->root, job->directory);
    choice->folder = choice->folder ? arena_string(choice->folder) : NULL;
    choice->candidates = arena_string(choice->candidates);
}

/* Returns whether the search for this package is over. */
static bool try_directory(struct finder *finder, const struct candidate *package,
                          const char *directory)
{
    struct folder_choice job = {
        .choice = {.holds = holds_package, .context = finder, .family = finder->options->family},
        .root = finder->tree->root,
        .directory = directory,
        .status = ROCLOAD_LOAD_FAILED /* if the work stops */};
    const char *problem;
    struct folder *folder;

    finder->package = package;
    problem = run_with_work(&job.work, choose_folder, &job);
    if (job.status == ROCLOAD_AMBIGUOUS_FAMILY)
        report(may_be_wanted(finder, package) ? SEVERITY_ERROR : SEVERITY_WARNING, NOWHERE,
               "package \"%s\" is in several folders (%s); choose with --family "
               "or " ROCLOAD_FAMILY_VARIABLE,
               package->name, job.choice.candidates);
    if (problem)
        error_at(NOWHERE, "package \"%s\": %s", package->name, problem);
    if (job.status != ROCLOAD_OK) /* what cannot be read has been warned of */
        return job.status != ROCLOAD_MISSING_PACKAGE && job.status != ROCLOAD_UNREADABLE;
    folder = walk_once(finder, portable_path(job.choice.folder));
    *map_at(&finder->tree->by_package, package->name) = folder;
    if (!folder->package) {
        folder->package = package->name;
        warn_of_other_family(overlay_source(folder->path), finder->options->family);
        PUSH(finder->tree->folders, folder);
    }
    return true;
}

/* In the package's own order. If the root comes first and will do, it is left to find_in_root(). */
static bool try_directories(struct finder *finder, const struct candidate *package,
                            bool only_wheels)
{
    string_vector directories = package->directories;

    finder->package = package;
    for (size_t i = 0; i < directories.count; i++) {
        if (strcmp(directories.items[i], ".") == 0) {
            if (finder->any_library || i + 1 == directories.count)
                continue;
            if (root_holds_member(finder))
                return true;
            finder->tree->has_rejected_folder = true;
        } else if ((!only_wheels || rocload_is_wheel(directories.items[i])) &&
                   try_directory(finder, package, directories.items[i])) {
            return true;
        }
    }
    return false;
}

/* A folder with none of the package's entries is the last choice: they may all have moved, or be
 * only names so far. Then a wheel wins, since a folder named "core" may be anybody's. */
static void find_own_folder(struct finder *finder, const struct candidate *package)
{
    finder->any_library = false;
    if (try_directories(finder, package, false))
        return;
    finder->any_library = true;
    if (!try_directories(finder, package, true))
        try_directories(finder, package, false);
}

/* The name of a package whose default `directories` find this wheel, or "". */
static const char *package_of_wheel(const char *name)
{
    if (rocload_match(ROCLOAD_PROFILER_WHEEL, name, 0))
        return PROFILER_PACKAGE;
    /* Its own name is a default directory. */
    if (!rocload_match(ROCLOAD_SDK_WHEEL_START "*", name, 0))
        return strlen(name) <= MAX_PACKAGE_NAME ? name : "";
    name += strlen(ROCLOAD_SDK_WHEEL_START);
    return arena_copy(name, strcspn(name, "_-."));
}

/* The devel package comes last, since it links to the others' files. */
static void find_wheels(struct finder *finder, string_vector names)
{
    for (int devel = 0; devel < 2; devel++) {
        FOR_EACH (const char *, name, names) {
            const struct candidate *package;

            if (!rocload_is_wheel(name) ||
                map_get(&finder->taken, join_path(finder->tree->root, name)))
                continue;
            name = package_of_wheel(name);
            if (*name && (strcmp(name, DEVEL_PACKAGE) == 0) == devel &&
                (package = suggest_package(finder, name)) != NULL)
                find_own_folder(finder, package);
        }
    }
}

/* The root's walk takes in the folders that a package lists after the root, and lost to it. */
static void mark_fallback_files(const struct candidate *package, const struct folder *root)
{
    for (size_t i = position_of_root(package) + 1; i < package->directories.count; i++) {
        const char *below = format_string("%s/*", package->directories.items[i]);

        FOR_EACH (struct file *, file, root->files)
            file->is_fallback |= rocload_match(package->directories.items[i], file->directory, 0) ||
                                 rocload_match(below, file->directory, 0);
    }
}

static bool find_in_root(struct finder *finder, bool any_library)
{
    bool any = false;

    finder->any_library = any_library;
    for (size_t i = 0; i < finder->manifest->packages.count && !(any && any_library); i++) {
        const struct candidate *package = &finder->known[i];

        if (map_get(&finder->tree->by_package, package->name) || !may_be_root(finder, package) ||
            !try_directory(finder, package, "."))
            continue;
        mark_fallback_files(package, walk_once(finder, finder->tree->root));
        any = true;
    }
    return any;
}

static void find_other_packages(struct finder *finder, string_vector names)
{
    struct tree *tree = finder->tree;
    const struct candidate *package = is_flat(tree) ? suggest_package(finder, "core") : NULL;

    finder->any_library = true;
    if (package && try_directory(finder, package, ".")) {
        tree->is_core_the_root =
            rocload_os_probe(join_path(tree->root, "core")) == ROCLOAD_OS_FOLDER;
        return;
    }
    FOR_EACH (const char *, name, names)
        if (!map_get(&finder->taken, join_path(tree->root, name)) &&
            strlen(name) <= MAX_PACKAGE_NAME && (package = suggest_package(finder, name)) != NULL)
            try_directory(finder, package, name);
}

/* Whether a person has listed the root for a package that is in another folder. What else the root
 * holds is then no match for that package's files. */
static bool has_passed_over_root(const struct finder *finder)
{
    for (size_t i = 0; i < finder->manifest->packages.count; i++)
        if (position_of_root(&finder->known[i]) <
                finder->manifest->packages.items[i]->directories.count &&
            map_get(&finder->tree->by_package, finder->known[i].name))
            return true;
    return false;
}

/* An entry with no package yet may end up in any. That matters to one that lists the root before
 * other folders, since the runtime would then take the root. */
static void add_member(struct finder *finder, struct library *library)
{
    if (library->package)
        PUSH(finder->known[library->package->index].members, library);
    for (size_t i = 0; !library->package && i < finder->manifest->packages.count; i++)
        if (position_of_root(&finder->known[i]) + 1 < finder->known[i].directories.count)
            PUSH(finder->known[i].members, library);
}

/* Fills in the tree's folders. Those of the manifest's packages are chosen as the runtime chooses
 * them; other packages are made up for wheel folders, or else for a flat install or top-level
 * folders. Reports a GPU family that is not chosen. */
static void list_packages(struct tree *tree, const struct manifest *manifest,
                          const struct scan_options *options)
{
    struct finder finder = {tree, manifest, options,
                            .known = NEW_ARRAY(struct candidate, manifest->packages.count)};
    string_vector names = list_folders(tree, tree->root);
    string_vector releases = names.count > 1
                                 ? find_paths(rocload_list_other_releases, tree->root, "")
                                 : (string_vector){0};
    size_t known_folders;

    FOR_EACH (const char *, path, releases)
        map_add(&finder.taken, path);
    FOR_EACH (const char *, name, names)
        finder.has_wheels |= rocload_is_wheel(name);
    FOR_EACH (const struct package *, package, manifest->packages) {
        finder.known[package->index].name = package->name;
        finder.known[package->index].directories = package_directories(package);
        map_add(&finder.names, package->name);
    }
    FOR_EACH (struct library *, library, manifest->libraries)
        add_member(&finder, library);
    for (size_t i = 0; i < manifest->packages.count; i++)
        find_own_folder(&finder, &finder.known[i]);
    find_wheels(&finder, names);
    if (find_in_root(&finder, false) || finder.has_wheels)
        return;
    /* A flat install is "core", unless the manifest has a package that could be the root. */
    if (is_flat(tree) && find_in_root(&finder, true))
        return;
    known_folders = tree->folders.count;
    find_other_packages(&finder, names);
    if (!has_passed_over_root(&finder))
        return;
    for (size_t i = known_folders; i < tree->folders.count; i++)
        FOR_EACH (struct file *, file, tree->folders.items[i]->files)
            file->is_fallback = true;
}

/* From the roots that a scan is given to one tree */

/* ROCm's packager stages each wheel as DEST/DISTRIBUTION/platform/_rocm_NAME. */
#define STAGED_PARENT "platform"
enum { STAGED_DEPTH = 3 };

/* Adds the folders that hold wheels, from `path` down. Each is named from `label`. */
static void find_parents_of_wheels(struct tree *tree, const char *path, const char *label,
                                   int depth, string_vector *parents)
{
    string_vector names = list_folders(tree, path);

    FOR_EACH (const char *, name, names) {
        if (rocload_is_wheel(name)) {
            PUSH(*parents, label);
            return;
        }
    }
    for (size_t i = 0; depth > 0 && i < names.count; i++)
        find_parents_of_wheels(tree, join_path(path, names.items[i]),
                               join_path(label, names.items[i]), depth - 1, parents);
}

/* Whether the manifest says that wheels lie below the root, as in a program's own bundle. */
static bool has_nested_wheels(const struct manifest *manifest)
{
    FOR_EACH (struct package *, package, manifest->packages)
        FOR_EACH (const char *, directory, package->directories)
            if (strstr(directory, "/" ROCLOAD_WHEEL_START))
                return true;
    FOR_EACH (struct library *, library, manifest->libraries)
        FOR_PLATFORMS (platform, ALL_PLATFORMS)
            if (library->directory.on[platform] &&
                strstr(library->directory.on[platform], ROCLOAD_WHEEL_START))
                return true;
    return false;
}

static bool has_folder_of_package(const struct tree *tree, const struct manifest *manifest)
{
    FOR_EACH (struct package *, package, manifest->packages)
        if (rocload_os_probe(join_path(tree->root, package->name)) == ROCLOAD_OS_FOLDER)
            return true;
    return false;
}

/* The folders to pass in place of one root; none if it will do. A table has the paths from the root
 * down, so those must be the installed ones. Wheels in one folder below a single root, as in a
 * virtual environment, may well be. */
static string_vector better_roots(struct tree *tree, const struct manifest *manifest,
                                  const char *root, bool is_alone)
{
    string_vector parents = {0};
    string_vector staged = {0};

    tree->root = real_path(root);
    if (!is_alone && rocload_is_wheel(rocload_path_name(tree->root)))
        PUSH(parents, folder_of(tree->root));
    else if (!is_flat(tree) && !has_folder_of_package(tree, manifest))
        find_parents_of_wheels(tree, tree->root, root, STAGED_DEPTH, &parents);
    if (parents.count == 0 || strcmp(parents.items[0], root) == 0)
        return (string_vector){0};
    /* Building a wheel leaves a second copy of the staged one, in build/lib. */
    FOR_EACH (const char *, parent, parents)
        if (strcmp(rocload_path_name(parent), STAGED_PARENT) == 0)
            PUSH(staged, parent);
    return staged.count > 0 || (is_alone && parents.count == 1) ? staged : parents;
}

static const char *as_word(const char *text)
{
    size_t size = 4 * strlen(text) + sizeof "''"; /* a quote takes four characters */
    rocload_output out = rocload_begin_output(arena_allocate(size), size);

    rocload_put_word(&out, text, rocload_escape_nothing);
    return out.text;
}

static void refuse_staging(struct tree *tree, const struct manifest *manifest, string_vector roots)
{
    string_vector wanted = {0};
    bool is_staging = false;

    FOR_EACH (const char *, root, roots) {
        string_vector better = better_roots(tree, manifest, root, roots.count == 1);

        is_staging |= better.count > 0;
        if (better.count == 0)
            PUSH(better, root);
        FOR_EACH (const char *, each, better)
            PUSH(wanted, as_word(each));
    }
    if (is_staging)
        error_at(NOWHERE,
                 "the wheels in %s do not lie as they will once installed; give the folders that "
                 "hold them as the roots: %s",
                 join_strings(roots, ", "), join_strings(wanted, " "));
}

struct tree *read_tree(const struct manifest *manifest, const struct scan_options *options)
{
    struct tree *tree = NEW(struct tree);
    size_t errors = error_count();
    string_vector real = {0};
    string_vector given = distinct_roots(options->roots, &real);

    if (error_count() == errors && !has_nested_wheels(manifest))
        refuse_staging(tree, manifest, given);
    if (error_count() > errors || real.count == 0)
        return NULL;
    tree->root = real.items[0];
    tree->label = join_strings(given, ", ");
    if (real.count > 1) /* what was listed is of each by itself */
        tree->listings = (struct map){0};
    overlay_mount(real);
    FOR_EACH (const char *, root, options->roots)
        add_link_folders(tree, root);
    list_packages(tree, manifest, options);
    return tree;
}

/* Pointing /opt/rocm at another release changes no file's time, but it does that of /opt; and so on
 * for each link that it leads through. */
void add_link_folders(struct tree *tree, const char *path)
{
    string_vector paths = {0};

    PUSH(paths, path);
    for (size_t i = 0; i < paths.count && i < MOST_LINKS; i++) {
        for (path = paths.items[i]; strcmp(folder_of(path), path) != 0; path = folder_of(path)) {
            const char *target = system_read_link(path);

            if (!target)
                continue;
            PUSH(tree->inputs, real_path(folder_of(path)));
            PUSH(paths, target[0] == '/' ? target : join_path(folder_of(path), target));
        }
    }
}

string_vector list_inputs(const struct tree *tree)
{
    string_vector all = {0};

    FOR_EACH (const char *, path, tree->inputs) {
        string_vector sources = overlay_sources(path);

        PUSH_ALL(all, sources);
    }
    return all;
}
