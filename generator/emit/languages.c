#include "languages.h"

#include <stdio.h>
#include <string.h>

/* Writes one byte in the way that `format` says. */
#define ESCAPE_BYTE(text, out, format)                                                             \
    (snprintf(out, ROCLOAD_ESCAPE_MAX, format, (unsigned char)*(text)), (text) + 1)

const char *escape_c(const char *text, char *out)
{
    /* "??" starts a trigraph; a slash beside a star opens or closes a comment. */
    if (*text < ' ' || *text > '~' || (text[0] == '?' && text[1] == '?') ||
        (text[0] == '*' && text[1] == '/') || (text[0] == '/' && text[1] == '*'))
        return ESCAPE_BYTE(text, out, "\\%03o");
    if (*text == '"' || *text == '\\')
        return ESCAPE_BYTE(text, out, "\\%c");
    return rocload_escape_nothing(text, out);
}

const char *escape_dot(const char *text, char *out)
{
    if (*text == '"' || *text == '\\')
        return ESCAPE_BYTE(text, out, "\\%c");
    if (*text == '&') /* Graphviz expands entities in any label */
        return ESCAPE_BYTE(text, out, "&#%d;");
    return rocload_escape_terminal(text, out);
}

const char *escape_mermaid(const char *text, char *out)
{
    /* Labels are HTML and Markdown at once, so no punctuation is trusted. */
    if (*text > ' ' && *text <= '~' && *text != '+')
        return ESCAPE_BYTE(text, out, "#%d;");
    return rocload_escape_terminal(text, out);
}

const char *escape_make(const char *text, char *out)
{
    if (*text == '$')
        return ESCAPE_BYTE(text, out, "$%c");
    /* A drive's colon needs no escape, and not every reader accepts one there. */
    if (strchr(" \t#", *text) || (*text == ':' && text[1] != '/'))
        return ESCAPE_BYTE(text, out, "\\%c");
    return rocload_escape_nothing(text, out);
}
