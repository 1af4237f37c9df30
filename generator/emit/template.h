/* A strict subset of Mustache: {{value}}, {{#section}}, {{^inverted}}, {{/end}} and {{!comment}}.
 * A name that the data lacks is an error. Inside a list, `last` is true for its last item. */
#ifndef TEMPLATE_H
#define TEMPLATE_H

#include "buffer.h"

#include <stdio.h>

/* Named values. A name that is not here is looked for in `base`, and then in outer sections. */
struct scope {
    struct field *fields;
    const struct scope *base;
};

typedef VECTOR(const struct scope *) scope_vector;

/* Text is escaped as it is written out. As a section it is true unless it is NULL. */
void scope_text(struct scope *scope, const char *key, const char *text);
/* Text that is already source code, and is written as it is. */
void scope_code(struct scope *scope, const char *key, const char *code);
void scope_flag(struct scope *scope, const char *key, bool flag);
void scope_list(struct scope *scope, const char *key, scope_vector items);
/* Adds an empty scope to a list, and returns it. */
struct scope *add_scope(scope_vector *items);

/* For an escaper: writes one byte in the way that `format` says. */
#define ESCAPE_BYTE(text, out, format)                                                             \
    (snprintf(out, ROCLOAD_ESCAPE_MAX, format, (unsigned char)*(text)), (text) + 1)

/* For a string literal and for a block comment alike. The result is ASCII. */
rocload_escaper escape_c;

/* Appends to `out`. Reports a fault with the template's `name` and line, and returns false. */
bool template_render(const char *name, const char *text, const struct scope *scope,
                     rocload_escaper *escape, struct buffer *out);
/* The same for templates/`name`. */
bool render_embedded(const char *name, const struct scope *scope, rocload_escaper *escape,
                     struct buffer *out);

#endif
