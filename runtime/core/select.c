/* Deciding how much each library of a preload list matters, given which files are there. */
#include "request.h"

#include <string.h>

/* Marks one library as wanted, as `role`. Returns whether that adds to what it had. */
static int want(rocload_request *request, const rocload_edge *edge, unsigned role, int must_load)
{
    unsigned edge_flags = rocload_edge_flags(request->table, edge);
    unsigned before = request->flags[edge->library];
    unsigned after = before | ROCLOAD_WANTED | role;

    if (must_load && !(edge_flags & ROCLOAD_IS_OPENED)) {
        after |= ROCLOAD_MUST_LOAD;
        if (!(edge_flags & ROCLOAD_IS_OPTIONAL))
            after |= ROCLOAD_MUST_EXIST;
    }
    request->flags[edge->library] = (unsigned char)after;
    return after != before;
}

static void want_target(rocload_request *request)
{
    const rocload_library *target = request->target;
    rocload_edge to_target = {(unsigned)rocload_index_of(request->table, target), 0};

    if (target->file)
        want(request, &to_target, ROCLOAD_ASKED_FOR, 1);
    else
        for (size_t i = 0; i < target->edge_count; i++)
            want(request, &target->edges[i], ROCLOAD_ASKED_FOR, 1);
}

/* Looks for a wanted library's file, and wants what it needs. Returns whether that added anything.
 */
static int follow_step(rocload_request *request, size_t step)
{
    unsigned char *flags = rocload_set_current(request, step);
    const rocload_library *library = request->current;
    int added = 0;

    if ((*flags & ROCLOAD_WANTED) && !(*flags & (ROCLOAD_FOUND | ROCLOAD_ABSENT))) {
        rocload_status status = rocload_locate(request, 0);
        int is_absent = status == ROCLOAD_MISSING_PACKAGE || status == ROCLOAD_MISSING_FILE;

        *flags |= is_absent ? ROCLOAD_ABSENT : ROCLOAD_FOUND;
        if (status == ROCLOAD_UNREADABLE)
            *flags |= ROCLOAD_FAILED;
    }
    /* An absent optional library takes along whatever only it needs. */
    if (*flags & (ROCLOAD_FOUND | ROCLOAD_MUST_EXIST))
        for (size_t i = 0; i < library->edge_count; i++)
            added |=
                want(request, &library->edges[i], ROCLOAD_DEPENDENCY, *flags & ROCLOAD_MUST_LOAD);
    return added;
}

rocload_status rocload_select(rocload_request *request)
{
    const rocload_library *target = request->target;
    const rocload_library *missing = NULL;
    int added;

    request->folders.count = request->folders.used = 0;
    request->needs_search = request->choice.family_fits = 0;
    memset(request->flags, 0, request->table->count);
    want_target(request);
    /* Backwards, a library comes before what it needs, so only a cycle takes a third round. */
    do {
        added = 0;
        for (size_t step = target->order_count; step-- > 0;)
            added |= follow_step(request, step);
    } while (added);

    request->found = 0;
    for (size_t step = 0; step < target->order_count; step++) {
        unsigned flags = *rocload_set_current(request, step);

        if (!(flags & ROCLOAD_MUST_LOAD))
            continue;
        if ((flags & ROCLOAD_FOUND) && !(flags & ROCLOAD_FAILED))
            request->found++;
        else if (flags & (ROCLOAD_FAILED | ROCLOAD_MUST_EXIST))
            missing = request->current; /* the last is the nearest to the target */
    }
    request->current = missing ? missing : target;
    return missing ? rocload_locate(request, 0) : ROCLOAD_OK;
}
