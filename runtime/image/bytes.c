#include "image.h"

const unsigned char *rocload_image_bytes(rocload_image *image, uint64_t offset, size_t *length)
{
    enum { MISS_COST = 128 }; /* about what a system call costs beside a cached read */
    rocload_cache *cache = image->cache;
    size_t within = (size_t)(offset % ROCLOAD_BLOCK_SIZE);
    size_t slot = (size_t)(offset / ROCLOAD_BLOCK_SIZE) + image->owner * 97;
    rocload_block *block = &cache->blocks[slot & (cache->count - 1)];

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
    }
    image->failed = 1;
    return NULL;
}

uint64_t rocload_image_number(rocload_image *image, uint64_t offset, unsigned width)
{
    const unsigned char *bytes = NULL;
    size_t left = 0;
    uint64_t value = 0;

    for (unsigned i = 0; i < width; i++, bytes++, left--) {
        if (left == 0 && (bytes = rocload_image_bytes(image, offset + i, &left)) == NULL)
            return 0;
        value = image->big_endian ? value << 8 | *bytes : value | (uint64_t)*bytes << 8 * i;
    }
    return value;
}
