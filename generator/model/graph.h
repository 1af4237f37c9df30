/* From a linked manifest to the graph of one platform, and the preload lists in that. Nodes are
 * numbered as in the manifest's `sorted`, so comparing numbers compares names. */
#ifndef GRAPH_H
#define GRAPH_H

#include "model.h"

struct edge {
    unsigned to;
    enum edge_kind kind;
    bool optional;
    bool orders; /* false if it would close a cycle, and so only selects its target */
};
typedef VECTOR(struct edge) edge_vector;

struct graph_node {
    edge_vector edges; /* by target */
    unsigned group;    /* the first node of its import cycle, or else itself */
    bool in_cycle;
    unsigned rank; /* its position in the order of the whole graph */
    unsigned seen; /* for walks */
};

struct graph {
    const struct manifest *manifest;
    enum platform platform;
    bool *has; /* by node: whether it counts on the platform */
    struct graph_node *nodes;
    unsigned count;
    unsigned *order; /* the nodes by rank */
    unsigned walk;   /* the `seen` of the latest walk */
};

typedef VECTOR(unsigned) number_vector;

static inline const struct library *graph_library(const struct graph *graph, unsigned number)
{
    return graph->manifest->sorted.items[number];
}

/* Reports each cycle of `dependencies` alone as an error. */
struct graph *graph_build(const struct manifest *manifest, enum platform platform);

/* The libraries that `starts` need, themselves included and lists left out, in load order. */
number_vector graph_closure(struct graph *graph, number_vector starts);

/* Warns of each cycle of imports. */
void warn_of_import_cycles(const struct graph *graph);

#endif
