/* The load order: dependencies first, ties by name, the members of an import cycle together. In any
 * other cycle, imports outrank `dependencies`, which outrank `opens`. */
#include "graph.h"

static unsigned *node_array(const struct graph *graph)
{
    return NEW_ARRAY(unsigned, graph->count);
}

/* Tarjan's algorithm, with its stacks on the heap so that a long chain cannot overflow. */
struct tarjan {
    unsigned *component; /* the graph's `count` while the node is in `open` */
    unsigned *visit, *low, *next_edge;
    unsigned *path, *open;
    unsigned path_count, open_count, visits;
};

static void enter_node(struct tarjan *state, const struct graph *graph, unsigned node)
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

/* For each node, the first node of its strongly connected component over the edges of one kind; of
 * any kind, for EDGE_KINDS. */
static unsigned *find_components(const struct graph *graph, enum edge_kind kind)
{
    struct tarjan state = {.component = node_array(graph),
                           .visit = node_array(graph),
                           .low = node_array(graph),
                           .next_edge = node_array(graph),
                           .path = node_array(graph),
                           .open = node_array(graph)};

    for (unsigned start = 0; start < graph->count; start++) {
        if (!state.visit[start])
            enter_node(&state, graph, start);
        while (state.path_count > 0) {
            unsigned at = state.path[state.path_count - 1];
            const struct edge *edge;

            if (state.next_edge[at] >= graph->nodes[at].edges.count) {
                leave_node(&state, at);
                continue;
            }
            edge = &graph->nodes[at].edges.items[state.next_edge[at]++];
            if (kind != EDGE_KINDS && edge->kind != kind)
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

/* Whether a node has an edge of this kind into its own component, and so lies on a cycle. */
static bool is_on_cycle(const struct graph *graph, unsigned node, enum edge_kind kind,
                        const unsigned *components)
{
    FOR_EACH (struct edge, edge, graph->nodes[node].edges)
        if (edge.kind == kind && components[edge.to] == components[node])
            return true;
    return false;
}

/* Decides whether one more edge can order its ends, by looking for a way back. */
struct way_search {
    const unsigned *component;
    unsigned *stack;
    size_t budget;
};

static bool has_way(struct graph *graph, struct way_search *search, unsigned from, unsigned to)
{
    size_t count = 0;

    graph->nodes[from].seen = ++graph->walk;
    search->stack[count++] = from;
    while (count > 0) {
        const struct graph_node *node = &graph->nodes[search->stack[--count]];

        /* Once the budget is spent, assume there is one: the edge still selects its target. */
        if (node == &graph->nodes[to] || search->budget <= node->edges.count)
            return true;
        search->budget -= node->edges.count + 1;
        FOR_EACH (struct edge, edge, node->edges) {
            if (edge.orders && search->component[edge.to] == search->component[to] &&
                graph->nodes[edge.to].seen != graph->walk) {
                graph->nodes[edge.to].seen = graph->walk;
                search->stack[count++] = edge.to;
            }
        }
    }
    return false;
}

/* Takes every weak edge inside a cycle out of the order, and puts back those that fit: stronger
 * kinds first, and by name within a kind. */
static void demote_weak_edges(struct graph *graph)
{
    enum { BUDGET = 50 * 1000 * 1000 };
    struct way_search search = {find_components(graph, EDGE_KINDS), node_array(graph), BUDGET};

    for (int kind = EDGE_IMPORT; kind < EDGE_KINDS; kind++) {
        for (unsigned i = 0; i < graph->count; i++) {
            FOR_EACH_ADDRESS (struct edge *, edge, graph->nodes[i].edges) {
                if (search.component[edge->to] != search.component[i])
                    continue;
                if (kind == EDGE_IMPORT)
                    edge->orders = edge->kind == EDGE_IMPORT;
                else if ((int)edge->kind == kind)
                    edge->orders = !has_way(graph, &search, edge->to, i);
            }
        }
    }
}

static void group_import_cycles(struct graph *graph)
{
    const unsigned *imports = find_components(graph, EDGE_IMPORT);

    for (unsigned i = 0; i < graph->count; i++) {
        graph->nodes[i].group = imports[i];
        graph->nodes[i].in_cycle = is_on_cycle(graph, i, EDGE_IMPORT, imports);
    }
}

/* Kahn's algorithm, on groups: it always takes the first by name of those that are ready. */

struct heap {
    unsigned *items;
    size_t count;
};

static void heap_push(struct heap *heap, unsigned item)
{
    size_t at = heap->count++;

    for (; at > 0 && heap->items[(at - 1) / 2] > item; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

static unsigned heap_pop(struct heap *heap)
{
    unsigned least = heap->items[0];
    unsigned last = heap->items[--heap->count];
    size_t at = 0;

    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && heap->items[child + 1] < heap->items[child];
        if (heap->items[child] >= last)
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return least;
}

struct group {
    number_vector members;
    number_vector waiters; /* a group for each edge that leads to this one */
    size_t waiting;        /* this one's edges to groups that are not placed yet */
};

static struct group *make_groups(const struct graph *graph)
{
    struct group *groups = NEW_ARRAY(struct group, graph->count);

    for (unsigned i = 0; i < graph->count; i++) {
        unsigned own = graph->nodes[i].group;

        PUSH(groups[own].members, i);
        FOR_EACH (struct edge, edge, graph->nodes[i].edges) {
            unsigned needed = graph->nodes[edge.to].group;

            if (edge.orders && needed != own) {
                PUSH(groups[needed].waiters, own);
                groups[own].waiting++;
            }
        }
    }
    return groups;
}

/* Sets `rank` and `order`. */
static void rank_nodes(struct graph *graph)
{
    struct group *groups = make_groups(graph);
    struct heap ready = {node_array(graph), 0};
    unsigned placed = 0;

    for (unsigned i = 0; i < graph->count; i++)
        if (graph->nodes[i].group == i && groups[i].waiting == 0)
            heap_push(&ready, i);
    while (ready.count > 0) {
        const struct group *group = &groups[heap_pop(&ready)];

        FOR_EACH (unsigned, member, group->members) {
            graph->nodes[member].rank = placed;
            graph->order[placed++] = member;
        }
        FOR_EACH (unsigned, waiter, group->waiters)
            if (--groups[waiter].waiting == 0)
                heap_push(&ready, waiter);
    }
}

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

        for (size_t j = 0; j < node->edges.count && !names.count; j++) {
            unsigned to = node->edges.items[j].to;

            if (node->edges.items[j].kind != kind ||
                !map_add(&reached, graph_library(graph, to)->name))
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
static edge_vector collect_edges(const struct graph *graph, unsigned number)
{
    edge_vector edges = {0};
    size_t kept = 0;

    FOR_EACH_ADDRESS (const struct reference *, reference,
                      graph_library(graph, number)->references) {
        unsigned target = (unsigned)reference->target->index;

        if ((reference->platforms & ONLY(graph->platform)) && graph->has[target] &&
            (target != number || reference->kind == EDGE_DEPENDENCY))
            PUSH(edges, ((struct edge){target, reference->kind, reference->optional, true}));
    }
    SORT(edges, compare_edges);
    FOR_EACH (struct edge, edge, edges) {
        if (kept > 0 && edges.items[kept - 1].to == edge.to)
            edges.items[kept - 1].optional |= edge.optional;
        else
            edges.items[kept++] = edge;
    }
    edges.count = kept;
    return edges;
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
    for (unsigned i = 0; i < count; i++)
        graph->has[i] = library_is_on(graph_library(graph, i), platform);
    for (unsigned i = 0; i < count; i++)
        if (graph->has[i])
            graph->nodes[i].edges = collect_edges(graph, i);
    group_import_cycles(graph);
    demote_weak_edges(graph);
    rank_nodes(graph);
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
number_vector graph_closure(struct graph *graph, number_vector starts)
{
    number_vector ranks = {0};
    number_vector order;

    graph->walk++;
    FOR_EACH (unsigned, start, starts)
        reach_node(graph, &ranks, start);
    FOR_EACH (unsigned, rank, ranks)
        FOR_EACH (struct edge, edge, graph->nodes[graph->order[rank]].edges)
            reach_node(graph, &ranks, edge.to);
    SORT(ranks, compare_ranks);
    order = (number_vector){ranks.items, 0, ranks.count};
    FOR_EACH (unsigned, rank, ranks)
        if (graph->has[graph->order[rank]] && !graph_library(graph, graph->order[rank])->is_list)
            order.items[order.count++] = graph->order[rank];
    return order;
}
