/* Writing files so that none is ever seen half-written, and nothing else is lost. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "buffer.h"
#include "map.h"
#include "output_path.h"

struct output {
    const char *path;
    /* Adds the content to `out`, the same each time it is called. NULL: the file is removed. */
    bool (*produce)(const void *context, struct buffer *out);
    const void *context;
    bool is_update; /* it is an input by design */
};
typedef VECTOR(struct output) output_vector;

struct output text_output(const char *path, const char *text);

/* Makes a folder and those above it. Reports a failure. */
bool make_folders(const char *path);

/* The path of an output, not an update, that is in `inputs`, a set of file_identity(); or NULL. */
const char *find_replaced_input(output_vector outputs, const struct map *inputs);

/* Makes their folders, and locks the first one's. All are written beside their places before the
 * first is renamed, and one whose content is the same is not touched. Links, permissions and owners
 * are kept. Reports any failure. */
bool write_outputs(output_vector outputs);

#endif
