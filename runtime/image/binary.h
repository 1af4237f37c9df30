/* The dynamic-linking tables of an ELF or PE file. Only what the loader reads is read: program
 * headers and data directories, never section headers.
 *
 * Each `next` function takes a zeroed struct, fills it in again on every call, and returns 0 at the
 * end. Afterwards `image.failed` says whether the end came early. */
#ifndef ROCLOAD_BINARY_H
#define ROCLOAD_BINARY_H

#include "image.h"

enum { ROCLOAD_NAME_MAX = 256, ROCLOAD_STRING_MAX = 4096 };

/* A table in the file. An offset of 0 means that there is none. */
typedef struct rocload_span {
    uint64_t offset, size;
} rocload_span;

typedef struct rocload_elf {
    rocload_span dynamic;
    rocload_span relocations[2]; /* those done at load time, and the PLT's */
    unsigned relocation_size;
    uint64_t strings, symbols, hash, gnu_hash;
    uint64_t first_defined; /* if not 0, no symbol from this index on is undefined */
    uint64_t symbol_versions, defined_versions, needed_versions;
    uint64_t soname, rpath, runpath, interpreter; /* for rocload_binary_string(), or 0 */
    int executable_stack;
    int bind_now;           /* linked with -z now */
    int no_default_folders; /* DF_1_NODEFLIB */
    int no_open;            /* DF_1_NOOPEN */
} rocload_elf;

typedef struct rocload_pe {
    uint64_t imports, delay_imports, exports;
    uint64_t exports_address, exports_size; /* an export that points in here is a forwarder */
    uint64_t image_base;
} rocload_pe;

typedef struct rocload_binary {
    rocload_image image; /* the caller opens this first */
    rocload_segment recent;
    rocload_elf elf;
    rocload_pe pe;
} rocload_binary;

typedef enum rocload_import_kind {
    ROCLOAD_NEEDED,
    ROCLOAD_DELAYED,
    ROCLOAD_FORWARDED
} rocload_import_kind;

/* A library that this one names. One name may come up several times. */
typedef struct rocload_import {
    rocload_import_kind kind;
    uint64_t cursor;
    uint64_t thunks, bias; /* PE: its import lookup table, and what to take off each address */
    char name[ROCLOAD_STRING_MAX];
} rocload_import;

/* A symbol that this library takes from another. */
typedef struct rocload_symbol {
    uint64_t cursor;
    uint32_t index;                  /* ELF: in the symbol table. PE: the ordinal, or the hint. */
    int is_copy;                     /* ELF: a program's own definition of it does not count */
    int is_lazy;                     /* ELF: the loader can put it off until its first call */
    uint32_t hash;                   /* ELF: the GNU hash of `name` */
    char version[ROCLOAD_NAME_MAX];  /* ELF: "" if it has none */
    char provider[ROCLOAD_NAME_MAX]; /* ELF: the library that `version` belongs to */
    char name[ROCLOAD_STRING_MAX];   /* PE: "" for an import by ordinal */
} rocload_symbol;

/* A symbol version that an ELF file asks of one of its libraries. */
typedef struct rocload_version {
    uint64_t entry, auxiliary;
    unsigned index;
    int weak;
} rocload_version;

/* Either format */

/* Finds the tables. If `image.failed` is set later on, the fault is ROCLOAD_FAULT_BAD_TABLES. */
ROCLOAD_PRIVATE rocload_fault rocload_binary_open(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_binary_next_import(rocload_binary *binary, rocload_import *import);
/* Whether it imports dlopen or one of the LoadLibrary functions. */
ROCLOAD_PRIVATE int rocload_binary_loads_libraries(rocload_binary *binary);
/* If it does, visits each whole string in its data that could name a library of a tree. `buffer` is
 * scratch space of at least 4 KiB; a larger one is faster. */
ROCLOAD_PRIVATE void rocload_binary_find_runtime_loads(rocload_binary *binary,
                                                       unsigned char *buffer, size_t size,
                                                       void (*visit)(void *, const char *),
                                                       void *context);
/* The file offset of an address, 0 for address 0. One that is not in the file is a failed read. */
ROCLOAD_PRIVATE uint64_t rocload_binary_offset(rocload_binary *binary, uint64_t address);
/* Copies the string at a file offset. Returns 0, and "", if there is none or it does not fit. */
ROCLOAD_PRIVATE int rocload_binary_string(rocload_binary *binary, uint64_t offset, char *text,
                                          size_t size);
/* Compares `text` with the string at a file offset, as strcmp does. */
ROCLOAD_PRIVATE int rocload_binary_compare(rocload_binary *binary, const char *text,
                                           uint64_t offset);

/* ELF */

ROCLOAD_PRIVATE rocload_fault rocload_elf_open(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_elf_next_import(rocload_binary *binary, rocload_import *import);
/* The undefined symbols that relocations refer to, weak ones left out. */
ROCLOAD_PRIVATE int rocload_elf_next_symbol(rocload_binary *binary, rocload_symbol *symbol);
/* Whether the loader would bind `symbol` to a definition in this file. */
ROCLOAD_PRIVATE int rocload_elf_defines(rocload_binary *binary, const rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_elf_next_version(rocload_binary *binary, rocload_version *version);
/* Sets the `version` and `provider` of `symbol`. */
ROCLOAD_PRIVATE void rocload_elf_name_version(rocload_binary *binary,
                                              const rocload_version *version,
                                              rocload_symbol *symbol);
/* The index under which this file defines a version, or 0. */
ROCLOAD_PRIVATE unsigned rocload_elf_find_version(rocload_binary *binary, const char *name);

/* PE */

typedef enum rocload_export { ROCLOAD_NO_EXPORT, ROCLOAD_EXPORT, ROCLOAD_FORWARDER } rocload_export;

ROCLOAD_PRIVATE rocload_fault rocload_pe_open(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_pe_next_import(rocload_binary *binary, rocload_import *import);
ROCLOAD_PRIVATE int rocload_pe_next_symbol(rocload_binary *binary, const rocload_import *import,
                                           rocload_symbol *symbol);
/* For a forwarder, `symbol` becomes its target and `library` (ROCLOAD_STRING_MAX) the target's DLL.
 */
ROCLOAD_PRIVATE rocload_export rocload_pe_find_export(rocload_binary *binary,
                                                      rocload_symbol *symbol, char *library);

#endif
