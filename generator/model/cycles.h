/* What becomes of cycles: imports outrank `dependencies`, which outrank `opens`. */
#ifndef CYCLES_H
#define CYCLES_H

#include "graph.h"

/* Groups each cycle of imports, reports each cycle of `dependencies` alone, and clears `orders` on
 * weaker edges until the groups can be ordered. */
void break_cycles(struct graph *graph);

/* Warns of each cycle of imports. */
void warn_of_import_cycles(const struct graph *graph);

#endif
