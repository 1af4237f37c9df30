/* Telling of a graph's cycles. */
#ifndef CYCLES_H
#define CYCLES_H

#include "graph.h"

/* Reports each cycle of `dependencies` alone as an error. */
void report_dependency_cycles(const struct graph *graph);

/* Warns of each cycle of imports. */
void warn_of_import_cycles(const struct graph *graph);

#endif
