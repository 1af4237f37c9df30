#include "steps.h"

#include "plan.h"

#include <stdbool.h>

const char *const need_names[NEED_COUNT] = {"required", "optional", "opened", "indirect"};

/* Returns whether that has made any of them required. */
static bool classify_edges(const rocload_table *table, const rocload_library *from,
                           enum need *needs)
{
    bool has_added = false;

    for (size_t i = 0; i < from->edge_count; i++) {
        unsigned flags = rocload_edge_flags(table, &from->edges[i]);
        enum need *old = &needs[from->edges[i].library];
        enum need need = flags & ROCLOAD_IS_OPENED     ? NEED_OPENED
                         : flags & ROCLOAD_IS_OPTIONAL ? NEED_OPTIONAL
                                                       : NEED_REQUIRED;

        if (need < *old) {
            *old = need;
            has_added |= need == NEED_REQUIRED;
        }
    }
    return has_added;
}

void classify_steps(const rocload_table *table, const rocload_library *target, enum need *needs)
{
    bool has_added = true;

    for (size_t i = 0; i < target->order_count; i++)
        needs[target->order[i]] = NEED_INDIRECT;
    needs[rocload_index_of(table, target)] = NEED_REQUIRED;
    classify_edges(table, target, needs);
    /* Backwards, a library comes before what it needs, so only a cycle takes a third round. */
    while (has_added) {
        has_added = false;
        for (size_t i = target->order_count; i-- > 0;)
            if (needs[target->order[i]] == NEED_REQUIRED)
                has_added |= classify_edges(table, &table->libraries[target->order[i]], needs);
    }
}
