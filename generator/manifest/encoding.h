/* From the bytes that an editor saved to UTF-8. */
#ifndef ENCODING_H
#define ENCODING_H

#include "buffer.h"

/* Converts UTF-16 and UTF-32, with or without a byte-order mark, and drops the mark. A unit that is
 * no character becomes a byte that is not UTF-8, so that the parser reports its location. */
struct buffer decode_text(struct buffer bytes);

#endif
