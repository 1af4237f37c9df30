#include "escape.h"

#include <stdio.h>
#include <string.h>

size_t rocload_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
        return 0;
    return length;
}

int rocload_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static const char *copy_character(const char *text, size_t length, char *out)
{
    memcpy(out, text, length);
    out[length] = '\0';
    return text + length;
}

const char *rocload_escape_nothing(const char *text, char *out)
{
    return copy_character(text, 1, out);
}

const char *rocload_escape_terminal(const char *text, char *out)
{
    uint32_t code;
    size_t length = rocload_decode(text, &code);

    if (length && !rocload_is_control(code))
        return copy_character(text, length, out);
    snprintf(out, ROCLOAD_ESCAPE_MAX, "\\x%02x", (unsigned)(unsigned char)*text);
    return text + 1;
}

const char *rocload_escape_json(const char *text, char *out)
{
    uint32_t code;
    size_t length = rocload_decode(text, &code);

    if (!length) { /* JSON cannot hold a stray byte */
        code = 0xfffd;
        length = 1;
    } else if (code == '"' || code == '\\' || code == '\n') {
        snprintf(out, ROCLOAD_ESCAPE_MAX, "\\%c", code == '\n' ? 'n' : *text);
        return text + 1;
    } else if (!rocload_is_control(code)) {
        return copy_character(text, length, out);
    }
    snprintf(out, ROCLOAD_ESCAPE_MAX, "\\u%04x", (unsigned)code);
    return text + length;
}
