/* The start of a zstd frame, through libzstd. Only a build that has found that has this. */
#ifndef ZSTD_FRAME_H
#define ZSTD_FRAME_H

#include "gpu.h"

rocload_zstd_decoder decode_first_block;

#endif
