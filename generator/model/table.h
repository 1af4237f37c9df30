/* A graph as the runtime's own table, which `generate` prints and `load` runs. */
#ifndef TABLE_H
#define TABLE_H

#include "graph.h"
#include "rocload.h"

/* The lengths of one platform's preload lists, added up. A chain of n libraries has n * n / 2. */
enum { MAX_PRELOAD_STEPS = 1000000 };

/* Gives a preload list to the nodes in `wanted`, or to all if that is NULL. Reports lists that are
 * too long, and then returns NULL. */
const rocload_table *table_build(struct graph *graph, const number_vector *wanted);

#endif
