/* Making text from manifests and binaries harmless on a terminal and in JSON. */
#ifndef ROCLOAD_ESCAPE_H
#define ROCLOAD_ESCAPE_H

#include "text.h"

/* Decodes the UTF-8 character at `text` and returns its length, or 0 if it is not valid. */
ROCLOAD_PRIVATE size_t rocload_decode(const char *text, uint32_t *code);

/* Whether a terminal would act on this character, or reorder text for it, and not show it. */
ROCLOAD_PRIVATE int rocload_is_control(uint32_t code);

/* An escaper writes the safe form of the character at `text` to `out`, NUL-terminated, and
 * returns the start of the next character. */
enum { ROCLOAD_ESCAPE_MAX = 16 };
typedef const char *rocload_escaper(const char *text, char *out);

ROCLOAD_PRIVATE const char *rocload_escape_nothing(const char *text, char *out);
ROCLOAD_PRIVATE const char *rocload_escape_terminal(const char *text, char *out);
ROCLOAD_PRIVATE const char *rocload_escape_json(const char *text, char *out);

#endif
