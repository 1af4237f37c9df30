#include "buffer.h"

#include <stdio.h>

void buffer_drain(struct buffer *buffer)
{
    if (buffer->length > 0)
        buffer->drain(buffer);
    buffer->length = 0;
}

char *buffer_reserve(struct buffer *buffer, size_t count)
{
    enum { MUCH = 64 * 1024 };

    if (buffer->drain && buffer->length >= MUCH)
        buffer_drain(buffer);
    if (buffer->length + count >= buffer->capacity) {
        size_t capacity = buffer->length + buffer->length / 2 + count + 1;

        buffer->text = arena_grow(buffer->text, buffer->capacity, capacity);
        buffer->capacity = capacity;
    }
    return buffer->text + buffer->length;
}

void buffer_append(struct buffer *buffer, const char *bytes, size_t count)
{
    char *end = buffer_reserve(buffer, count);

    buffer->length += count;
    memcpy(end, bytes, count);
    end[count] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_add_escaped(struct buffer *buffer, const char *text, rocload_escaper *escape)
{
    char piece[ROCLOAD_ESCAPE_MAX];

    while (*text) {
        text = escape(text, piece);
        buffer_add(buffer, piece);
    }
}

void buffer_add_json(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, "\"");
    buffer_add_escaped(buffer, text, rocload_escape_json);
    buffer_add(buffer, "\"");
}

void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    size_t length;

    va_copy(again, arguments);
    length = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf(buffer_reserve(buffer, length), length + 1, format, again);
    buffer->length += length;
    va_end(again);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

char *format_string(const char *format, ...)
{
    struct buffer buffer = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&buffer, format, arguments);
    va_end(arguments);
    return buffer.text;
}

const char *json_string(const char *text)
{
    struct buffer escaped = {0};

    buffer_add_json(&escaped, text);
    return escaped.text;
}

const char *upper_case(const char *text)
{
    char *upper = arena_string(text);

    for (char *c = upper; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c = (char)(*c - 'a' + 'A');
    return upper;
}

const char *count_of(size_t count, const char *noun)
{
    return format_string("%lu %s%s", (unsigned long)count, noun, count == 1 ? "" : "s");
}

const char *join_strings(string_vector items, const char *gap)
{
    struct buffer text = {0};

    buffer_add(&text, "");
    for (size_t i = 0; i < items.count; i++)
        buffer_format(&text, "%s%s", i ? gap : "", items.items[i]);
    return text.text;
}

string_vector split_string(const char *text, char separator)
{
    string_vector parts = {0};

    for (const char *part = text && *text ? text : NULL; part;) {
        const char *end = strchr(part, separator);

        PUSH(parts, end ? arena_copy(part, (size_t)(end - part)) : part);
        part = end ? end + 1 : NULL;
    }
    return parts;
}

const char *join_path(const char *folder, const char *name)
{
    struct buffer path = {0};

    if (strcmp(folder, ".") == 0)
        return name;
    if (strcmp(name, ".") == 0)
        return folder;
    buffer_add(&path, folder);
    if (*folder && folder[path.length - 1] != '/')
        buffer_add(&path, "/");
    buffer_add(&path, name);
    return path.text;
}
