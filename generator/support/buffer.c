#include "buffer.h"

#include <stdio.h>

void buffer_drain(struct buffer *buffer)
{
    if (buffer->length > 0)
        buffer->drain(buffer);
    buffer->length = 0;
}

void buffer_grow(struct buffer *buffer, size_t count)
{
    enum { MUCH = 64 * 1024 };

    if (buffer->drain && buffer->length >= MUCH)
        buffer_drain(buffer);
    if (buffer->length + count >= buffer->capacity) {
        size_t capacity = buffer->length + buffer->length / 2 + count + 1;

        buffer->text = arena_grow(buffer->text, buffer->capacity, capacity);
        buffer->capacity = capacity;
    }
}

/* No escaper touches these, and most names are made of nothing else. */
static bool is_plain(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.' || c == '-';
}

void buffer_add_escaped(struct buffer *buffer, const char *text, rocload_escaper *escape)
{
    for (;;) {
        char piece[ROCLOAD_ESCAPE_MAX];
        size_t plain = 0;

        while (is_plain(text[plain]))
            plain++;
        buffer_append(buffer, text, plain);
        if (!text[plain])
            return;
        text = escape(text + plain, piece);
        buffer_add(buffer, piece);
    }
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

const char *join_path(const char *folder, const char *name)
{
    struct buffer path = {0};

    if (strcmp(folder, ".") == 0)
        return name;
    if (strcmp(name, ".") == 0)
        return folder;
    buffer_reserve(&path, strlen(folder) + 1 + strlen(name));
    buffer_add(&path, folder);
    if (path.length && path.text[path.length - 1] != '/')
        buffer_add(&path, "/");
    buffer_add(&path, name);
    return path.text;
}

void buffer_add_json(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, "\"");
    buffer_add_escaped(buffer, text, rocload_escape_json);
    buffer_add(buffer, "\"");
}
