/* Following the addresses and strings that both formats use. */
#include "binary.h"

#include <string.h>

uint64_t rocload_binary_offset(rocload_binary *binary, uint64_t address)
{
    rocload_segment *segment = &binary->recent;

    if (address == 0)
        return 0;
    for (unsigned i = 0; !binary->image.failed; i++) {
        if (segment->type == ROCLOAD_PT_LOAD && address >= segment->address &&
            address - segment->address < segment->size)
            return segment->offset + (address - segment->address);
        if (i == binary->image.segment_count)
            break;
        rocload_image_segment(&binary->image, i, segment);
    }
    binary->image.failed = 1;
    return 0;
}

int rocload_binary_string(rocload_binary *binary, uint64_t offset, char *text, size_t size)
{
    size_t used = 0;

    while (offset && used < size) {
        size_t length;
        const unsigned char *bytes = rocload_image_bytes(&binary->image, offset + used, &length);
        const unsigned char *end;

        if (!bytes)
            break;
        length = length < size - used ? length : size - used;
        end = (const unsigned char *)memchr(bytes, 0, length);
        memcpy(text + used, bytes, end ? (size_t)(end - bytes) + 1 : length);
        if (end)
            return 1;
        used += length;
    }
    text[0] = '\0';
    return 0;
}
