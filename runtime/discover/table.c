/* An attempt's needs as a table for the core, in the order that the generator would give them. */
#include "discovery.h"

#include <stdlib.h>
#include <string.h>

/* The name that a scan would give it, if the portable table has none. It outlasts the call. */
static const char *name_of_need(const rocload_need *need)
{
    char stem[ROCLOAD_NAME_MAX];
    const char *name;

    if (need->library)
        return need->library->name;
    rocload_stem(need->file->name, stem);
    name = rocload_intern(stem);
    return name ? name : "library";
}

static int compare_needs(const void *a, const void *b)
{
    const rocload_need *left = *(const rocload_need *const *)a;
    const rocload_need *right = *(const rocload_need *const *)b;
    int difference = strcmp(left->name, right->name);

    return difference ? difference : (left->row > right->row) - (left->row < right->row);
}

static void number_needs(rocload_list *needs)
{
    for (size_t i = 0; i < needs->count; i++)
        rocload_need_at(needs, i)->name = name_of_need(rocload_need_at(needs, i));
    qsort((void *)needs->items, needs->count, sizeof *needs->items, compare_needs);
    for (size_t i = 0; i < needs->count; i++)
        rocload_need_at(needs, i)->row = (unsigned)i;
}

static void *allocate_for_graph(void *discovery, size_t size)
{
    return rocload_new_memory((rocload_discovery *)discovery, size);
}

static void order_needs(rocload_discovery *discovery, const rocload_list *needs,
                        rocload_graph *graph)
{
    graph->allocate = allocate_for_graph;
    graph->context = discovery;
    graph->count = (unsigned)needs->count;
    rocload_begin_graph(graph);
    for (size_t i = 0; i < needs->count; i++) {
        const rocload_list *links = &rocload_need_at(needs, i)->links;
        rocload_graph_edge *edges = ROCLOAD_NEW(discovery, rocload_graph_edge, links->count);

        for (size_t j = 0; j < links->count; j++) {
            const rocload_link *link = (const rocload_link *)links->items[j];

            edges[j].to = link->to->row;
            edges[j].kind = link->kind;
            edges[j].optional = link->optional;
        }
        rocload_set_edges(&graph->nodes[i], edges, links->count);
    }
    rocload_order_graph(graph);
}

static unsigned flags_of_need(rocload_discovery *discovery, const rocload_need *need)
{
    unsigned flags = need->library ? need->library->flags : 0;

    /* Whether a dependency may be absent is for each edge to say: an import never may. */
    flags &= ROCLOAD_IS_GLOBAL | ROCLOAD_IS_REUSABLE | ROCLOAD_IS_LIST |
             (need->library == discovery->target ? (unsigned)ROCLOAD_IS_OPTIONAL : 0U);
    if (need->file && !rocload_is_own(discovery, need->library) &&
        (rocload_is_common(ROCLOAD_HOST_FORMAT, need->file->name) ||
         rocload_is_os_folder(discovery, need->file->folder)))
        flags |= ROCLOAD_IS_REUSABLE;
    return flags;
}

static void fill_row(rocload_discovery *discovery, rocload_library *row, const rocload_need *need,
                     const rocload_node *node)
{
    rocload_edge *edges = ROCLOAD_NEW(discovery, rocload_edge, node->edge_count);

    row->name = need->name;
    row->file = need->file ? need->file->name : need->wanted;
    row->directory = ".";
    row->package = need->package;
    row->flags =
        flags_of_need(discovery, need) | (node->in_cycle ? (unsigned)ROCLOAD_IS_IN_CYCLE : 0U);
    /* One who looks and does not load may want the data of all. */
    if (need->file && need->library &&
        (need->library == discovery->target || discovery->request->pool))
        row->data = rocload_find_data_paths(discovery, need);
    row->edges = edges;
    row->edge_count = node->edge_count;
    for (size_t i = 0; i < node->edge_count; i++) {
        edges[i].library = node->edges[i].to;
        edges[i].flags = rocload_flags_of_edge(&node->edges[i]);
    }
}

static void fill_target(rocload_library *rows, const rocload_need *target, rocload_graph *graph)
{
    rocload_library *row = &rows[target->row];
    size_t count = rocload_closure(graph, &target->row, 1);

    row->order = graph->reached;
    for (size_t i = 0; i < count; i++)
        if (rows[graph->reached[i]].file)
            graph->reached[row->order_count++] = graph->reached[i];
}

void rocload_make_table(rocload_discovery *discovery, rocload_attempt *attempt)
{
    size_t count = attempt->needs.count;
    rocload_library *rows = ROCLOAD_NEW(discovery, rocload_library, count);
    rocload_graph *graph = ROCLOAD_NEW(discovery, rocload_graph, 1);

    number_needs(&attempt->needs);
    order_needs(discovery, &attempt->needs, graph);
    for (size_t i = 0; i < count; i++)
        fill_row(discovery, &rows[i], rocload_need_at(&attempt->needs, i), &graph->nodes[i]);
    fill_target(rows, attempt->target, graph);
    attempt->table = discovery->portable->table;
    attempt->table.libraries = rows;
    attempt->table.count = count;
    attempt->table.states = ROCLOAD_NEW(discovery, rocload_state, count);
    attempt->flags = ROCLOAD_NEW(discovery, unsigned char, count);
}
