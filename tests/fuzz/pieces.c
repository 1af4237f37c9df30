#include "fuzz.h"

#include <stdio.h>
#include <string.h>

bool next_piece(struct pieces *pieces)
{
    static const char mark[] = "-SPLIT-";
    const uint8_t *at = pieces->start = pieces->next;

    while (at < pieces->end && ((size_t)(pieces->end - at) < strlen(mark) || *at != '-' ||
                                memcmp(at, mark, strlen(mark)) != 0))
        at++;
    pieces->length = (size_t)(at - pieces->start);
    pieces->next = at < pieces->end ? at + strlen(mark) : at;
    return pieces->start < pieces->end;
}

void write_whole(const char *path, const uint8_t *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");

    if (file) {
        fwrite(bytes, 1, size, file);
        fclose(file);
    }
}
