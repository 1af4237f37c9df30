#include "order.h"

#include <stdlib.h>

void rocload_begin_graph(rocload_graph *graph)
{
    graph->nodes =
        (rocload_node *)graph->allocate(graph->context, graph->count * sizeof *graph->nodes);
    graph->order = rocload_node_array(graph);
    graph->reached = rocload_node_array(graph);
    for (unsigned i = 0; i < graph->count; i++)
        graph->nodes[i].group = i;
}

static int compare_edges(const void *a, const void *b)
{
    const rocload_graph_edge *left = (const rocload_graph_edge *)a;
    const rocload_graph_edge *right = (const rocload_graph_edge *)b;

    if (left->to != right->to)
        return left->to < right->to ? -1 : 1;
    return (int)left->kind - (int)right->kind;
}

void rocload_set_edges(rocload_node *node, rocload_graph_edge *edges, size_t count)
{
    if (count > 1)
        qsort(edges, count, sizeof *edges, compare_edges);
    node->edges = edges;
    for (size_t i = 0; i < count; i++) {
        edges[i].orders = 1;
        if (node->edge_count && edges[node->edge_count - 1].to == edges[i].to)
            edges[node->edge_count - 1].optional |= edges[i].optional;
        else
            edges[node->edge_count++] = edges[i];
    }
}

int rocload_order_graph(rocload_graph *graph)
{
    if (rocload_rank_nodes(graph))
        return 0;
    rocload_break_cycles(graph);
    rocload_rank_nodes(graph);
    return 1;
}

static int compare_ranks(const void *a, const void *b)
{
    return (*(const unsigned *)a > *(const unsigned *)b) -
           (*(const unsigned *)a < *(const unsigned *)b);
}

static void reach_node(rocload_graph *graph, size_t *count, unsigned number)
{
    if (graph->nodes[number].seen != graph->walk) {
        graph->nodes[number].seen = graph->walk;
        graph->reached[(*count)++] = number;
    }
}

/* A closure holds all that its members need, so its own order is the whole graph's with gaps. */
size_t rocload_closure(rocload_graph *graph, const unsigned *starts, size_t count)
{
    unsigned *reached = graph->reached;
    size_t total = 0;

    graph->walk++;
    for (size_t i = 0; i < count; i++)
        reach_node(graph, &total, starts[i]);
    for (size_t i = 0; i < total; i++) {
        const rocload_node *node = &graph->nodes[reached[i]];

        for (size_t j = 0; j < node->edge_count; j++)
            reach_node(graph, &total, node->edges[j].to);
        reached[i] = node->rank;
    }
    if (total > 1)
        qsort(reached, total, sizeof *reached, compare_ranks);
    for (size_t i = 0; i < total; i++)
        reached[i] = graph->order[reached[i]];
    return total;
}
