#include "scan.h"

#include "changes.h"
#include "files.h"
#include "linking.h"
#include "naming.h"
#include "os.h"
#include "packages.h"
#include "survey.h"
#include "system.h"

#include <string.h>

static unsigned platforms_in_tree(const struct tree *tree)
{
    unsigned platforms = 0;

    for (size_t i = 0; i < tree->folders.count; i++)
        for (size_t j = 0; j < tree->folders.items[i]->libraries.count; j++)
            platforms |= ONLY(tree->folders.items[i]->libraries.items[j]->binary->platform);
    return platforms;
}

/* The platforms on which the tree has something that was asked for; a stray DLL in a Linux tree
 * must not make every Windows name an error. If there is none, any that it has at all. */
static unsigned choose_platforms(struct tree *tree, const struct manifest *manifest,
                                 const struct scan_options *options, unsigned consumer_platforms)
{
    unsigned present = platforms_in_tree(tree);
    unsigned asked = consumer_platforms & present;

    if (options->platforms)
        return options->platforms;
    for (size_t i = 0; i < manifest->libraries.count; i++) {
        const struct library *library = manifest->libraries.items[i];

        FOR_PLATFORMS (platform, library->derived == YES ? 0 : ALL_PLATFORMS & ~asked)
            for (size_t j = 0; j < tree->folders.count; j++)
                if (folder_may_hold(tree, tree->folders.items[j], library, platform))
                    asked |= ONLY(platform);
    }
    return asked && !options->everything ? asked : present;
}

/* The first line of .info/version, in the root or in a package. */
static const char *read_version(const struct tree *tree, string_vector *inputs)
{
    for (size_t i = 0; i <= tree->folders.count; i++) {
        const char *path =
            join_path(i ? tree->folders.items[i - 1]->path : tree->root, ".info/version");
        struct buffer text = {0};
        const char *version;
        size_t length;

        if (rocload_os_probe(path) != ROCLOAD_OS_FILE || read_file(path, MAX_TEXT, &text))
            continue;
        PUSH(*inputs, path);
        length = strcspn(text.text, "\r\n");
        version = trim_name(text.text, &length);
        version = arena_copy(version, length);
        if (length > 0 && length <= MAX_TEXT && is_printable(version))
            return version;
        warn_at(NOWHERE, "%s does not hold a version", path);
    }
    return NULL;
}

static void set_version(struct manifest *manifest, const struct manifest *before,
                        const char *version)
{
    if (version)
        manifest->version = version;
    else if (manifest->version && has_renamed_file(before, manifest))
        warn_at(
            NOWHERE,
            "file names have changed, but \"version\" is still \"%s\"; set it with --sdk-version",
            manifest->version);
}

/* Pointing /opt/rocm at another release changes no file's time, but it does that of /opt; and so on
 * for each link that it leads through. */
static void add_link_folders(const char *path, string_vector *inputs)
{
    enum { MOST_LINKS = 40 }; /* the kernel's own limit */
    string_vector paths = {0};

    PUSH(paths, path);
    for (size_t i = 0; i < paths.count && i < MOST_LINKS; i++) {
        for (path = paths.items[i]; strcmp(folder_of(path), path) != 0; path = folder_of(path)) {
            const char *target = system_read_link(path);

            if (!target)
                continue;
            PUSH(*inputs, real_path(folder_of(path)));
            PUSH(paths, target[0] == '/' ? target : join_path(folder_of(path), target));
        }
    }
}

/* A folder's time changes when a file in it is added or renamed. */
static void add_inputs(const struct survey *survey, string_vector *inputs)
{
    struct map folders = {0};

    for (size_t i = 0; i < survey->reached.count; i++) {
        const struct file *file = survey->reached.items[i]->match.file;
        const char *folder = file ? join_path(file->folder->path, file->directory) : NULL;

        if (file && !map_get(&folders, folder)) {
            *map_at(&folders, folder) = &folders;
            PUSH(*inputs, folder);
            add_link_folders(folder, inputs);
        }
        if (file)
            PUSH(*inputs, join_path(folder, file->name));
    }
}

static bool open_tree(struct tree *tree, struct manifest *manifest,
                      const struct scan_options *options)
{
    char root[ROCLOAD_OS_PATH];
    size_t errors = error_count();

    if (rocload_os_resolve(options->root, root) <= 0 ||
        rocload_os_probe(root) != ROCLOAD_OS_FOLDER) {
        error_at(NOWHERE, "the root \"%s\" is not a folder", options->root);
        return false;
    }
    tree->root = portable_path(root);
    find_packages(tree, manifest, options);
    return error_count() == errors;
}

static bool has_found_any(const struct survey *survey)
{
    for (size_t i = 0; i < survey->reached.count; i++)
        if (survey->reached.items[i]->match.file)
            return true;
    return false;
}

static void run_survey(struct survey *survey, string_vector *inputs)
{
    begin_survey(survey);
    follow_edges(survey);
    report_files(survey);
    if (!has_found_any(survey) && error_count() == 0)
        report(load_severity(survey), NOWHERE,
               "none of the manifest's libraries is among the %s ones in %s",
               platform_words[survey->platform].name, survey->options->root);
    update_manifest(survey);
    add_inputs(survey, inputs);
}

struct scan_result scan_tree(struct manifest *manifest, const struct scan_options *options)
{
    const struct manifest *before = snapshot_manifest(manifest);
    struct scan_result result = {0};
    struct survey surveys[PLATFORM_COUNT];
    struct map consumers = {0};
    struct tree tree = {0};
    size_t errors = error_count();
    unsigned consumer_platforms;

    if (!open_tree(&tree, manifest, options))
        return result;
    add_link_folders(options->root, &result.inputs);
    consumer_platforms = read_consumers(&tree, manifest, options, &consumers, &result.inputs);
    if (error_count() > errors)
        return result;
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        surveys[platform] = (struct survey){.tree = &tree,
                                            .manifest = manifest,
                                            .options = options,
                                            .consumers = &consumers,
                                            .platform = platform};
    result.platforms = choose_platforms(&tree, manifest, options, consumer_platforms);
    if (!result.platforms ||
        (options->everything && !(result.platforms & platforms_in_tree(&tree)))) {
        error_at(NOWHERE, "there is no %slibrary in %s, or in its package folders",
                 result.platforms ? "such " : "", options->root);
        return result;
    }
    FOR_PLATFORMS (platform, result.platforms)
        run_survey(&surveys[platform], &result.inputs);
    prune_manifest(manifest, surveys, result.platforms);
    manifest_link(manifest, false);
    set_version(manifest, before,
                options->version ? options->version : read_version(&tree, &result.inputs));
    FOR_PLATFORMS (platform, options->checking ? result.platforms : 0)
        check_health(&surveys[platform]);
    if (!options->everything)
        result.changes = describe_changes(before, manifest);
    return result;
}
