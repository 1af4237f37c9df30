/* Reading what a few entries export. Their edges are not followed, so the rest of the tree need not
 * be whole. */
#include "stages.h"

#include "files.h"

#include <string.h>

/* An exact name comes first, then what a portable table would take. Entries may share a file. */
static struct match match_for_exports(const struct platform_scan *scan,
                                      const struct library *library)
{
    struct library unnamed = *library;
    struct match match = {0};

    unnamed.file[scan->platform] = NULL;
    if (library_has_exact_file(library, scan->platform))
        match = match_entry(scan, library);
    if (!match.file && !match.unusable)
        match = match_accepted(scan, &unnamed);
    if (!match.file && !match.unusable)
        match = match_entry(scan, library);
    if (!has_any_file(&match))
        match = match_stem(scan, library);
    return match;
}

/* In another entry's file, as hiprtc is in HIP 5's, it has only the functions named for it. */
static void add_exports(const struct platform_scan *scan, const struct file *file,
                        struct stubbed_library *stubbed)
{
    const struct library *host = file->stem ? map_get(&scan->manifest->by_name, file->stem) : NULL;
    export_vector exports = read_exports(file->binary);
    bool is_guest = false;

    for (size_t i = 0; host && host != stubbed->library && i < exports.count; i++)
        is_guest |= is_named_for(exports.items[i].name, stubbed->library);
    FOR_EACH_ADDRESS (const struct exported *, symbol, exports)
        if (!is_guest || is_named_for(symbol->name, stubbed->library))
            PUSH(stubbed->exports, *symbol);
    if (is_guest)
        stubbed->host = host->name;
    PUSH(stubbed->paths, file_path(file));
}

/* The other platform takes this version too, unless its own file shows one. But comgr's DLL is
 * numbered for the release, and its SONAME is not. */
static void set_major(enum platform platform, const struct file *file,
                      struct stubbed_library *stubbed)
{
    const char *name =
        file->binary->soname && platform == PLATFORM_LINUX ? file->binary->soname : file->name;
    const struct library *library = stubbed->library;
    char version[ROCLOAD_VERSION_MAX];

    rocload_version_in_name(name, version);
    if (!*version)
        return;
    if (library_has_exact_file(library, platform) &&
        library_accepted(library, platform).count == 0 &&
        rocload_has_other_major(library->file[platform], version))
        error_at(library->location,
                 "\"%s\" is %s, so stubs of %s would never be bound; read them from that release, "
                 "or pass --any-version",
                 library->name, library->file[platform], name);
    stubbed->majors[platform] = arena_copy(version, strcspn(version, "."));
    if (!stubbed->majors[!platform] && strcmp(stem_of(name), "amd_comgr") != 0)
        stubbed->majors[!platform] = stubbed->majors[platform];
}

static void find_on_platform(const struct platform_scan *scan, struct stubbed_library *stubbed)
{
    struct library library = *stubbed->library;
    struct record record = {.library = &library, .match = match_for_exports(scan, &library)};

    if (report_doubtful_match(scan, &record) || !record.match.file)
        return;
    add_exports(scan, record.match.file, stubbed);
    if (!scan->options->any_version)
        set_major(scan->platform, record.match.file, stubbed);
}

static void report_no_file(const struct tree *tree, const struct library *library)
{
    const char *hint =
        rocload_fit_hint(library->package ? library->package->hint : NULL, tree->root, false);

    error_at(library->location, "there is no file for \"%s\" in %s; install it%s%s", library->name,
             tree->label, hint ? ", or try: " : "", hint ? hint : "");
}

string_vector find_exports(const struct manifest *manifest, const struct scan_options *options,
                           stubbed_vector libraries)
{
    struct tree *tree = read_tree(manifest, options);

    if (!tree)
        return (string_vector){0};
    FOR_PLATFORMS (platform, error_count() > 0 ? 0 : options->platforms) {
        struct platform_scan scan = {tree, manifest, options, .platform = platform};

        match_machine(&scan);
        FOR_EACH_ADDRESS (struct stubbed_library *, stubbed, libraries)
            find_on_platform(&scan, stubbed);
    }
    if (error_count() > 0)
        return (string_vector){0};
    FOR_EACH_ADDRESS (struct stubbed_library *, stubbed, libraries) {
        if (stubbed->paths.count == 0)
            report_no_file(tree, stubbed->library);
        FOR_EACH (const char *, path, stubbed->paths) {
            PUSH(tree->inputs, path);
            PUSH(tree->inputs, folder_of(path));
        }
    }
    return list_inputs(tree);
}
