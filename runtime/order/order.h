/* The load order: dependencies first, ties by name, the members of an import cycle together. In any
 * other cycle, imports outrank `dependencies`, which outrank `opens`.
 *
 * Nodes are numbered in the order of their names, so comparing numbers compares names. */
#ifndef ROCLOAD_ORDER_H
#define ROCLOAD_ORDER_H

#include "rocload.h"
#include "text.h"

/* Strongest first. */
typedef enum rocload_edge_kind {
    ROCLOAD_EDGE_IMPORT,
    ROCLOAD_EDGE_DEPENDENCY,
    ROCLOAD_EDGE_OPEN,
    ROCLOAD_EDGE_KINDS
} rocload_edge_kind;

typedef struct rocload_graph_edge {
    unsigned to;
    rocload_edge_kind kind;
    int optional;
    int orders; /* 0 if it would close a cycle, and so only selects its target */
} rocload_graph_edge;

typedef struct rocload_node {
    rocload_graph_edge *edges; /* by target */
    size_t edge_count;
    unsigned group; /* the first node of its import cycle, or else itself */
    int in_cycle;
    unsigned rank; /* its position in the order of the whole graph */
    unsigned seen; /* for walks */
} rocload_node;

typedef struct rocload_graph {
    void *(*allocate)(void *context, size_t size); /* zeroed memory, and never NULL */
    void *context;
    rocload_node *nodes;
    unsigned count;
    unsigned *order;   /* the nodes by rank */
    unsigned *reached; /* by the latest walk */
    unsigned walk;     /* the `seen` of the latest walk */
} rocload_graph;

ROCLOAD_INLINE unsigned *rocload_node_array(const rocload_graph *graph)
{
    return (unsigned *)graph->allocate(graph->context, graph->count * sizeof(unsigned));
}

/* As a table has them. */
ROCLOAD_INLINE unsigned rocload_flags_of_edge(const rocload_graph_edge *edge)
{
    return edge->kind == ROCLOAD_EDGE_OPEN ? (unsigned)ROCLOAD_IS_OPENED
           : edge->optional                ? (unsigned)ROCLOAD_IS_OPTIONAL
                                           : 0U;
}

/* graph.c */

/* Makes the nodes of a graph that has its allocator and its `count`. */
ROCLOAD_PRIVATE void rocload_begin_graph(rocload_graph *graph);
/* Gives a node the `edges`, which it keeps. Those to one target become the strongest of them. */
ROCLOAD_PRIVATE void rocload_set_edges(rocload_node *node, rocload_graph_edge *edges, size_t count);
/* Orders the nodes once they have their edges. Returns whether there was a cycle. */
ROCLOAD_PRIVATE int rocload_order_graph(rocload_graph *graph);
/* Leaves `starts` and all that they need in `reached`, in load order. Returns how many they are. */
ROCLOAD_PRIVATE size_t rocload_closure(rocload_graph *graph, const unsigned *starts, size_t count);

/* rank.c */

/* Sets `rank` and `order`. Returns 0 if the ordering edges form a cycle. */
ROCLOAD_PRIVATE int rocload_rank_nodes(rocload_graph *graph);

/* cycles.c */

/* For each node, the first node of its strongly connected component over the edges of one kind; of
 * any kind, for ROCLOAD_EDGE_KINDS. */
ROCLOAD_PRIVATE unsigned *rocload_find_components(const rocload_graph *graph,
                                                  rocload_edge_kind kind);
/* Whether a node has an edge of this kind into its own component, and so lies on a cycle. */
ROCLOAD_PRIVATE int rocload_is_on_cycle(const rocload_graph *graph, unsigned node,
                                        rocload_edge_kind kind, const unsigned *components);
/* Groups each cycle of imports, and clears `orders` on weaker edges until the groups can be ranked.
 */
ROCLOAD_PRIVATE void rocload_break_cycles(rocload_graph *graph);

#endif
