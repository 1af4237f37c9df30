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

struct group {
    number_vector dependents; /* the groups that wait for this one, once for each edge */
    size_t waiting;           /* this one's edges to groups that are not placed yet */
    unsigned last;            /* its last member */
};

/* Also chains each group's members through `next_member`, with 0 for the end. */
static struct group *make_groups(const struct graph *graph, unsigned *next_member)
{
    struct group *groups = NEW_ARRAY(struct group, graph->count);

    for (unsigned i = 0; i < graph->count; i++) {
        const struct node *node = &graph->nodes[i];
        struct group *group = &groups[node->group];

        if (node->group != i)
            next_member[group->last] = i;
        group->last = i;
        for (size_t j = 0; j < node->edge_count; j++) {
            unsigned needed = graph->nodes[node->edges[j].to].group;

            if (node->edges[j].orders && (needed != node->group || !node->in_cycle)) {
                PUSH(groups[needed].dependents, node->group);
                group->waiting++;
            }
        }
    }
    return groups;
}

bool rank_nodes(struct graph *graph)
{
    unsigned *next_member = NEW_ARRAY(unsigned, graph->count);
    struct group *groups = make_groups(graph, next_member);
    struct heap ready = {NEW_ARRAY(unsigned, graph->count), 0};
    unsigned placed = 0;

    graph->order = NEW_ARRAY(unsigned, graph->count);
    for (unsigned i = 0; i < graph->count; i++)
        if (graph->nodes[i].group == i && groups[i].waiting == 0)
            heap_push(&ready, i);
    while (ready.count > 0) {
        unsigned member = heap_pop(&ready);
        number_vector dependents = groups[member].dependents;

        do {
            graph->nodes[member].rank = placed;
            graph->order[placed++] = member;
            member = next_member[member];
        } while (member != 0);
        for (size_t i = 0; i < dependents.count; i++)
            if (--groups[dependents.items[i]].waiting == 0)
                heap_push(&ready, dependents.items[i]);
    }
    return placed == graph->count;
}
