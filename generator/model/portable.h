/* A manifest as a portable table, which keeps only what no binary can show. */
#ifndef PORTABLE_H
#define PORTABLE_H

#include "rocload_discover.h"
#include "table.h"

/* Reports the roots that discovery could not follow, and the names that it could not accept. */
void manifest_check_portable(const struct manifest *manifest);

/* As table_build(). The result is the start of a rocload_portable_table. */
const rocload_table *portable_table_build(const struct manifest *manifest, enum platform platform,
                                          const number_vector *wanted);

/* NULL if the table is a fixed one. */
static inline const rocload_portable_table *as_portable(const rocload_table *table)
{
    return table->finder ? (const rocload_portable_table *)table : NULL;
}

#endif
