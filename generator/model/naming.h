/* What may be a name in a manifest. The reader refuses the rest, and a scan never writes it. */
#ifndef NAMING_H
#define NAMING_H

#include <stdbool.h>
#include <stddef.h>

/* Leaves out the spaces around `*length` bytes of text, no-break and zero-width ones too. */
char *trim_name(const char *text, size_t *length);
/* Valid UTF-8 with no control character. */
bool is_printable(const char *text);
/* Whether this path component names no child of its folder: "..", a drive, or dots and spaces that
 * Windows strips down to one of those. */
bool leaves_folder(const char *component);
/* One path component that is not a pattern, and reads back as it was written. */
bool is_plain_name(const char *name);
/* One that any C compiler and assembler takes. */
bool is_identifier(const char *text);

#endif
