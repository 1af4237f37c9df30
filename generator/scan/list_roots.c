/* From the folders that a scan is given to one tree. */
#include "stages.h"

#include "files.h"
#include "overlay.h"
#include "system.h"
#include "writer.h"

#include <string.h>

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
