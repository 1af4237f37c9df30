#include "image.h"

enum { MISS_COST = 128 }; /* about what a system call costs beside a cached read */

/* The block that has the bytes at `start`, or else the one to read them into. The cache is
 * set-associative, so that the few tables which are read together do not evict each other. */
static rocload_block *find_block(rocload_image *image, uint64_t start)
{
    enum { WAYS = 4 };
    const rocload_cache *cache = image->cache;
    size_t slot = (size_t)(start / ROCLOAD_BLOCK_SIZE) + image->owner * 97;

    for (size_t way = 0; way < WAYS; way++) {
        rocload_block *block = &cache->blocks[(slot ^ way) & (cache->count - 1)];

        if (block->owner != image->owner || block->start == start)
            return block;
    }
    return &cache->blocks[(slot - slot % WAYS + image->evictions++ % WAYS) & (cache->count - 1)];
}

const unsigned char *rocload_image_bytes(rocload_image *image, uint64_t offset, size_t *length)
{
    rocload_cache *cache = image->cache;
    size_t within = (size_t)(offset % ROCLOAD_BLOCK_SIZE);
    rocload_block *block = image->recent = find_block(image, offset - within);

    if (!image->failed && offset < image->size && cache->fuel > MISS_COST) {
        cache->fuel--;
        if (block->owner != image->owner || block->start != offset - within) {
            cache->fuel -= MISS_COST;
            block->owner = image->owner;
            block->start = offset - within;
            block->length =
                image->read(image->context, block->start, block->bytes, ROCLOAD_BLOCK_SIZE);
        }
        if (within < block->length) {
            *length = block->length - within;
            return block->bytes + within;
        }
        image->is_unreadable = 1;
    }
    image->failed = 1;
    return NULL;
}

/* The slow way, for any byte order and across blocks. */
static uint64_t read_bytewise(rocload_image *image, uint64_t offset, unsigned width)
{
    size_t length;
    const unsigned char *byte = rocload_image_bytes(image, offset, &length);
    uint64_t first = byte ? *byte : 0;
    uint64_t rest = byte && width > 1 ? rocload_image_number(image, offset + 1, width - 1) : 0;

    return image->failed       ? 0
           : image->big_endian ? first << 8 * (width - 1) | rest
                               : first | rest << 8;
}

uint64_t rocload_image_number(rocload_image *image, uint64_t offset, unsigned width)
{
    const rocload_block *block = image->recent;
    uint64_t within = offset - block->start;
    const unsigned char *b;

    /* Nearly every number is little-endian, and well inside the block of the last read. */
    if (within >= block->length || within + 8 > block->length || block->owner != image->owner ||
        image->big_endian || image->failed || image->cache->fuel <= MISS_COST)
        return read_bytewise(image, offset, width);
    image->cache->fuel--;
    b = block->bytes + within; /* compilers make one load of what follows */
    return ((uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
            (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
            (uint64_t)b[7] << 56) &
           UINT64_MAX >> (64 - 8 * width);
}
