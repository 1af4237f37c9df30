#include "stages.h"

#include "files.h"
#include "overlay.h"

#include <stdlib.h>
#include <string.h>

/* The platforms on which the tree has something that was asked for; one DLL in a Linux tree
 * must not make every Windows name an error. If there is none, any that it has at all. */
static unsigned choose_platforms(struct tree *tree, const struct manifest *manifest,
                                 const struct scan_options *options, consumers_vector consumers)
{
    unsigned present = 0;
    unsigned asked = 0;

    FOR_EACH (struct folder *, folder, tree->folders)
        FOR_EACH (const struct file *, file, folder->libraries)
            present |= ONLY(file->binary->platform);
    if (options->has_no_manifest)
        return present & (options->platforms ? options->platforms : ALL_PLATFORMS);
    if (options->platforms)
        return options->platforms;
    FOR_EACH (const struct consumers *, list, consumers)
        asked |= present & list->platforms;
    FOR_EACH (const struct library *, library, manifest->libraries)
        FOR_PLATFORMS (platform, library->derived == YES ? 0 : ALL_PLATFORMS & ~asked)
            FOR_EACH (struct folder *, folder, tree->folders)
                if (folder_may_hold(folder, library, platform))
                    asked |= ONLY(platform);
    return asked ? asked : present;
}

/* The first line of .info/version, in the root or in a package. */
static const char *read_version(struct tree *tree)
{
    for (size_t i = 0; i <= tree->folders.count; i++) {
        const char *path = overlay_source(
            join_path(i ? tree->folders.items[i - 1]->path : tree->root, ".info/version"));
        struct buffer text = {0};
        const char *version;
        size_t length;

        if (!file_identity(path) || read_file(path, MAX_TEXT, &text))
            continue;
        PUSH(tree->inputs, path);
        length = strcspn(text.text, "\r\n");
        version = trim_name(text.text, &length);
        version = arena_copy(version, length);
        if (length > 0 && length <= MAX_TEXT && is_printable(version))
            return version;
        warn_at(NOWHERE, "%s does not hold a version", path);
    }
    return NULL;
}

/* Whether a file that had an exact name has another now. */
static bool has_renamed_file(const struct manifest *before, const struct manifest *after)
{
    FOR_EACH (const struct library *, old, before->sorted) {
        const struct library *library = map_get(&after->by_name, old->name);

        FOR_PLATFORMS (platform, library ? ALL_PLATFORMS : 0)
            if (library_has_exact_file(old, platform) && library_has_file(library, platform) &&
                strcmp(old->file[platform], library->file[platform]) != 0)
                return true;
    }
    return false;
}

/* The release that the full name of HIP's or hiprtc's file shows, whichever says more; or "". */
static const char *release_in_names(const struct scan_result *result)
{
    const char *best = "";

    FOR_PLATFORMS (platform, result->platforms) {
        FOR_EACH (struct record *, record, result->scans[platform]->reached) {
            const struct file *file = record->match.file;
            char release[ROCLOAD_VERSION_MAX] = "";

            if (file && file->stem &&
                (strcmp(file->stem, ROCLOAD_HIP_STEM) == 0 ||
                 strcmp(file->stem, ROCLOAD_HIPRTC_STEM) == 0))
                rocload_release_in_name(rocload_path_name(real_path(file_path(file))), release);
            if (strlen(release) > strlen(best))
                best = arena_string(release);
        }
    }
    return best;
}

/* Whether the numbers that both start with differ. */
static bool contradicts(const char *a, const char *b)
{
    while (*a >= '0' && *a <= '9' && *b >= '0' && *b <= '9') {
        char *a_end;
        char *b_end;

        if (strtoul(a, &a_end, 10) != strtoul(b, &b_end, 10))
            return true;
        a = *a_end == '.' ? a_end + 1 : "";
        b = *b_end == '.' ? b_end + 1 : "";
    }
    return false;
}

/* .info/version has 7.14.0 for every build of 7.14.0a20260822, and 7.1 is not 7.14. */
static bool is_more_exact(const char *version, const char *than)
{
    size_t length = strlen(than);

    return version && strncmp(version, than, length) == 0 && version[length] &&
           !strchr("0123456789", version[length]);
}

/* File names say less than a person may know, so they only correct a version that is wrong. */
static void set_version(struct scan_result *result, const struct manifest *before,
                        struct tree *tree)
{
    struct manifest *manifest = result->manifest;
    const char *version = read_version(tree);

    if (version && !is_more_exact(before->version, version))
        manifest->version = version;
    if (version || !before->version)
        return;
    version = release_in_names(result);
    if (contradicts(before->version, version))
        manifest->version = version;
    else if (has_renamed_file(before, manifest))
        warn_at(
            NOWHERE,
            "file names have changed, but \"version\" is still \"%s\"; set it with --sdk-version",
            manifest->version);
}

/* A folder's time changes when a file in it is added or renamed. */
static void add_inputs(const struct platform_scan *scan)
{
    struct tree *tree = scan->tree;
    struct map folders = {0};

    FOR_EACH (struct record *, record, scan->reached) {
        const struct file *file = record->match.file;

        if (!file)
            continue;
        if (map_add(&folders, file_directory(file))) {
            PUSH(tree->inputs, file_directory(file));
            add_link_folders(tree, file_directory(file));
        }
        PUSH(tree->inputs, file_path(file));
        if (record->library->targets.is_given)
            add_target_inputs(scan, record);
    }
}

/* One platform's result is the next one's manifest, so a run on both gives what two runs would. */
static void scan_platform(struct platform_scan *scan, consumers_vector consumers,
                          struct scan_result *result)
{
    match_machine(scan);
    match_entries(scan, consumers);
    follow_edges(scan);
    report_files(scan);
    if (!scan->options->has_no_manifest && scan->manifest->all != YES)
        describe_unlisted(scan, &result->unlisted);
    apply_scan(scan, result->manifest);
    add_inputs(scan);
    result->scans[scan->platform] = scan;
}

struct scan_result scan_tree(const struct manifest *manifest, const struct scan_options *options)
{
    struct scan_result result = {0};
    size_t errors = error_count();
    struct tree *tree = read_tree(manifest, options);
    consumers_vector consumers;

    if (!tree)
        return result;
    result.roots = tree->label;
    consumers = list_consumers(tree, manifest, options);
    if (error_count() > errors)
        return result;
    result.platforms = choose_platforms(tree, manifest, options, consumers);
    if (!result.platforms) {
        error_at(NOWHERE, "there is no %slibrary in %s, or in its package folders",
                 options->platforms ? "such " : "", tree->label);
        return result;
    }

    result.manifest = manifest_copy(manifest);
    FOR_EACH (const struct consumers *, list, consumers)
        if (!map_get(&manifest->by_name, list->list))
            PUSH(result.manifest->lists, new_list(list->list));
    FOR_PLATFORMS (platform, result.platforms) {
        struct platform_scan *scan = NEW(struct platform_scan);

        *scan = (struct platform_scan){tree, result.manifest, options, .platform = platform};
        scan_platform(scan, consumers, &result);
    }
    prune_manifest(&result, manifest);
    if (options->has_no_manifest)
        keep_all_entries(&result);
    else if (options->all)
        result.manifest->all = YES;
    manifest_link(result.manifest, false);
    if (options->version)
        result.manifest->version = options->version;
    else
        set_version(&result, manifest, tree);
    result.files_read = tree->files_read;
    result.inputs = list_inputs(tree);
    return result;
}

void scan_finish(void)
{
    overlay_mount((string_vector){0});
}
