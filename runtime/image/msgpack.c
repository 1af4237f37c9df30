#include "msgpack.h"

#include <string.h>

enum msgpack_kind { MSGPACK_OTHER, MSGPACK_TEXT, MSGPACK_ARRAY, MSGPACK_MAP };

static void advance(rocload_msgpack *in, uint64_t count)
{
    if (in->at > in->end || count > in->end - in->at)
        in->image->failed = 1;
    else
        in->at += count;
}

static uint64_t take_big_endian(rocload_msgpack *in, unsigned width)
{
    uint64_t number = 0;

    for (; width > 0; width--) {
        number = number << 8 | rocload_image_number(in->image, in->at, 1);
        advance(in, 1);
    }
    return in->image->failed ? 0 : number;
}

/* Reads a value's first bytes. `count` is that of its pairs, its items, or else its other bytes. */
static enum msgpack_kind take_header(rocload_msgpack *in, uint64_t *count)
{
    unsigned tag = (unsigned)take_big_endian(in, 1);

    *count = 0;
    if (tag >= 0x80 && tag < 0xc0) { /* fixmap, fixarray, fixstr */
        *count = tag & (tag < 0xa0 ? 0x0fU : 0x1fU);
        return tag < 0x90 ? MSGPACK_MAP : tag < 0xa0 ? MSGPACK_ARRAY : MSGPACK_TEXT;
    }
    if (tag >= 0xc4 && tag <= 0xc9) { /* bin; ext, which has a type too */
        *count = take_big_endian(in, 1U << (tag - 0xc4) % 3) + (tag >= 0xc7);
    } else if (tag >= 0xca && tag <= 0xd3) { /* float, uint, int */
        *count = 1U << (tag & 3);
    } else if (tag >= 0xd4 && tag <= 0xd8) { /* fixext */
        *count = 1 + (1U << (tag - 0xd4));
    } else if (tag >= 0xd9 && tag <= 0xdb) {
        *count = take_big_endian(in, 1U << (tag - 0xd9));
        return MSGPACK_TEXT;
    } else if (tag >= 0xdc && tag <= 0xdf) {
        *count = take_big_endian(in, tag & 1 ? 4 : 2);
        return tag < 0xde ? MSGPACK_ARRAY : MSGPACK_MAP;
    }
    return MSGPACK_OTHER;
}

static uint64_t expect_kind(rocload_msgpack *in, enum msgpack_kind kind)
{
    uint64_t count;

    in->image->failed |= take_header(in, &count) != kind;
    return in->image->failed ? 0 : count;
}

uint64_t rocload_msgpack_map(rocload_msgpack *in)
{
    return expect_kind(in, MSGPACK_MAP);
}

uint64_t rocload_msgpack_array(rocload_msgpack *in)
{
    return expect_kind(in, MSGPACK_ARRAY);
}

void rocload_msgpack_text(rocload_msgpack *in, char *text, size_t size)
{
    uint64_t length = expect_kind(in, MSGPACK_TEXT);
    size_t kept = length < size ? (size_t)length : 0;

    rocload_image_copy(in->image, in->at, text, kept);
    text[kept] = '\0';
    advance(in, length);
}

void rocload_msgpack_skip(rocload_msgpack *in)
{
    for (uint64_t values = 1, count; values > 0 && !in->image->failed; values--) {
        enum msgpack_kind kind = take_header(in, &count);

        if (kind == MSGPACK_MAP || kind == MSGPACK_ARRAY)
            values += kind == MSGPACK_MAP ? 2 * count : count;
        else
            advance(in, count);
    }
}

void rocload_msgpack_find(rocload_msgpack *in, const char *key)
{
    for (uint64_t left = rocload_msgpack_map(in); left > 0 && !in->image->failed; left--) {
        char name[32];

        rocload_msgpack_text(in, name, sizeof name);
        if (strcmp(name, key) == 0)
            return;
        rocload_msgpack_skip(in);
    }
    in->image->failed = 1;
}
