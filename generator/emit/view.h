/* Tables as the templates see them. */
#ifndef VIEW_H
#define VIEW_H

#include "stubs.h"
#include "table.h"
#include "template.h"

const char *spell_number(size_t number);

/* `table` is NULL for a platform that was left out. */
const struct scope *view_table(const struct manifest *manifest, const rocload_table *table,
                               enum platform platform, const char *macro_prefix);

/* Adds what rocload_stubs.c.in needs. */
void view_stubs(stubbed_vector libraries, struct scope *scope);

#endif
