/* A table as the templates see it. */
#ifndef VIEW_H
#define VIEW_H

#include "table.h"
#include "template.h"

/* `table` is NULL for a platform that was left out. */
const struct scope *view_table(const struct manifest *manifest, const rocload_table *table,
                               enum platform platform, const char *macro_prefix);

#endif
