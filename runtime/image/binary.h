/* The dynamic-linking tables of an ELF or PE file. Only what the loader reads is read: program
 * headers and data directories, and section headers only to pass over device code.
 *
 * Each `next` function takes a zeroed struct, fills it in again on every call, and returns 0 at the
 * end. Afterwards `image.failed` says whether the end came early. */
#ifndef ROCLOAD_BINARY_H
#define ROCLOAD_BINARY_H

#include "elf_format.h"
#include "image.h"

enum { ROCLOAD_NAME_MAX = 256, ROCLOAD_STRING_MAX = 4096 };

/* A table in the file. An offset of 0 means that there is none. */
typedef struct rocload_span {
    uint64_t offset, size;
} rocload_span;

typedef struct rocload_elf {
    /* From rocload_elf_open(). A string is an offset for rocload_binary_string(), or 0. */
    rocload_span dynamic; /* as far as the last entry that may name a library */
    uint64_t tags[ELF_DT_SLOTS];
    uint64_t strings, needed_versions, soname;

    /* From rocload_elf_find_tables() */
    rocload_span relocations[2]; /* those done at load time, and the PLT's */
    unsigned relocation_size;
    uint64_t symbols, hash, gnu_hash;
    uint64_t first_defined; /* if not 0, no symbol from this index on is undefined */
    uint64_t symbol_versions, defined_versions;
    uint64_t rpath, runpath;
    int bind_now;           /* linked with -z now */
    int text_relocations;   /* DF_TEXTREL */
    int static_tls;         /* DF_STATIC_TLS */
    int no_default_folders; /* DF_1_NODEFLIB */
    int no_open;            /* DF_1_NOOPEN */

    /* From rocload_elf_read_segments(); 0 if it does not say */
    uint64_t interpreter;
    rocload_segment tls;
    int executable_stack;
    unsigned isa_level;     /* 3 for x86-64-v3 */
    uint32_t oldest_kernel; /* 0x030200 for Linux 3.2.0 */
} rocload_elf;

typedef struct rocload_pe {
    uint64_t imports, delay_imports, exports;
    uint64_t exports_address, exports_size; /* an export that points in here is a forwarder */
    uint64_t resources_address, load_config_address, relocations_address, tls_address;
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
    ROCLOAD_FORWARDED,
    ROCLOAD_AUXILIARY /* an ELF filtee that may be absent; only for a caller that starts with it */
} rocload_import_kind;

/* A library that this one names. One name may come up several times. */
typedef struct rocload_import {
    rocload_import_kind kind;
    uint64_t cursor;
    uint64_t thunks, bias; /* PE: its import lookup table, and what to take off each address */
    char name[ROCLOAD_STRING_MAX];
} rocload_import;

/* A symbol that this library takes from another, or one that it exports. */
typedef struct rocload_symbol {
    uint64_t cursor;
    uint32_t index;                  /* ELF: in the symbol table. PE: the ordinal, or the hint. */
    int is_copy;                     /* ELF: a program's own definition of it does not count */
    int is_lazy;                     /* ELF: the loader can put it off until its first call */
    int is_defined;                  /* ELF: in this file too */
    int is_descriptor;               /* ELF: a TLS variable that is used through one */
    int is_cut;                      /* ELF: `name` is only the start of it */
    int is_version_weak;             /* ELF: the provider need not have `version` */
    uint64_t target;                 /* ELF: the address that its relocation writes to */
    uint32_t relocation;             /* ELF: its type */
    uint32_t version_hash;           /* ELF: as the version record has it */
    uint32_t hash;                   /* ELF: the GNU hash of `name` */
    char version[ROCLOAD_NAME_MAX];  /* ELF: "" if it has none */
    char provider[ROCLOAD_NAME_MAX]; /* ELF: the library that `version` belongs to */
    char name[ROCLOAD_STRING_MAX];   /* PE: "" for an import by ordinal */
} rocload_symbol;

