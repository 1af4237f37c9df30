/* Text that grows, in the arena. */
#ifndef BUFFER_H
#define BUFFER_H

#include "arena.h"
#include "escape.h"

#include <stdarg.h>
#include <string.h>

/* A zeroed buffer is empty. After any append, `text` is NUL-terminated. */
struct buffer {
    char *text;
    size_t length, capacity;
    /* If it is set, it takes the text away whenever there is much of it. */
    void (*drain)(struct buffer *buffer);
};

/* Hands all the text to `drain`. */
void buffer_drain(struct buffer *buffer);

/* Makes room for `count` more bytes and a NUL, and returns where they go. */
char *buffer_reserve(struct buffer *buffer, size_t count);
void buffer_append(struct buffer *buffer, const char *bytes, size_t count);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_escaped(struct buffer *buffer, const char *text, rocload_escaper *escape);
/* As a JSON string, in its quotes. */
void buffer_add_json(struct buffer *buffer, const char *text);
void buffer_format(struct buffer *buffer, const char *format, ...) ROCLOAD_PRINTF(2, 3);
void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
    ROCLOAD_PRINTF(2, 0);

/* A new string. */
char *format_string(const char *format, ...) ROCLOAD_PRINTF(1, 2);
/* A new string: what buffer_add_json() adds. */
const char *json_string(const char *text);
/* A new string, with ASCII letters in upper case. */
const char *upper_case(const char *text);
/* A new string: "1 file" or "2 files". */
const char *count_of(size_t count, const char *noun);
/* A new string: the items, with `gap` between each two. */
const char *join_strings(string_vector items, const char *gap);
/* The parts of `text` between its separators, empty ones too; none if it is NULL or "". */
string_vector split_string(const char *text, char separator);
/* A new string: `folder`/`name`, or either alone if the other is ".". */
const char *join_path(const char *folder, const char *name);

#endif
