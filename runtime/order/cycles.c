#include "order.h"

/* Tarjan's algorithm, with its stacks on the heap so that a long chain cannot overflow. */
struct tarjan {
    unsigned *component; /* the graph's `count` while the node is in `open` */
    unsigned *visit, *low, *next_edge;
    unsigned *path, *open;
    unsigned path_count, open_count, visits;
};

static void enter_node(struct tarjan *state, const rocload_graph *graph, unsigned node)
{
    state->visit[node] = state->low[node] = ++state->visits;
    state->component[node] = graph->count;
    state->path[state->path_count++] = node;
    state->open[state->open_count++] = node;
}

static void leave_node(struct tarjan *state, unsigned node)
{
    unsigned start = state->open_count;
    unsigned first = node;

    if (--state->path_count > 0) {
        unsigned *low = &state->low[state->path[state->path_count - 1]];

        *low = state->low[node] < *low ? state->low[node] : *low;
    }
    if (state->low[node] != state->visit[node])
        return;
    while (state->open[--start] != node)
        first = state->open[start] < first ? state->open[start] : first;
    while (state->open_count > start)
        state->component[state->open[--state->open_count]] = first;
}

unsigned *rocload_find_components(const rocload_graph *graph, rocload_edge_kind kind)
{
    struct tarjan state;

    state.component = rocload_node_array(graph);
    state.visit = rocload_node_array(graph);
    state.low = rocload_node_array(graph);
    state.next_edge = rocload_node_array(graph);
    state.path = rocload_node_array(graph);
    state.open = rocload_node_array(graph);
    state.path_count = state.open_count = state.visits = 0;
    for (unsigned start = 0; start < graph->count; start++) {
        if (!state.visit[start])
            enter_node(&state, graph, start);
        while (state.path_count > 0) {
            unsigned at = state.path[state.path_count - 1];
            const rocload_graph_edge *edge;

            if (state.next_edge[at] == graph->nodes[at].edge_count) {
                leave_node(&state, at);
                continue;
            }
            edge = &graph->nodes[at].edges[state.next_edge[at]++];
            if (kind != ROCLOAD_EDGE_KINDS && edge->kind != kind)
                continue;
            if (!state.visit[edge->to])
                enter_node(&state, graph, edge->to);
            else if (state.component[edge->to] == graph->count &&
                     state.visit[edge->to] < state.low[at])
                state.low[at] = state.visit[edge->to];
        }
    }
    return state.component;
}

int rocload_is_on_cycle(const rocload_graph *graph, unsigned node, rocload_edge_kind kind,
                        const unsigned *components)
{
    for (size_t i = 0; i < graph->nodes[node].edge_count; i++) {
        const rocload_graph_edge *edge = &graph->nodes[node].edges[i];

        if (edge->kind == kind && components[edge->to] == components[node])
            return 1;
    }
    return 0;
}

/* Decides whether one more edge can order its ends, by looking for a way back. */
struct way_search {
    const unsigned *component;
    unsigned *stack;
    size_t budget;
};

static int has_way(rocload_graph *graph, struct way_search *search, unsigned from, unsigned to)
{
    size_t count = 0;

    graph->nodes[from].seen = ++graph->walk;
    search->stack[count++] = from;
    while (count > 0) {
        const rocload_node *node = &graph->nodes[search->stack[--count]];

        /* Once the budget is spent, assume there is one: the edge still selects its target. */
        if (node == &graph->nodes[to] || search->budget <= node->edge_count)
            return 1;
        search->budget -= node->edge_count + 1;
        for (size_t i = 0; i < node->edge_count; i++) {
            unsigned next = node->edges[i].to;

            if (node->edges[i].orders && search->component[next] == search->component[to] &&
                graph->nodes[next].seen != graph->walk) {
                graph->nodes[next].seen = graph->walk;
                search->stack[count++] = next;
            }
        }
    }
    return 0;
}

/* Takes every weak edge inside a cycle out of the order, and puts back those that fit: stronger
 * kinds first, and by name within a kind. */
static void demote_weak_edges(rocload_graph *graph)
{
    enum { BUDGET = 50 * 1000 * 1000 };
    struct way_search search = {rocload_find_components(graph, ROCLOAD_EDGE_KINDS),
                                rocload_node_array(graph), BUDGET};

    for (int kind = ROCLOAD_EDGE_IMPORT; kind < ROCLOAD_EDGE_KINDS; kind++) {
        for (unsigned i = 0; i < graph->count; i++) {
            for (size_t j = 0; j < graph->nodes[i].edge_count; j++) {
                rocload_graph_edge *edge = &graph->nodes[i].edges[j];

                if (search.component[edge->to] != search.component[i])
                    continue;
                if (kind == ROCLOAD_EDGE_IMPORT)
                    edge->orders = edge->kind == ROCLOAD_EDGE_IMPORT;
                else if ((int)edge->kind == kind)
                    edge->orders = !has_way(graph, &search, edge->to, i);
            }
        }
    }
}

void rocload_break_cycles(rocload_graph *graph)
{
    const unsigned *imports = rocload_find_components(graph, ROCLOAD_EDGE_IMPORT);

    for (unsigned i = 0; i < graph->count; i++) {
        graph->nodes[i].group = imports[i];
        graph->nodes[i].in_cycle = rocload_is_on_cycle(graph, i, ROCLOAD_EDGE_IMPORT, imports);
    }
    demote_weak_edges(graph);
}
