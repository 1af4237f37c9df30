/* From the model to text: the generated folder, depfiles and drawings. */
#ifndef EMIT_H
#define EMIT_H

#include "output.h"
#include "stubs.h"
#include "table.h"
#include "template.h"

struct folder_options {
    const char *folder;
    const char *prefix; /* a C identifier */
    bool portable, gpu, explain;
    bool python;      /* a Python package over the C runtime */
    bool only_python; /* one that needs no C, and no other file */
};

/* The folder's files, and those of an earlier run to remove. A NULL table is a platform that was
 * left out. Reports a fault in a template. */
output_vector emit_folder(const struct manifest *manifest,
                          const rocload_table *const tables[PLATFORM_COUNT],
                          const struct folder_options *options);

/* The same for the two files of the link stubs, which emit_folder() leaves alone. */
output_vector emit_stubs(const struct manifest *manifest, stubbed_vector libraries,
                         const char *folder, const char *prefix);

/* Adds a file with a Make rule that says `target` is made from `inputs`. Reports a path that Make
 * would misread, if it is for Make: Ninja and CMake read more. */
void emit_depfile(const char *path, const char *target, string_vector inputs, bool is_for_make,
                  output_vector *outputs);

enum drawing { DRAW_TREE, DRAW_DOT, DRAW_MERMAID };

/* Draws `starts` and all that they need; with no starts, the whole graph. */
void emit_drawing(struct graph *graph, number_vector starts, enum drawing drawing,
                  struct buffer *out);

/* Only for this layer: the values that the templates of emit_folder() and emit_stubs() see. */
struct scope *view_folder(const struct manifest *manifest, const rocload_table *const *tables,
                          const struct folder_options *options);
const struct scope *view_stubs(const struct manifest *manifest, stubbed_vector libraries,
                               const struct folder_options *options);

#endif
