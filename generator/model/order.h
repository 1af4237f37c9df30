/* The load order: dependencies first, ties by name, the members of an import cycle together. */
#ifndef ORDER_H
#define ORDER_H

#include "graph.h"

/* Sets `rank` and `order`. Returns false if the ordering edges form a cycle. */
bool rank_nodes(struct graph *graph);

#endif
