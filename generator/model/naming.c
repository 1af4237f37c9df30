#include "naming.h"

#include "escape.h"
#include "text.h"

#include <string.h>

static size_t space_length(const char *text, size_t length, bool at_end)
{
    static const char *const spaces[] = {" ",        "\t",           "\r",          "\n",
                                         "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};
    char edge = (char)(length ? text[at_end ? length - 1 : 0] : 'x');

    for (size_t i = 0; (edge <= ' ' || edge > '~') && i < ROCLOAD_COUNT(spaces); i++) {
        size_t size = strlen(spaces[i]);

        if (size <= length && memcmp(text + (at_end ? length - size : 0), spaces[i], size) == 0)
            return size;
    }
    return 0;
}

char *trim_name(const char *text, size_t *length)
{
    size_t size;

    while ((size = space_length(text, *length, true)) != 0)
        *length -= size;
    /* Only a space is trimmed in front: "\temp" is a path with a forgotten backslash. */
    while (*text != '\t' && *text != '\r' && *text != '\n' &&
           (size = space_length(text, *length, false)) != 0) {
        text += size;
        *length -= size;
    }
    return (char *)text;
}

bool is_printable(const char *text)
{
    while (*text) {
        uint32_t code;
        size_t length = 1;

        if ((*text < ' ' || *text > '~') &&
            ((length = rocload_decode(text, &code)) == 0 || rocload_is_control(code)))
            return false;
        text += length;
    }
    return true;
}

bool leaves_folder(const char *component)
{
    return component[strspn(component, ". ")] == '\0' || component[1] == ':';
}

bool is_plain_name(const char *name)
{
    size_t length = strlen(name);

    trim_name(name, &length);
    return !name[length] && is_printable(name) && !strpbrk(name, "/\\*") && !leaves_folder(name);
}

bool is_identifier(const char *text)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    return *text && !text[strspn(text, allowed)] && !(*text >= '0' && *text <= '9');
}
