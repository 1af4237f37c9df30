/* The tables that need no scan: a portable one, which keeps only what no binary can show, and pure
 * Python's. */
#ifndef PORTABLE_H
#define PORTABLE_H

#include "rocload_discover.h"
#include "table.h"

/* Reports the roots that discovery could not follow, and the names that it could not accept. */
void manifest_check_portable(const struct manifest *manifest);

/* As table_build(). The result is the start of a rocload_portable_table. */
const rocload_table *portable_table_build(const struct manifest *manifest, enum platform platform,
                                          const number_vector *wanted);

/* Whether a scan has recorded imports on the platform. */
bool is_scanned(const struct manifest *manifest, enum platform platform);
/* What pure Python matches in a wheel that lacks the entry's exact file, best first. A pattern with
 * no dot stands for a stem. */
string_vector wheel_patterns(const struct library *library, enum platform platform, bool scanned);
/* A fixed table in which an entry with no exact file has the first of those. The manifest
 * `takes_patterns`. */
const rocload_table *python_table_build(const struct manifest *manifest, enum platform platform);

/* NULL if the table is a fixed one. */
static inline const rocload_portable_table *as_portable(const rocload_table *table)
{
    return table->finder ? (const rocload_portable_table *)table : NULL;
}

#endif
