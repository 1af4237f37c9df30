/* Deciding how much each library of a preload list matters, given which files are there. */
#include "request.h"

#include <string.h>

static int is_absence(rocload_status status)
{
    return status == ROCLOAD_MISSING_PACKAGE || status == ROCLOAD_MISSING_FILE;
}

/* Passes a library's marks on to what it needs. Returns whether that changed any. */
static int spread_marks(rocload_request *request, const rocload_library *library)
{
    unsigned own = *rocload_marks(request, library);
    int changed = 0;

    /* An absent optional library takes along whatever only it needs. */
    if (!(own & (ROCLOAD_FOUND | ROCLOAD_REQUIRED)))
        return 0;
    for (size_t i = 0; i < library->edge_count; i++) {
        const rocload_edge *edge = &library->edges[i];
        unsigned char *marks = &request->marks[edge->library];
        unsigned flags = edge->flags | request->table->libraries[edge->library].flags;
        unsigned gained = ROCLOAD_WANTED | (library->file ? ROCLOAD_DEPENDENCY : 0);

        if ((own & ROCLOAD_VITAL) && !(flags & ROCLOAD_IS_OPENED))
            gained |= ROCLOAD_VITAL | (flags & ROCLOAD_IS_OPTIONAL ? 0 : ROCLOAD_REQUIRED);
        changed |= (gained & ~(unsigned)*marks) != 0;
        *marks = (unsigned char)(*marks | gained);
    }
    return changed;
}

static size_t mark_libraries(rocload_request *request)
{
    const rocload_library *target = request->target;
    size_t found = 0;
    int changed = 1;

    memset(request->marks, 0, request->table->count);
    *rocload_marks(request, target) =
        (unsigned char)(ROCLOAD_WANTED | ROCLOAD_VITAL |
                        (target->flags & ROCLOAD_IS_OPTIONAL ? 0 : ROCLOAD_REQUIRED));
    spread_marks(request, target);
    /* Users come before what they use, so only an edge that closes a cycle needs another round. */
    while (changed) {
        changed = 0;
        for (size_t step = target->order_count; step-- > 0;) {
            const rocload_library *library = rocload_step(request, step);
            unsigned char *marks = rocload_marks(request, library);

            if ((*marks & (ROCLOAD_WANTED | ROCLOAD_PROBED)) == ROCLOAD_WANTED) {
                *marks |= ROCLOAD_PROBED;
                if (!is_absence(rocload_locate(request, library))) {
                    *marks |= ROCLOAD_FOUND;
                    found += (*marks & ROCLOAD_VITAL) != 0;
                }
            }
            changed |= spread_marks(request, library);
        }
    }
    return found;
}

rocload_status rocload_select(rocload_request *request, size_t *found)
{
    request->package = NULL;
    request->quiet = 1;
    *found = mark_libraries(request);
    request->quiet = 0;
    /* From the top down, so that the message is about the library nearest to what was asked for. */
    for (size_t step = request->target->order_count; step-- > 0;) {
        const rocload_library *library = rocload_step(request, step);

        if ((*rocload_marks(request, library) & (ROCLOAD_REQUIRED | ROCLOAD_FOUND)) ==
            ROCLOAD_REQUIRED)
            return rocload_locate(request, library);
    }
    return ROCLOAD_OK;
}
