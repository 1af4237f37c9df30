/* One platform's view of a linked manifest: its edges and its load order. Nodes are numbered as in
 * the manifest's `sorted`, so comparing numbers compares names. */
#ifndef GRAPH_H
#define GRAPH_H

#include "model.h"

typedef VECTOR(unsigned) number_vector;

struct graph {
    const struct manifest *manifest;
    enum platform platform;
    rocload_graph ordered;
    bool *has; /* by node: whether it counts on the platform */
};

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
