/* From the model to text: the generated folder, depfiles and drawings. */
#ifndef EMIT_H
#define EMIT_H

#include "table.h"

struct folder_options {
    const char *folder;
    const char *prefix; /* a C identifier */
    bool explain, python;
};

/* Renders every file and then writes them. A NULL table is a platform that was left out. */
bool emit_folder(const struct manifest *manifest, const rocload_table *const tables[PLATFORM_COUNT],
                 const struct folder_options *options);

/* Writes a Make rule that says `target` is made from `inputs`. */
bool emit_depfile(const char *path, const char *target, string_vector inputs);

enum drawing { DRAW_TREE, DRAW_DOT, DRAW_MERMAID };

/* Draws `starts` and all that they need; with no starts, the whole graph. */
struct buffer emit_drawing(struct graph *graph, number_vector starts, enum drawing drawing);

#endif
