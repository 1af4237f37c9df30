/* cache_test BLOCK...: takes turns reading these blocks through a cache of four, and prints how
 * many reads reach the file. */
#include "image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t count_read(void *reads, uint64_t offset, void *buffer, size_t size)
{
    (void)offset;
    ++*(unsigned *)reads;
    memset(buffer, 0, size);
    return size;
}

int main(int argc, char **argv)
{
    static rocload_block blocks[4];
    rocload_cache cache = {blocks, ROCLOAD_COUNT(blocks), UINT64_MAX, 0};
    rocload_image image;
    unsigned reads = 0;

    rocload_image_open(&image, count_read, &reads, UINT32_MAX, &cache);
    for (int round = 0; round < 100; round++)
        for (int i = 1; i < argc; i++)
            rocload_image_number(&image, strtoull(argv[i], NULL, 10) * ROCLOAD_BLOCK_SIZE, 4);
    return printf("%u\n", reads) < 0;
}
