/* Text that is counted to its end and stored as far as it fits, as by snprintf. */
#ifndef ROCLOAD_WRITER_H
#define ROCLOAD_WRITER_H

#include "escape.h"

typedef struct rocload_output {
    char *text;
    size_t size, length;
} rocload_output;

ROCLOAD_PRIVATE rocload_output rocload_begin_output(char *text, size_t size);
ROCLOAD_PRIVATE void rocload_put(rocload_output *out, const char *text);
ROCLOAD_PRIVATE void rocload_put_escaped(rocload_output *out, const char *text,
                                         rocload_escaper *escape);
ROCLOAD_PRIVATE void rocload_put_number(rocload_output *out, size_t number);
/* As one word of a POSIX shell: in quotes, if it needs them. */
ROCLOAD_PRIVATE void rocload_put_word(rocload_output *out, const char *text,
                                      rocload_escaper *escape);
/* Made harmless for a terminal. */
ROCLOAD_PRIVATE void rocload_put_text(rocload_output *out, const char *text);

#endif
