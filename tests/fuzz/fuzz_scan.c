/* The input is a manifest and then files, between "-SPLIT-" marks. The tree is scanned and
 * checked, and what a scan writes must read back without an error. */
#include "fuzz.h"
#include "parse.h"
#include "scan.h"

#include <stdlib.h>

static void scan_and_check(const struct manifest *manifest, const struct scan_options *options)
{
    struct scan_result result = scan_tree(manifest, options);

    if (error_count() == 0) {
        struct buffer text = manifest_write(result.manifest);

        if (!parse(text.text, text.length, false) || error_count() > 0)
            abort();
        find_manual_edit(manifest, NULL, &result);
        find_manual_edit(result.manifest, manifest, &result);
        find_dropped_work(manifest, result.manifest);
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
        .family = "", .drop_missing = size % 2, .imports_only = size % 3 == 0};
    const struct manifest *manifest = NULL;

    if (next_piece(&pieces))
        manifest = parse(pieces.start, pieces.length, true);
    if (error_count() > 0)
        manifest = NULL;
    diag_finish();
    PUSH(options.roots, ".");
    options.has_no_manifest = !manifest;
    if (size % 5 == 0)
        PUSH(options.consumers, ((struct consumer){"app", path_of(size / 5)}));
    lay_out(&pieces);
    scan_and_check(manifest ? manifest : NEW(struct manifest), &options);
    diag_finish();
    arena_release();
    return 0;
}
