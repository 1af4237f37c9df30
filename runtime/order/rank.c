/* Kahn's algorithm, on groups: it always takes the first by name of those that are ready. */
#include "order.h"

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

/* An edge that keeps a group waiting, in a list of those that lead to one group. */
struct waiter {
    unsigned group;
    const struct waiter *next;
};

struct group {
    const struct waiter *waiters;
    size_t waiting; /* this one's edges to groups that are not placed yet */
    unsigned last;  /* its last member */
};

/* Also chains each group's members through `next_member`, with 0 for the end. */
static struct group *make_groups(const rocload_graph *graph, unsigned *next_member)
{
    struct group *groups =
        (struct group *)graph->allocate(graph->context, graph->count * sizeof *groups);

    for (unsigned i = 0; i < graph->count; i++) {
        const rocload_node *node = &graph->nodes[i];
        struct group *group = &groups[node->group];
        struct waiter *waiters =
            (struct waiter *)graph->allocate(graph->context, node->edge_count * sizeof *waiters);

        if (node->group != i)
            next_member[group->last] = i;
        group->last = i;
        for (size_t j = 0; j < node->edge_count; j++) {
            unsigned needed = graph->nodes[node->edges[j].to].group;

            if (node->edges[j].orders && (needed != node->group || !node->in_cycle)) {
                waiters[j].group = node->group;
                waiters[j].next = groups[needed].waiters;
                groups[needed].waiters = &waiters[j];
                group->waiting++;
            }
        }
    }
    return groups;
}

int rocload_rank_nodes(rocload_graph *graph)
{
    unsigned *next_member = rocload_node_array(graph);
    struct group *groups = make_groups(graph, next_member);
    struct heap ready = {rocload_node_array(graph), 0};
    unsigned placed = 0;

    for (unsigned i = 0; i < graph->count; i++)
        if (graph->nodes[i].group == i && groups[i].waiting == 0)
            heap_push(&ready, i);
    while (ready.count > 0) {
        unsigned member = heap_pop(&ready);
        const struct waiter *waiter = groups[member].waiters;

        do {
            graph->nodes[member].rank = placed;
            graph->order[placed++] = member;
            member = next_member[member];
        } while (member != 0);
        for (; waiter; waiter = waiter->next)
            if (--groups[waiter->group].waiting == 0)
                heap_push(&ready, waiter->group);
    }
    return placed == graph->count;
}
