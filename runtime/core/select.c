/* Deciding how much each library of a preload list matters, given which files are there. */
#include "request.h"

#include <string.h>

/* Passes the marks of `user` on through its edges. Returns those that are new to any library. */
static unsigned spread_marks(rocload_request *request, const rocload_library *user, unsigned marks)
{
    unsigned added = 0;

    for (size_t i = 0; i < user->edge_count; i++) {
        unsigned number = user->edges[i].library;
        unsigned flags = user->edges[i].flags | request->libraries[number].flags;
        unsigned gained = ROCLOAD_WANTED | (user->file ? ROCLOAD_DEPENDENCY : ROCLOAD_ASKED_FOR);

        if ((marks & ROCLOAD_VITAL) && !(flags & ROCLOAD_IS_OPENED))
            gained |= ROCLOAD_VITAL | (flags & ROCLOAD_IS_OPTIONAL ? 0 : ROCLOAD_REQUIRED);
        added |= gained & ~(unsigned)request->marks[number];
        request->marks[number] |= (unsigned char)gained;
    }
    return added;
}

static unsigned char look_for_file(rocload_request *request)
{
    rocload_status status = rocload_locate(request);

    return status == ROCLOAD_MISSING_PACKAGE || status == ROCLOAD_MISSING_FILE ? ROCLOAD_ABSENT
                                                                               : ROCLOAD_FOUND;
}

rocload_status rocload_select(rocload_request *request)
{
    const rocload_library *target = request->target;
    rocload_edge to_target = {(unsigned)(target - request->libraries), 0};
    rocload_library caller = *target;
    const rocload_library *missing;
    unsigned added;

    /* The caller is like a list with one member. */
    if (target->file) {
        caller.file = NULL;
        caller.edges = &to_target;
        caller.edge_count = 1;
    }
    request->package = NULL;
    request->choice.family_fits = 0;
    memset(request->marks, 0, request->table->count);
    spread_marks(request, &caller, ROCLOAD_VITAL);
    /* Users come before what they use, so the last round is nearly always the second. */
    do {
        added = 0;
        missing = NULL;
        request->found = 0;
        for (size_t step = target->order_count; step-- > 0;) {
            unsigned char *marks = rocload_take(request, target->order[step]);

            if ((*marks & (ROCLOAD_WANTED | ROCLOAD_FOUND | ROCLOAD_ABSENT)) == ROCLOAD_WANTED)
                *marks |= look_for_file(request);
            request->found += (*marks & ROCLOAD_FOUND) && (*marks & ROCLOAD_VITAL);
            if (!missing && (*marks & ROCLOAD_ABSENT) && (*marks & ROCLOAD_REQUIRED))
                missing = request->library;
            /* An absent optional library takes along whatever only it needs. */
            if (*marks & (ROCLOAD_FOUND | ROCLOAD_REQUIRED))
                added |= spread_marks(request, request->library, *marks);
        }
    } while (added);
    request->library = missing ? missing : target;
    return missing ? rocload_locate(request) : ROCLOAD_OK;
}
