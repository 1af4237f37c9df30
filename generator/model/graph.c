#include "graph.h"

/* "a -> b -> a". A breadth-first search from `start` back to itself. Each step remembers the one
 * before it. */
static const char *describe_cycle(const struct graph *graph, unsigned start, rocload_edge_kind kind)
{
    struct step {
        unsigned node;
        size_t from;
    };
    VECTOR(struct step) steps = {0};
    struct map reached = {0};
    string_vector names = {0};
    struct buffer text = {0};

    PUSH(steps, ((struct step){start, 0}));
    for (size_t i = 0; i < steps.count && !names.count; i++) {
        const rocload_node *node = &graph->ordered.nodes[steps.items[i].node];

        for (size_t j = 0; j < node->edge_count && !names.count; j++) {
            unsigned to = node->edges[j].to;

            if (node->edges[j].kind != kind || !map_add(&reached, graph_library(graph, to)->name))
                continue;
            PUSH(steps, ((struct step){to, i}));
            for (size_t at = steps.count - 1; to == start && at != 0; at = steps.items[at].from)
                PUSH(names, graph_library(graph, steps.items[at].node)->name);
        }
    }
    buffer_add(&text, graph_library(graph, start)->name);
    while (names.count > 0)
        buffer_format(&text, " -> %s", names.items[--names.count]);
    return text.text;
}

/* Reports each cycle of `dependencies` alone as an error. */
static void report_dependency_cycles(const struct graph *graph)
{
    const unsigned *components = rocload_find_components(&graph->ordered, ROCLOAD_EDGE_DEPENDENCY);

    for (unsigned i = 0; i < graph->ordered.count; i++)
        if (components[i] == i &&
            rocload_is_on_cycle(&graph->ordered, i, ROCLOAD_EDGE_DEPENDENCY, components))
            error_at(graph_library(graph, i)->location,
                     "dependency cycle: %s; remove one of these dependencies",
                     errors_capped() ? "" : describe_cycle(graph, i, ROCLOAD_EDGE_DEPENDENCY));
}

void warn_of_import_cycles(const struct graph *graph)
{
    for (unsigned i = 0; i < graph->ordered.count; i++)
        if (graph->ordered.nodes[i].in_cycle && graph->ordered.nodes[i].group == i)
            warn_at(graph_library(graph, i)->location,
                    "import cycle on %s: %s; its members load together, but it is better to relink "
                    "one without the other",
                    platform_words[graph->platform].name,
                    describe_cycle(graph, i, ROCLOAD_EDGE_IMPORT));
}

static void collect_edges(const struct graph *graph, unsigned number)
{
    const struct library *library = graph_library(graph, number);
    rocload_graph_edge *edges = NEW_ARRAY(rocload_graph_edge, library->references.count);
    size_t count = 0;

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references) {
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
