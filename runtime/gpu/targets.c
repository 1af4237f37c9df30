/* Sets of targets. A set stands for all the GPUs that one of its members is for. */
#include "target.h"

#include <string.h>

/* As their IDs sort, but with no need to spell them. */
static int compare_targets(const rocload_target *a, const rocload_target *b)
{
    int order = strcmp(a->processor, b->processor);
    int a_rank = a->sramecc ? a->sramecc : a->xnack ? 'x' : 0;
    int b_rank = b->sramecc ? b->sramecc : b->xnack ? 'x' : 0;

    return order ? order : a_rank != b_rank ? a_rank - b_rank : a->xnack - b->xnack;
}

void rocload_add_target(rocload_targets *targets, const rocload_target *target)
{
    size_t at = 0;

    for (size_t end = targets->count; at < end;) {
        size_t middle = (at + end) / 2;
        int order = compare_targets(&targets->items[middle], target);

        if (order == 0)
            return;
        if (order < 0)
            at = middle + 1;
        else
            end = middle;
    }
    if (targets->count == ROCLOAD_MOST_TARGETS) {
        targets->has_overflowed = 1;
        return;
    }
    memmove(targets->items + at + 1, targets->items + at, (targets->count++ - at) * sizeof *target);
    targets->items[at] = *target;
}

void rocload_add_targets(rocload_targets *targets, const rocload_targets *more)
{
    targets->has_overflowed |= more->has_overflowed;
    for (size_t i = 0; i < more->count; i++)
        rocload_add_target(targets, &more->items[i]);
}

void rocload_intersect_targets(rocload_targets *targets, const rocload_targets *other)
{
    rocload_targets before;

    targets->has_overflowed |= other->has_overflowed;
    if (targets->count == other->count &&
        memcmp(targets->items, other->items, other->count * sizeof other->items[0]) == 0)
        return;
    before = *targets;
    targets->count = 0;
    for (size_t i = 0; i < before.count; i++) {
        for (size_t j = 0; j < other->count; j++) {
            rocload_target common;

            if (rocload_common_target(&before.items[i], &other->items[j], &common))
                rocload_add_target(targets, &common);
        }
    }
}

static int has_code_for(const rocload_targets *targets, const rocload_target *gpu)
{
    rocload_target common;

    for (size_t i = 0; i < targets->count; i++)
        if (rocload_common_target(&targets->items[i], gpu, &common) &&
            strcmp(common.processor, gpu->processor) == 0)
            return 1;
    return 0;
}

rocload_fit rocload_fit_of(const rocload_targets *targets, const rocload_target *gpu)
{
    static const char states[] = "+-";
    unsigned fitting = 0;

    for (unsigned i = 0; i < 4; i++) { /* each state that the GPU may be in */
        rocload_target state = *gpu;

        if (!state.sramecc)
            state.sramecc = states[i / 2];
        if (!state.xnack)
            state.xnack = states[i % 2];
        fitting += (unsigned)has_code_for(targets, &state);
    }
    return fitting == 4                         ? ROCLOAD_FITS
           : fitting || targets->has_overflowed ? ROCLOAD_MAY_FIT
                                                : ROCLOAD_DOES_NOT_FIT;
}
