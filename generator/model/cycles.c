#include "cycles.h"

#include <limits.h>

#define KIND(kind) (1U << (kind))
#define NONE UINT_MAX

/* Tarjan's algorithm, with its stack on the heap so that a long chain cannot overflow it. */
struct tarjan {
    unsigned *component, *visit, *low;
    size_t *next_edge;
    number_vector path, open;
    unsigned visits;
};

static void enter(struct tarjan *state, unsigned node)
{
    state->visit[node] = state->low[node] = ++state->visits;
    state->component[node] = NONE;
    PUSH(state->path, node);
    PUSH(state->open, node);
}

static void leave(struct tarjan *state, unsigned node)
{
    size_t start = state->open.count;
    unsigned first = node;

    if (--state->path.count > 0) {
        unsigned *low = &state->low[state->path.items[state->path.count - 1]];

        *low = state->low[node] < *low ? state->low[node] : *low;
    }
    if (state->low[node] != state->visit[node])
        return;
    while (state->open.items[--start] != node)
        first = state->open.items[start] < first ? state->open.items[start] : first;
    while (state->open.count > start)
        state->component[state->open.items[--state->open.count]] = first;
}

/* For each node, the first node of its strongly connected component over edges of these kinds. */
static unsigned *find_components(const struct graph *graph, unsigned kinds)
{
    struct tarjan state = {.component = NEW_ARRAY(unsigned, graph->count),
                           .visit = NEW_ARRAY(unsigned, graph->count),
                           .low = NEW_ARRAY(unsigned, graph->count),
                           .next_edge = NEW_ARRAY(size_t, graph->count)};

    for (unsigned start = 0; start < graph->count; start++) {
        if (!state.visit[start])
            enter(&state, start);
        while (state.path.count > 0) {
            unsigned at = state.path.items[state.path.count - 1];
            const struct edge *edge;

            if (state.next_edge[at] == graph->nodes[at].edge_count) {
                leave(&state, at);
                continue;
            }
            edge = &graph->nodes[at].edges[state.next_edge[at]++];
            if (!(KIND(edge->kind) & kinds))
                continue;
            if (!state.visit[edge->to])
                enter(&state, edge->to);
            else if (state.component[edge->to] == NONE && state.visit[edge->to] < state.low[at])
                state.low[at] = state.visit[edge->to];
        }
    }
    return state.component;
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
        const struct node *node = &graph->nodes[steps.items[i].node];

        for (size_t j = 0; j < node->edge_count && !names.count; j++) {
            unsigned to = node->edges[j].to;
            void **seen = map_at(&reached, graph->nodes[to].library->name);

            if (node->edges[j].kind != kind || *seen)
                continue;
            *seen = &reached;
            PUSH(steps, ((struct step){to, i}));
            for (size_t at = steps.count - 1; to == start && at != 0; at = steps.items[at].from)
                PUSH(names, graph->nodes[steps.items[at].node].library->name);
        }
    }
    buffer_add(&text, graph->nodes[start].library->name);
    while (names.count > 0)
        buffer_format(&text, " -> %s", names.items[--names.count]);
    return text.text;
}

static bool has_edge_within(const struct graph *graph, unsigned node, enum edge_kind kind,
                            const unsigned *component)
{
    for (size_t i = 0; i < graph->nodes[node].edge_count; i++) {
        const struct edge *edge = &graph->nodes[node].edges[i];

        if (edge->kind == kind && component[edge->to] == component[node])
            return true;
    }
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
        const struct node *node = &graph->nodes[search->stack[--count]];

        /* Once the budget is spent, assume there is one: the edge still selects its target. */
        if (node == &graph->nodes[to] || search->budget <= node->edge_count)
            return true;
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
    return false;
}

/* Takes every weak edge inside a cycle out of the order, and puts back those that fit: stronger
 * kinds first, and by name within a kind. */
static void demote_weak_edges(struct graph *graph)
{
    enum { BUDGET = 50 * 1000 * 1000 };
    struct way_search search = {find_components(graph, ~0U), NEW_ARRAY(unsigned, graph->count),
                                BUDGET};

    for (enum edge_kind kind = EDGE_IMPORT; kind < EDGE_KIND_COUNT; kind++) {
        for (unsigned i = 0; i < graph->count; i++) {
            for (size_t j = 0; j < graph->nodes[i].edge_count; j++) {
                struct edge *edge = &graph->nodes[i].edges[j];

                if (search.component[edge->to] != search.component[i])
                    continue;
                if (kind == EDGE_IMPORT)
                    edge->orders = edge->kind == EDGE_IMPORT;
                else if (edge->kind == kind)
                    edge->orders = !has_way(graph, &search, edge->to, i);
            }
        }
    }
}

void break_cycles(struct graph *graph)
{
    const unsigned *imports = find_components(graph, KIND(EDGE_IMPORT));
    const unsigned *dependencies = find_components(graph, KIND(EDGE_DEPENDENCY));

    for (unsigned i = 0; i < graph->count; i++) {
        graph->nodes[i].group = imports[i];
        graph->nodes[i].in_cycle = has_edge_within(graph, i, EDGE_IMPORT, imports);
        if (dependencies[i] == i && has_edge_within(graph, i, EDGE_DEPENDENCY, dependencies))
            error_at(graph->nodes[i].library->location,
                     "dependency cycle: %s; remove one of these dependencies",
                     errors_capped() ? "" : describe_cycle(graph, i, EDGE_DEPENDENCY));
    }
    demote_weak_edges(graph);
}

void warn_of_import_cycles(const struct graph *graph)
{
    for (unsigned i = 0; i < graph->count; i++)
        if (graph->nodes[i].in_cycle && graph->nodes[i].group == i)
            warn_at(graph->nodes[i].library->location,
                    "import cycle on %s: %s; its members load together, but it is better to relink "
                    "one without the other",
                    platform_words[graph->platform].name, describe_cycle(graph, i, EDGE_IMPORT));
}
