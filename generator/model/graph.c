#include "graph.h"

#include "cycles.h"

static void collect_edges(const struct graph *graph, unsigned number)
{
    const struct library *library = graph_library(graph, number);
    rocload_graph_edge *edges = NEW_ARRAY(rocload_graph_edge, library->references.count);
    size_t count = 0;

    for (size_t i = 0; i < library->references.count; i++) {
        const struct reference *reference = &library->references.items[i];
        unsigned target = (unsigned)reference->target->index;

        if ((reference->platforms & ONLY(graph->platform)) && graph->has[target] &&
            (target != number || reference->kind == ROCLOAD_EDGE_DEPENDENCY))
            edges[count++] = (rocload_graph_edge){
                .to = target, .kind = reference->kind, .optional = reference->optional};
    }
    rocload_set_edges(&graph->ordered.nodes[number], edges, count);
}

static void *allocate(void *unused, size_t size)
{
    (void)unused;
    return arena_allocate(size);
}

struct graph *graph_build(const struct manifest *manifest, enum platform platform)
{
    struct graph *graph = NEW(struct graph);

    *graph = (struct graph){manifest,
                            platform,
                            {.allocate = allocate, .count = (unsigned)manifest->sorted.count},
                            NEW_ARRAY(bool, manifest->sorted.count)};
    rocload_begin_graph(&graph->ordered);
    for (unsigned i = 0; i < graph->ordered.count; i++)
        graph->has[i] = library_is_on(graph_library(graph, i), platform);
    for (unsigned i = 0; i < graph->ordered.count; i++)
        if (graph->has[i])
            collect_edges(graph, i);
    if (rocload_order_graph(&graph->ordered))
        report_dependency_cycles(graph);
    return graph;
}

number_vector graph_closure(struct graph *graph, const unsigned *starts, size_t count)
{
    size_t total = rocload_closure(&graph->ordered, starts, count);
    number_vector order = {NEW_ARRAY(unsigned, total), 0, total};

    for (size_t i = 0; i < total; i++) {
        unsigned number = graph->ordered.reached[i];

        if (graph->has[number] && !graph_library(graph, number)->is_list)
            order.items[order.count++] = number;
    }
    return order;
}
