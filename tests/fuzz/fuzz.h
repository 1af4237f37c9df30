/* libFuzzer's entry point, and inputs that hold several files. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The parts of an input between "-SPLIT-" marks. Set `next` and `end`. */
struct pieces {
    const uint8_t *next, *end;
    const uint8_t *start;
    size_t length;
};

bool next_piece(struct pieces *pieces);
void write_whole(const char *path, const uint8_t *bytes, size_t size);

/* tree.c */
const char *path_of(size_t number);
void lay_out(struct pieces *pieces);

#endif