typedef enum rocload_export_kind {
    ROCLOAD_EXPORTS_FUNCTION, /* or a forwarder, whose target could be either */
    ROCLOAD_EXPORTS_WEAK_FUNCTION,
    ROCLOAD_EXPORTS_DATA,
    ROCLOAD_EXPORTS_NOTHING /* that a new link could take: a version's own name, or an old version
                             */
} rocload_export_kind;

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
ROCLOAD_PRIVATE int rocload_binary_next_export(rocload_binary *binary, rocload_symbol *symbol);
/* What the symbol is that rocload_binary_next_export() has just given. */
ROCLOAD_PRIVATE rocload_export_kind rocload_binary_export_kind(rocload_binary *binary,
                                                               const rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_binary_is_code(rocload_binary *binary, uint64_t address);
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
ROCLOAD_PRIVATE void rocload_elf_find_tables(rocload_binary *binary);
ROCLOAD_PRIVATE void rocload_elf_read_segments(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_elf_next_import(rocload_binary *binary, rocload_import *import);
ROCLOAD_PRIVATE int rocload_elf_imports(rocload_binary *binary, const char *name);
/* Steps `*cursor`, from 0, to the next library whose versions the file needs and that it does not
 * import itself. Tools that rename an import can leave such a name behind. */
ROCLOAD_PRIVATE int rocload_elf_next_stray(rocload_binary *binary, uint64_t *cursor, char *name,
                                           size_t size);
/* Sets only `index`, `relocation`, `target`, `is_copy` and `is_lazy`. Relative relocations are left
 * out. */
ROCLOAD_PRIVATE int rocload_elf_next_relocation(rocload_binary *binary, rocload_symbol *symbol);
/* The variables that it uses in the initial-exec TLS model, or through a TLS descriptor. One of its
 * own may have no name. */
ROCLOAD_PRIVATE int rocload_elf_next_static_tls(rocload_binary *binary, rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_elf_next_export(rocload_binary *binary, rocload_symbol *symbol);
ROCLOAD_PRIVATE rocload_export_kind rocload_elf_export_kind(rocload_binary *binary, uint32_t index);
/* The undefined symbols that relocations refer to, weak ones left out. */
ROCLOAD_PRIVATE int rocload_elf_next_symbol(rocload_binary *binary, rocload_symbol *symbol);
/* Whether the loader would bind `symbol` to a definition in this file. */
ROCLOAD_PRIVATE int rocload_elf_defines(rocload_binary *binary, const rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_elf_next_version(rocload_binary *binary, rocload_version *version);
/* Sets the `version` and `provider` of `symbol`. */
ROCLOAD_PRIVATE void rocload_elf_name_version(rocload_binary *binary,
                                              const rocload_version *version,
                                              rocload_symbol *symbol);
/* The index under which this file defines the symbol's version, or 0. */
ROCLOAD_PRIVATE unsigned rocload_elf_find_version(rocload_binary *binary,
                                                  const rocload_symbol *symbol);

/* Whether EI_OSABI is one that glibc takes. */
ROCLOAD_PRIVATE int rocload_elf_is_for_linux(rocload_image *image);
/* Why glibc would refuse the file, as a clause; or NULL. `glibc` is 236 for 2.36. */
ROCLOAD_PRIVATE const char *rocload_elf_verify_header(rocload_image *image);
ROCLOAD_PRIVATE const char *rocload_elf_verify(rocload_binary *binary, unsigned glibc,
                                               uint64_t page_size);

/* PE */

typedef enum rocload_export { ROCLOAD_NO_EXPORT, ROCLOAD_EXPORT, ROCLOAD_FORWARDER } rocload_export;

ROCLOAD_PRIVATE rocload_fault rocload_pe_open(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_pe_next_import(rocload_binary *binary, rocload_import *import);
ROCLOAD_PRIVATE int rocload_pe_next_symbol(rocload_binary *binary, const rocload_import *import,
                                           rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_pe_next_export(rocload_binary *binary, rocload_symbol *symbol);
ROCLOAD_PRIVATE rocload_export_kind rocload_pe_export_kind(rocload_binary *binary, uint32_t hint);
/* Why Windows would refuse the file, as a clause; or NULL. */
ROCLOAD_PRIVATE const char *rocload_pe_verify(rocload_binary *binary);
/* The LOAD_LIBRARY_SEARCH_* flags that /DEPENDENTLOADFLAG has set for its imports, or 0. */
ROCLOAD_PRIVATE unsigned rocload_pe_dependent_load_flags(rocload_binary *binary);
/* Its side-by-side manifest, which is XML. */
ROCLOAD_PRIVATE rocload_span rocload_pe_manifest(rocload_binary *binary);
/* For a forwarder, `symbol` becomes its target and `library` (ROCLOAD_STRING_MAX) the target's DLL.
 */
ROCLOAD_PRIVATE rocload_export rocload_pe_find_export(rocload_binary *binary,
                                                      rocload_symbol *symbol, char *library);

#endif
