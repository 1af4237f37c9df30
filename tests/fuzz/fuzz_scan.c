/* The input is a manifest and then files, between "-SPLIT-" marks. Each file's first byte chooses
 * its path under the working directory. The tree is scanned and checked, and what a scan writes
 * must read back without an error. */
#include "fuzz.h"
#include "parse.h"
#include "scan.h"
#include "system.h"

#include <stdlib.h>

static const char *const folders[] = {"lib", "lib/x", "core", "core/lib", "_rocm_sdk_libs", "bin"};
static const char *const names[] = {"libA.so.1", "libB.so.1", "libC.so.1", "libB.so",
                                    "A.dll",     "B.dll",     "C.dll",     "libB.so.2"};
enum { PATHS = ROCLOAD_COUNT(folders) * ROCLOAD_COUNT(names) };

static const char *path_of(size_t number)
{
    return join_path(folders[number % PATHS / ROCLOAD_COUNT(names)],
                     names[number % ROCLOAD_COUNT(names)]);
}

static void lay_out(struct pieces *pieces)
{
    enum { MOST_FILES = 8 };

    for (size_t i = 0; i < PATHS; i++)
        remove(path_of(i));
    for (size_t i = 0; i < ROCLOAD_COUNT(folders); i++)
        system_make_folder(folders[i]);
    for (size_t i = 0; i < MOST_FILES && next_piece(pieces); i++)
        if (pieces->length > 0)
            write_whole(path_of(pieces->start[0]), pieces->start + 1, pieces->length - 1);
}

static void scan_and_check(const struct manifest *manifest, const struct scan_options *options)
{
    struct scan_result result = scan_tree(manifest, options);

    if (error_count() == 0) {
        struct buffer text = manifest_write(result.manifest);

        if (!parse(text.text, text.length, false) || error_count() > 0)
            abort();
        find_manual_edit(manifest, &result);
    }
    FOR_PLATFORMS (platform, result.platforms) {
        size_t errors = error_count();
        struct graph *graph = graph_build(result.manifest, platform);

        if (error_count() > errors)
            continue;
        warn_of_imports(&result, graph);
        check_tree(&result, graph);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pieces pieces = {.next = data, .end = data + size};
    struct scan_options options = {
        .root = ".", .family = "", .drop_missing = size % 2, .imports_only = size % 3 == 0};
    const struct manifest *manifest = NULL;

    if (next_piece(&pieces))
        manifest = parse(pieces.start, pieces.length, true);
    if (error_count() > 0)
        manifest = NULL;
    diag_finish();
    options.all_libraries = !manifest;
    if (size % 5 == 0)
        PUSH(options.consumers, ((struct consumer){"app", path_of(size / 5)}));
    lay_out(&pieces);
    scan_and_check(manifest ? manifest : NEW(struct manifest), &options);
    diag_finish();
    arena_release();
    return 0;
}
