/* A file seen as bytes: what it is, where its segments lie, and what an ELF file imports. No heap,
 * no OS, no printing.
 *
 * A read that fails yields zeros and sets `failed`, and so does every read after it. Zero ends each
 * table in ELF and PE, so a parser needs no check of its own at every step. */
#ifndef ROCLOAD_IMAGE_H
#define ROCLOAD_IMAGE_H

#include "text.h"

enum { ROCLOAD_BLOCK_SIZE = 4096, ROCLOAD_NAME_MAX = 256, ROCLOAD_STRING_MAX = 4096 };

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
} rocload_segment;

enum { ROCLOAD_PT_LOAD = 1, ROCLOAD_PT_DYNAMIC = 2 };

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
/* "x86-64", "AArch64" and so on. */
ROCLOAD_PRIVATE const char *rocload_machine_name(unsigned machine);

/* The bytes at `offset`, `*length` of them, good until the next read; or NULL. */
ROCLOAD_PRIVATE const unsigned char *rocload_image_bytes(rocload_image *image, uint64_t offset,
                                                         size_t *length);
/* An unsigned number of `width` bytes, in the file's byte order. */
ROCLOAD_PRIVATE uint64_t rocload_image_number(rocload_image *image, uint64_t offset,
                                              unsigned width);

/* Dynamic tags, as indexes into a binary's `tags`. The GNU ones are folded in after the standard
 * ones, by their last hex digit. */
enum { ELF_DT_NEEDED = 1, ELF_DT_STRTAB = 5, ELF_DT_SONAME = 14, ELF_DT_RPATH = 15 };
enum { ELF_DT_TEXTREL = 22, ELF_DT_BIND_NOW = 24, ELF_DT_RUNPATH = 29, ELF_DT_GNU = 40 };
enum { ELF_DT_FLAGS_1 = ELF_DT_GNU + 0xb, ELF_DT_VERNEED = ELF_DT_GNU + 0xe };

enum { ELF_VN_FILE = 4, ELF_VN_AUX = 8, ELF_VN_NEXT = 12 }; /* fields of Elf_Verneed */

/* An image and its tables. Each table or string is a file offset, or 0 if there is none. */
typedef struct rocload_binary {
    rocload_image image; /* the caller opens this first */
    rocload_segment recent;
    struct {
        uint64_t dynamic, dynamic_size; /* as far as the last entry that may name a library */
        uint64_t tags[ELF_DT_GNU + 0x10];
        uint64_t strings, needed_versions, soname, rpath, runpath;
        /* Only from rocload_binary_open() */
        uint64_t symbols, hash, gnu_hash, symbol_versions, defined_versions;
        uint64_t relocations[2], relocations_size[2]; /* those done at load time, and the PLT's */
        uint64_t first_defined; /* if not 0, no symbol from this index on is undefined */
        unsigned relocation_size;
    } elf;
    struct {
        uint64_t imports, delay_imports, exports;
        uint64_t exports_address, exports_size; /* an export that points in here is a forwarder */
    } pe;
} rocload_binary;

typedef enum rocload_import_kind {
    ROCLOAD_NEEDED,
    ROCLOAD_DELAYED,
    ROCLOAD_FORWARDED,
    ROCLOAD_AUXILIARY /* an ELF filtee that may be absent; only for a caller that starts with it */
} rocload_import_kind;

/* A library that this one names. One name may come up several times. */
typedef struct rocload_import {
    rocload_import_kind kind;
    uint64_t cursor;
    uint64_t thunks; /* PE: the address of its import lookup table */
    char name[ROCLOAD_STRING_MAX];
} rocload_import;

/* The file offset of an address, 0 for address 0. One that is not in the file is a failed read. */
ROCLOAD_PRIVATE uint64_t rocload_binary_offset(rocload_binary *binary, uint64_t address);
/* Copies the string at a file offset. Returns 0, and "", if there is none or it does not fit. */
ROCLOAD_PRIVATE int rocload_binary_string(rocload_binary *binary, uint64_t offset, char *text,
                                          size_t size);

/* Reads the dynamic section. If `image.failed` is set, then or later, the fault is BAD_TABLES. */
ROCLOAD_PRIVATE rocload_fault rocload_elf_open(rocload_binary *binary);
/* Steps `import`, whose `kind` and `cursor` start at 0, to the next one; returns 0 at the end. */
ROCLOAD_PRIVATE int rocload_elf_next_import(rocload_binary *binary, rocload_import *import);
/* Steps `*cursor`, from 0, to the next library whose symbol versions the file needs. A tool that
 * renames an import can leave the old name here. */
ROCLOAD_PRIVATE int rocload_elf_next_versioned(rocload_binary *binary, uint64_t *cursor, char *name,
                                               size_t size);

#endif
