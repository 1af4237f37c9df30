#include "encoding.h"

#include <string.h>

struct encoding {
    size_t width;
    bool big_endian;
};

static uint32_t unit_at(struct buffer bytes, size_t at, struct encoding encoding)
{
    uint32_t unit = 0;

    for (size_t i = 0; i < encoding.width; i++)
        unit = unit << 8 |
               (unsigned char)bytes.text[at + (encoding.big_endian ? i : encoding.width - 1 - i)];
    return unit;
}

/* A manifest starts with a byte-order mark or an ASCII character, and either gives it away. */
static struct encoding detect(struct buffer bytes)
{
    static const struct encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};

    for (size_t i = 0; i < ROCLOAD_COUNT(wide); i++) {
        uint32_t first = bytes.length >= wide[i].width ? unit_at(bytes, 0, wide[i]) : 0;

        if (first == 0xfeff || (first > 0 && first < 0x80))
            return wide[i];
    }
    return (struct encoding){1, false};
}

static void add_character(struct buffer *text, uint32_t code)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];

    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        buffer_add(text, "\xff");
        return;
    }
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[length] | code);
    buffer_append(text, bytes, length);
}

static struct buffer convert(struct buffer bytes, struct encoding encoding)
{
    struct buffer text = {0};

    buffer_add(&text, "");
    for (size_t at = 0; at + encoding.width <= bytes.length; at += encoding.width) {
        uint32_t code = unit_at(bytes, at, encoding);

        if (encoding.width == 2 && code >> 10 == 0xd800 >> 10 && at + 4 <= bytes.length &&
            unit_at(bytes, at + 2, encoding) >> 10 == 0xdc00 >> 10) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(bytes, at, encoding) & 0x3ff));
        }
        add_character(&text, code);
    }
    return text;
}

struct buffer decode_text(struct buffer bytes)
{
    struct encoding encoding = detect(bytes);
    struct buffer text = encoding.width == 1 ? bytes : convert(bytes, encoding);
    size_t start = 0;

    /* A tool that does not know of the mark may add another. */
    while (text.length - start >= 3 && memcmp(text.text + start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    if (start > 0) {
        text.length -= start;
        memmove(text.text, text.text + start, text.length + 1);
    }
    return text;
}
