/* libzstd would allocate a frame's whole window, up to 128 MiB. The first block refers to nothing
 * before it, so it is decoded as a small frame of its own. The fields are those of RFC 8878. */
#include "device.h"

#include <string.h>
#include <zstd.h>

enum { BLOCK_HEADER = 3, LAST_BLOCK = 1, RLE_BLOCK = 1, BLOCK_MAX = 128 * 1024 };
enum { HAS_CHECKSUM = 0x04, SINGLE_SEGMENT = 0x20 };

static unsigned frame_header_size(unsigned descriptor)
{
    static const unsigned char dictionary_id[] = {0, 1, 2, 4}, content_size[] = {0, 2, 4, 8};
    int is_single = (descriptor & SINGLE_SEGMENT) != 0;

    /* A single segment has no window descriptor, and a content size of at least one byte. */
    return 5U + dictionary_id[descriptor & 3] + content_size[descriptor >> 6] +
           (!is_single || descriptor >> 6 == 0);
}

/* With its header. */
static size_t block_size(uint64_t header)
{
    return BLOCK_HEADER + ((header >> 1 & 3) == RLE_BLOCK ? 1 : (size_t)(header >> 3));
}

static uint64_t find_last_block_end(rocload_image *image, uint64_t at)
{
    uint64_t header;

    do {
        header = rocload_image_number(image, at, BLOCK_HEADER);
        at += block_size(header);
    } while (!(header & LAST_BLOCK) && !image->failed);
    return at;
}

int decode_first_block(rocload_image *image, uint64_t offset, rocload_first_block *block,
                       uint64_t *end)
{
    enum { DECODING_COST = 5000 };
    /* The magic number, no options, and a window of BLOCK_MAX */
    static const unsigned char start[] = {0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38};
    static unsigned char frame[sizeof start + BLOCK_HEADER + BLOCK_MAX], plain[BLOCK_MAX];
    unsigned descriptor = (unsigned)rocload_image_number(image, offset + 4, 1);
    uint64_t first = offset + frame_header_size(descriptor);
    size_t size = block_size(rocload_image_number(image, first, BLOCK_HEADER));

    if (rocload_image_number(image, offset, 4) != ZSTD_MAGICNUMBER ||
        size > sizeof frame - sizeof start || image->cache->fuel < DECODING_COST ||
        image->read(image->context, first, frame + sizeof start, size) != size)
        return 0;
    image->cache->fuel -= DECODING_COST;
    memcpy(frame, start, sizeof start);
    frame[sizeof start] |= LAST_BLOCK;
    block->bytes = plain;
    block->size = ZSTD_decompress(plain, sizeof plain, frame, sizeof start + size);
    if (end)
        *end = find_last_block_end(image, first) + (descriptor & HAS_CHECKSUM ? 4 : 0);
    return !ZSTD_isError(block->size) && !image->failed;
}
