/* A graph of one platform's libraries, and its load order. Nodes are numbered as in the manifest's
 * `sorted`, so comparing numbers compares names. */
#ifndef ORDER_H
#define ORDER_H

#include "model.h"

struct edge {
    unsigned to;
    enum edge_kind kind;
    bool optional;
    bool orders; /* false if it would close a cycle, and so only selects its target */
};

struct graph_node {
    struct edge *edges; /* by target */
    size_t edge_count;
    unsigned group; /* the first node of its import cycle, or else itself */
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

/* Sets `rank` and `order` once the nodes have their edges. Returns whether there was a cycle. */
bool order_graph(struct graph *graph);
/* For each node, the first node of its strongly connected component over the edges of one kind; of
 * any kind, for EDGE_KINDS. */
unsigned *find_components(const struct graph *graph, enum edge_kind kind);
/* Whether a node has an edge of this kind into its own component, and so lies on a cycle. */
bool is_on_cycle(const struct graph *graph, unsigned node, enum edge_kind kind,
                 const unsigned *components);

#endif
