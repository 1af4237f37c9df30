#include "graph.h"

#include "cycles.h"
#include "order.h"

static int compare_edges(const void *a, const void *b)
{
    const struct edge *left = a;
    const struct edge *right = b;

    if (left->to != right->to)
        return left->to < right->to ? -1 : 1;
    return (int)left->kind - (int)right->kind;
}

static void collect_edges(const struct graph *graph, struct node *node)
{
    const reference_vector *references = &node->library->references;
    struct edge *edges = NEW_ARRAY(struct edge, references->count);
    size_t count = 0;

    for (size_t i = 0; i < references->count; i++) {
        const struct reference *reference = &references->items[i];

        if ((reference->platforms & ONLY(graph->platform)) &&
            graph->nodes[reference->target->index].is_on &&
            (reference->target != node->library || reference->kind == EDGE_DEPENDENCY))
            edges[count++] = (struct edge){(unsigned)reference->target->index, reference->kind,
                                           reference->optional, true};
    }
    vector_sort(edges, count, sizeof *edges, compare_edges);
    node->edges = edges;
    for (size_t i = 0; i < count; i++) {
        if (node->edge_count && edges[node->edge_count - 1].to == edges[i].to)
            edges[node->edge_count - 1].optional |= edges[i].optional;
        else
            edges[node->edge_count++] = edges[i];
    }
}

struct graph *graph_build(const struct manifest *manifest, enum platform platform)
{
    struct graph *graph = NEW(struct graph);

    graph->manifest = manifest;
    graph->platform = platform;
    graph->count = (unsigned)manifest->sorted.count;
    graph->nodes = NEW_ARRAY(struct node, graph->count);
    for (unsigned i = 0; i < graph->count; i++) {
        graph->nodes[i].library = manifest->sorted.items[i];
        graph->nodes[i].group = i;
        graph->nodes[i].is_on = library_is_on(manifest->sorted.items[i], platform);
    }
    for (unsigned i = 0; i < graph->count; i++)
        if (graph->nodes[i].is_on)
            collect_edges(graph, &graph->nodes[i]);
    if (!rank_nodes(graph)) {
        break_cycles(graph);
        rank_nodes(graph);
    }
    return graph;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const unsigned *)a > *(const unsigned *)b) -
           (*(const unsigned *)a < *(const unsigned *)b);
}

static void reach(struct graph *graph, number_vector *reached, unsigned number)
{
    if (graph->nodes[number].seen != graph->walk) {
        graph->nodes[number].seen = graph->walk;
        PUSH(*reached, number);
    }
}

/* A closure holds all that its members need, so its own order is the whole graph's with gaps. */
number_vector graph_closure(struct graph *graph, const unsigned *starts, size_t count)
{
    number_vector reached = {0};
    size_t kept = 0;

    graph->walk++;
    for (size_t i = 0; i < count; i++)
        reach(graph, &reached, starts[i]);
    for (size_t i = 0; i < reached.count; i++) {
        const struct node *node = &graph->nodes[reached.items[i]];

        for (size_t j = 0; j < node->edge_count; j++)
            reach(graph, &reached, node->edges[j].to);
        if (node->is_on && !node->library->is_list)
            reached.items[kept++] = node->rank;
    }
    reached.count = kept;
    SORT(reached, compare_numbers);
    for (size_t i = 0; i < kept; i++)
        reached.items[i] = graph->order[reached.items[i]];
    return reached;
}
