#include "writer.h"

#include <stdio.h>
#include <string.h>

rocload_output rocload_begin_output(char *text, size_t size)
{
    rocload_output out = {text, text ? size : 0, 0};

    if (out.size > 0)
        text[0] = '\0';
    return out;
}

void rocload_put(rocload_output *out, const char *text)
{
    for (; *text; text++, out->length++) {
        if (out->length + 1 < out->size) {
            out->text[out->length] = *text;
            out->text[out->length + 1] = '\0';
        }
    }
}

void rocload_put_escaped(rocload_output *out, const char *text, rocload_escaper *escape)
{
    char piece[ROCLOAD_ESCAPE_MAX];

    while (*text) {
        text = escape(text, piece);
        rocload_put(out, piece);
    }
}

void rocload_put_word(rocload_output *out, const char *text, rocload_escaper *escape)
{
    const char *quote = strpbrk(text, " \t\n!\"#$&'()*;<>?[\\]`{|}~") ? "'" : "";
    char piece[ROCLOAD_ESCAPE_MAX];

    rocload_put(out, quote);
    while (*text) {
        text = escape(text, piece);
        if (piece[0] == '\'')
            rocload_put_escaped(out, "'\\''", escape);
        else
            rocload_put(out, piece);
    }
    rocload_put(out, quote);
}

void rocload_put_number(rocload_output *out, size_t number)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%lu", (unsigned long)number);
    rocload_put(out, digits);
}

void rocload_put_text(rocload_output *out, const char *text)
{
    rocload_put_escaped(out, text, rocload_escape_terminal);
}
