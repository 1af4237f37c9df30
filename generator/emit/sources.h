/* What goes into the generated files: the runtime's sources, pasted in with their names given a
 * prefix, and the values that the templates see. */
#ifndef SOURCES_H
#define SOURCES_H

#include "emit.h"
#include "template.h"

/* What has been pasted into one folder. Zero it, and set the prefix. */
struct amalgam {
    const char *prefix;
    struct map pasted;     /* by path */
    struct buffer headers; /* those that have been reached, and are in no generated file yet */
};

/* Returns `text`, the output of the template `name`, with these lines replaced:
 *
 *     #include "layer/file.c"   by that file, unless an earlier call has pasted it
 *     #include "*.h"            by the headers that the pasted files include, directly or not
 *
 * Headers leave the #if that they were reached under, so one that is for one OS tests that itself.
 * A public header, whose name starts with "rocload", is pasted only where a template names it.
 * Reports a file that does not exist. */
const char *amalgamate(struct amalgam *amalgam, const char *name, const char *text);

/* Adds each Python source to `scope` under its path, such as "runtime/python/x.py", without its
 * imports. */
void add_python_sources(struct scope *scope, const char *prefix);

/* Renders templates/`name`. */
bool render_embedded(const char *name, const struct scope *scope, rocload_escaper *escape,
                     struct buffer *out);

const char *upper_case(const char *text);

/* view.c: all that the templates of emit_folder() and of emit_stubs() need */

const struct scope *view_folder(const struct manifest *manifest, const rocload_table *const *tables,
                                const struct folder_options *options);
const struct scope *view_stubs(const struct manifest *manifest, stubbed_vector libraries,
                               const struct folder_options *options);

#endif
