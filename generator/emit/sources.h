/* The runtime's sources, made ready to be pasted into one file. */
#ifndef SOURCES_H
#define SOURCES_H

#include "template.h"

/* Adds each runtime source and the licence to `scope` under its path, such as
 * "runtime/core/api.c", with its local #includes or its imports taken out and its names given
 * `prefix`. */
void add_sources(struct scope *scope, const char *prefix);

/* The text of an embedded file, or NULL. */
const char *embedded_text(const char *path);

/* Renders templates/`name`. */
bool render_embedded(const char *name, const struct scope *scope, rocload_escaper *escape,
                     struct buffer *out);

const char *upper_case(const char *text);

#endif
