/* One platform's view of a linked manifest: its edges and its load order. Nodes are numbered as in
 * the manifest's `sorted`, so comparing numbers compares names. */
#ifndef GRAPH_H
#define GRAPH_H

#include "model.h"

/* All the references from one node to another, as the strongest of them. */
struct edge {
    unsigned to;
    enum edge_kind kind;
    bool optional;
    bool orders; /* false if it would close a cycle, and so only selects its target */
};

struct node {
    const struct library *library;
    struct edge *edges; /* by target */
    size_t edge_count;
    unsigned group; /* the first node of its import cycle, or else itself */
    bool is_on;     /* this platform */
    bool in_cycle;
    unsigned rank; /* its position in the order of the whole graph */
    unsigned seen; /* for walks */
};

typedef VECTOR(unsigned) number_vector;

struct graph {
    const struct manifest *manifest;
    enum platform platform;
    struct node *nodes;
    unsigned *order; /* the nodes by rank */
    unsigned count;
    unsigned walk; /* the `seen` of the latest walk */
};

/* Reports each cycle of `dependencies` alone as an error. */
struct graph *graph_build(const struct manifest *manifest, enum platform platform);

/* The libraries that `starts` need, themselves included and lists left out, in load order. */
number_vector graph_closure(struct graph *graph, const unsigned *starts, size_t count);

#endif
