/* The reader and all that works on its model. What is read without error must be written in a form
 * that reads back without error, and is written the same again. */
#include "emit.h"
#include "fuzz.h"
#include "parse.h"

#include <stdlib.h>
#include <string.h>

static void check_round_trip(const struct manifest *manifest)
{
    struct buffer first = manifest_write(manifest);

    manifest = parse(first.text, first.length, false);
    if (error_count() > 0 || strcmp(first.text, manifest_write(manifest).text) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct manifest *manifest = parse(data, size, false);

    if (manifest && error_count() == 0)
        check_round_trip(manifest);
    if (manifest) {
        struct graph *graph = graph_build(manifest, size % 2 ? PLATFORM_LINUX : PLATFORM_WINDOWS);

        if (error_count() == 0) {
            table_build(graph, NULL);
            emit_drawing(graph, (number_vector){0}, (enum drawing)(size % 3), &(struct buffer){0});
        }
    }
    diag_finish();
    arena_release();
    return 0;
}
