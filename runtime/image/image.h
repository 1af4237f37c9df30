/* A file seen as bytes: what it is, and where its segments lie. No heap, no OS, no printing.
 *
 * A read that fails yields zeros and sets `failed`, and so does every read after it. Zero ends each
 * table in ELF and PE, so a parser needs no check of its own at every step. */
#ifndef ROCLOAD_IMAGE_H
#define ROCLOAD_IMAGE_H

#include "text.h"

enum { ROCLOAD_BLOCK_SIZE = 4096 };

typedef struct rocload_block {
    uint64_t start;
    size_t owner, length;
    unsigned char bytes[ROCLOAD_BLOCK_SIZE];
} rocload_block;

/* The caller's memory for recently read blocks; many images can share it. Files are read and not
 * mapped, because a mapped file that shrinks raises SIGBUS. */
typedef struct rocload_cache {
    rocload_block *blocks; /* each `owner` starts at 0 */
    size_t count;          /* a power of two */
    uint64_t fuel;         /* reads use it up, which bounds the time spent on any input */
    size_t owners;
} rocload_cache;

typedef enum rocload_format { ROCLOAD_NO_FORMAT, ROCLOAD_ELF, ROCLOAD_PE } rocload_format;

typedef size_t rocload_reader(void *context, uint64_t offset, void *buffer, size_t size);

/* An ELF program header or a PE section. */
typedef struct rocload_segment {
    uint64_t address, offset, size; /* `size` counts the bytes that are in the file */
    uint32_t type;                  /* p_type; a PE section counts as PT_LOAD */
    /* Only from rocload_image_mapping() */
    uint64_t memory_size;
    uint64_t alignment; /* ELF only */
    int executable, writable;
} rocload_segment;

enum {
    ROCLOAD_PT_LOAD = 1,
    ROCLOAD_PT_DYNAMIC = 2,
    ROCLOAD_PT_INTERP = 3,
    ROCLOAD_PT_NOTE = 4,
    ROCLOAD_PT_TLS = 7,
    ROCLOAD_PT_GNU_STACK = 0x6474e551
};

typedef struct rocload_image {
    rocload_reader *read;
    void *context;
    uint64_t size;
    rocload_cache *cache;
    rocload_block *recent; /* the block of the last read; another image may have taken it since */
    size_t owner;
    unsigned evictions; /* of its own blocks, which take turns */
    int failed;
    int is_unreadable; /* it has failed for bytes that the file should have */

    rocload_format format;
    unsigned machine; /* e_machine or the COFF Machine */
    unsigned word;    /* the size of an address: 4 or 8 */
    int big_endian;
    int program;     /* an executable and not a library */
    uint64_t header; /* PE: where the optional header is */
    uint64_t segments;
    unsigned segment_count;
} rocload_image;

/* What a file is, if it is not a whole library. */
typedef enum rocload_fault {
    ROCLOAD_NO_FAULT,
    ROCLOAD_FAULT_EMPTY,
    ROCLOAD_FAULT_READ_ERROR,
    ROCLOAD_FAULT_TRUNCATED,
    ROCLOAD_FAULT_LFS_POINTER,
    ROCLOAD_FAULT_LINKER_SCRIPT,
    ROCLOAD_FAULT_SYMLINK_TEXT,
    ROCLOAD_FAULT_UNKNOWN_FORMAT,
    ROCLOAD_FAULT_NO_PE_SIGNATURE,
    ROCLOAD_FAULT_NOT_SHARED,
    ROCLOAD_FAULT_NO_DYNAMIC,
    ROCLOAD_FAULT_PROGRAM,
    ROCLOAD_FAULT_BAD_ELF_HEADER,
    ROCLOAD_FAULT_BAD_PE_HEADER,
    ROCLOAD_FAULT_BLANK_DYNAMIC,
    ROCLOAD_FAULT_NO_STRINGS,
    ROCLOAD_FAULT_BAD_TABLES
} rocload_fault;

/* Words that fit after "FILE is"; NULL for no fault. */
ROCLOAD_PRIVATE const char *rocload_fault_text(rocload_fault fault);

/* Reads the headers. A program is no fault here: `image->program` tells of it. */
ROCLOAD_PRIVATE rocload_fault rocload_image_open(rocload_image *image, rocload_reader *read,
                                                 void *context, uint64_t size,
                                                 rocload_cache *cache);
ROCLOAD_PRIVATE void rocload_image_segment(rocload_image *image, unsigned index,
                                           rocload_segment *segment);
/* The same, and how it is mapped, which no preload needs to know. */
ROCLOAD_PRIVATE void rocload_image_mapping(rocload_image *image, unsigned index,
                                           rocload_segment *segment);
/* Finds the segment that is mapped at an address. `segment` starts zeroed, or as an earlier call
 * left it. */
ROCLOAD_PRIVATE int rocload_image_find_mapping(rocload_image *image, uint64_t address,
                                               rocload_segment *segment);
/* "x86-64", "AArch64" and so on. */
ROCLOAD_PRIVATE const char *rocload_machine_name(unsigned machine);

/* The bytes at `offset`, `*length` of them, good until the next read; or NULL. */
ROCLOAD_PRIVATE const unsigned char *rocload_image_bytes(rocload_image *image, uint64_t offset,
                                                         size_t *length);
/* An unsigned number of `width` bytes, in the file's byte order. */
ROCLOAD_PRIVATE uint64_t rocload_image_number(rocload_image *image, uint64_t offset,
                                              unsigned width);

#endif
