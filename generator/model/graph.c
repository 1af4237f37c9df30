#include "graph.h"

#include <stdlib.h>

/* "a -> b -> a". A breadth-first search from `start` back to itself. Each step remembers the one
 * before it. */
static const char *describe_cycle(const struct graph *graph, unsigned start, enum edge_kind kind)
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
        const struct graph_node *node = &graph->nodes[steps.items[i].node];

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
    const unsigned *components = find_components(graph, EDGE_DEPENDENCY);

    for (unsigned i = 0; i < graph->count; i++)
        if (components[i] == i && is_on_cycle(graph, i, EDGE_DEPENDENCY, components))
            error_at(graph_library(graph, i)->location,
                     "dependency cycle: %s; remove one of these dependencies",
                     errors_capped() ? "" : describe_cycle(graph, i, EDGE_DEPENDENCY));
}

void warn_of_import_cycles(const struct graph *graph)
{
    for (unsigned i = 0; i < graph->count; i++)
        if (graph->nodes[i].in_cycle && graph->nodes[i].group == i)
            warn_at(graph_library(graph, i)->location,
                    "import cycle on %s: %s; its members load together, but it is better to relink "
                    "one without the other",
                    platform_words[graph->platform].name, describe_cycle(graph, i, EDGE_IMPORT));
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *left = a;
    const struct edge *right = b;

    if (left->to != right->to)
        return left->to < right->to ? -1 : 1;
    return (int)left->kind - (int)right->kind;
}

/* Of several edges to one target, the strongest stays. */
static void collect_edges(const struct graph *graph, unsigned number)
{
    const struct library *library = graph_library(graph, number);
    struct graph_node *node = &graph->nodes[number];
    struct edge *edges = node->edges = NEW_ARRAY(struct edge, library->references.count);
    size_t count = 0;

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references) {
        unsigned target = (unsigned)reference->target->index;

        if ((reference->platforms & ONLY(graph->platform)) && graph->has[target] &&
            (target != number || reference->kind == EDGE_DEPENDENCY))
            edges[count++] = (struct edge){target, reference->kind, reference->optional, true};
    }
    qsort(edges, count, sizeof *edges, compare_edges);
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
    unsigned count = (unsigned)manifest->sorted.count;

    *graph = (struct graph){manifest,
                            platform,
                            NEW_ARRAY(bool, count),
                            NEW_ARRAY(struct graph_node, count),
                            count,
                            .order = NEW_ARRAY(unsigned, count)};
    for (unsigned i = 0; i < count; i++) {
        graph->has[i] = library_is_on(graph_library(graph, i), platform);
        graph->nodes[i].group = i;
    }
    for (unsigned i = 0; i < count; i++)
        if (graph->has[i])
            collect_edges(graph, i);
    if (order_graph(graph))
        report_dependency_cycles(graph);
    return graph;
}

static int compare_ranks(const void *a, const void *b)
{
    return (*(const unsigned *)a > *(const unsigned *)b) -
           (*(const unsigned *)a < *(const unsigned *)b);
}

static void reach_node(struct graph *graph, number_vector *ranks, unsigned number)
{
    if (graph->nodes[number].seen != graph->walk)
        PUSH(*ranks, graph->nodes[number].rank);
    graph->nodes[number].seen = graph->walk;
}

/* A closure holds all that its members need, so its own order is the whole graph's with gaps. */
number_vector graph_closure(struct graph *graph, const unsigned *starts, size_t count)
{
    number_vector ranks = {0};
    number_vector order;

    graph->walk++;
    for (size_t i = 0; i < count; i++)
        reach_node(graph, &ranks, starts[i]);
    for (size_t i = 0; i < ranks.count; i++) {
        const struct graph_node *node = &graph->nodes[graph->order[ranks.items[i]]];

        for (size_t j = 0; j < node->edge_count; j++)
            reach_node(graph, &ranks, node->edges[j].to);
    }
    SORT(ranks, compare_ranks);
    order = (number_vector){ranks.items, 0, ranks.count};
    FOR_EACH (unsigned, rank, ranks)
        if (graph->has[graph->order[rank]] && !graph_library(graph, graph->order[rank])->is_list)
            order.items[order.count++] = graph->order[rank];
    return order;
}
