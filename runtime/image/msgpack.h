/* As much of MessagePack as kpack's files need. Any other type than is asked for, and any read past
 * `end`, makes the image fail. */
#ifndef ROCLOAD_MSGPACK_H
#define ROCLOAD_MSGPACK_H

#include "sections.h"

typedef struct rocload_msgpack {
    rocload_image *image;
    uint64_t at, end;
} rocload_msgpack;

/* These two return how many pairs or items follow. */
ROCLOAD_PRIVATE uint64_t rocload_msgpack_map(rocload_msgpack *in);
ROCLOAD_PRIVATE uint64_t rocload_msgpack_array(rocload_msgpack *in);
/* A text that does not fit is stored as "". */
ROCLOAD_PRIVATE void rocload_msgpack_text(rocload_msgpack *in, char *text, size_t size);
ROCLOAD_PRIVATE void rocload_msgpack_skip(rocload_msgpack *in);
/* From the start of a map, goes to the value of `key`. The image fails if there is none. */
ROCLOAD_PRIVATE void rocload_msgpack_find(rocload_msgpack *in, const char *key);

#endif
