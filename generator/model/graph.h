/* From a linked manifest to the graph of one platform, and the preload lists in that. */
#ifndef GRAPH_H
#define GRAPH_H

#include "order.h"

typedef VECTOR(unsigned) number_vector;

static inline const struct library *graph_library(const struct graph *graph, unsigned number)
{
    return graph->manifest->sorted.items[number];
}

/* Reports each cycle of `dependencies` alone as an error. */
struct graph *graph_build(const struct manifest *manifest, enum platform platform);

/* The libraries that `starts` need, themselves included and lists left out, in load order. */
number_vector graph_closure(struct graph *graph, const unsigned *starts, size_t count);

/* Warns of each cycle of imports. */
void warn_of_import_cycles(const struct graph *graph);

#endif
