/* A preload list for a loader that has no graph, such as one in another language.
 *
 * It goes through the list once. Where it comes to an optional or an opened library whose file is
 * there, it goes through that one's own list, which has the indirect ones. */
#ifndef STEPS_H
#define STEPS_H

#include "rocload.h"

enum need {
    NEED_REQUIRED,
    NEED_OPTIONAL, /* it may be absent */
    NEED_OPENED,   /* it may be absent, or fail */
    NEED_INDIRECT, /* only an optional or an opened library leads to it */
    NEED_COUNT
};
extern const char *const need_names[NEED_COUNT];

/* Sets `needs`, which has an item for each row of the table, for the steps of the target's list.
 * The target itself is required. */
void classify_steps(const rocload_table *table, const rocload_library *target, enum need *needs);

#endif
