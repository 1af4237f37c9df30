/* What a simulation of the loader reads of an ELF or PE file: symbols, versions, and the reasons to
 * refuse it. Only what the loader reads is read: program headers and data directories.
 *
 * Each `next` function takes a zeroed struct, fills it in again on every call, and returns 0 at the
 * end. Afterwards `image.failed` says whether the end came early. */
#ifndef ROCLOAD_BINARY_H
#define ROCLOAD_BINARY_H

#include "names.h"
#include "pe_imports.h"

/* The dynamic tags beyond those of image.h */
enum {
    ELF_DT_PLTRELSZ = 2,
    ELF_DT_HASH = 4,
    ELF_DT_SYMTAB = 6,
    ELF_DT_INIT = 12,
    ELF_DT_FLAGS = 30
};
enum { ELF_DT_RELA = 7, ELF_DT_RELASZ, ELF_DT_RELAENT, ELF_DT_REL = 17, ELF_DT_RELSZ };
enum { ELF_DT_PLTREL = 20, ELF_DT_JMPREL = 23, ELF_DT_RELR = 36, ELF_DT_RELRENT };
enum { ELF_DT_INIT_ARRAY = 25, ELF_DT_INIT_ARRAYSZ = 27 };
enum { ELF_DT_VERSYM = ELF_DT_GNU, ELF_DT_GNU_HASH = ELF_DT_GNU + 0x5 };
enum { ELF_DT_RELACOUNT = ELF_DT_GNU + 0x9, ELF_DT_RELCOUNT, ELF_DT_VERDEF = ELF_DT_GNU + 0xc };

enum { ELF_EM_X86_64 = 62, ELF_EM_AARCH64 = 183, ELF_SHN_ABS = 0xfff1 };
enum { ELF_STB_LOCAL, ELF_STB_GLOBAL, ELF_STB_WEAK };

/* A segment, and how it is mapped. */
typedef struct rocload_mapping {
    rocload_segment segment;
    uint64_t memory_size;
    uint64_t alignment; /* ELF only */
    int executable, writable;
} rocload_mapping;

/* What an ELF file's flags, segments and notes ask of the process; 0 where they do not say. */
typedef struct rocload_demands {
    int static_tls;         /* DF_STATIC_TLS */
    int no_default_folders; /* DF_1_NODEFLIB */
    int no_open;            /* DF_1_NOOPEN */
    int executable_stack;
    uint64_t interpreter; /* a string */
    uint64_t tls_size, tls_alignment;
    unsigned isa_level;     /* 3 for x86-64-v3 */
    uint32_t oldest_kernel; /* 0x030200 for Linux 3.2.0 */
} rocload_demands;

/* A symbol that this library takes from another, or one that it exports. */
typedef struct rocload_symbol {
    uint64_t cursor;
    uint32_t index;                  /* ELF: in the symbol table. PE: the ordinal, or the hint. */
    int is_copy;                     /* ELF: a program's own definition of it does not count */
    int is_lazy;                     /* ELF: the loader can put it off until its first call */
    int is_defined;                  /* ELF: in this file too */
    int is_descriptor;               /* ELF: a TLS variable that is used through one */
    int is_old_version;              /* ELF: an export that no new link can take */
    unsigned binding, type, section; /* ELF: of an export */
    int is_cut;                      /* ELF: `name` is only the start of it */
    int is_version_weak;             /* ELF: the provider need not have `version` */
    uint64_t target;       /* the address that its relocation writes to, or that is exported */
    uint32_t relocation;   /* ELF: its type */
    uint32_t version_hash; /* ELF: as the version record has it */
    uint32_t hash;         /* ELF: the GNU hash of `name` */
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

/* As rocload_elf_open() or rocload_pe_open(), and finds the symbol tables too. */
ROCLOAD_PRIVATE rocload_fault rocload_binary_open(rocload_binary *binary);
ROCLOAD_PRIVATE int rocload_elf_imports(rocload_binary *binary, const char *name);
ROCLOAD_PRIVATE int rocload_binary_next_import(rocload_binary *binary, rocload_import *import);
ROCLOAD_PRIVATE int rocload_binary_next_export(rocload_binary *binary, rocload_symbol *symbol);
ROCLOAD_PRIVATE void rocload_image_mapping(rocload_image *image, unsigned index,
                                           rocload_mapping *mapping);
/* Finds what is mapped at an address. `mapping` starts zeroed, or as an earlier call left it. */
ROCLOAD_PRIVATE int rocload_image_find_mapping(rocload_image *image, uint64_t address,
                                               rocload_mapping *mapping);
ROCLOAD_PRIVATE int rocload_binary_is_code(rocload_binary *binary, uint64_t address);
/* Compares `text` with the string at a file offset, as strcmp does. */
ROCLOAD_PRIVATE int rocload_binary_compare(rocload_binary *binary, const char *text,
                                           uint64_t offset);

/* ELF */

ROCLOAD_PRIVATE void rocload_elf_find_tables(rocload_binary *binary);
ROCLOAD_PRIVATE void rocload_elf_read_demands(rocload_binary *binary, rocload_demands *demands);
/* Sets only `index`, `relocation`, `target`, `is_copy` and `is_lazy`. Relative relocations are left
 * out. */
ROCLOAD_PRIVATE int rocload_elf_next_relocation(rocload_binary *binary, rocload_symbol *symbol);
/* The variables that it uses in the initial-exec TLS model, or through a TLS descriptor. One of its
 * own may have no name. */
ROCLOAD_PRIVATE int rocload_elf_next_static_tls(rocload_binary *binary, rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_elf_next_export(rocload_binary *binary, rocload_symbol *symbol);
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

ROCLOAD_PRIVATE int rocload_pe_next_symbol(rocload_binary *binary, const rocload_import *import,
                                           rocload_symbol *symbol);
ROCLOAD_PRIVATE int rocload_pe_next_export(rocload_binary *binary, rocload_symbol *symbol);
/* Why Windows would refuse the file, as a clause; or NULL. */
ROCLOAD_PRIVATE const char *rocload_pe_verify(rocload_binary *binary);
/* The LOAD_LIBRARY_SEARCH_* flags that /DEPENDENTLOADFLAG has set for its imports, or 0. */
ROCLOAD_PRIVATE unsigned rocload_pe_dependent_load_flags(rocload_binary *binary);
/* The file offset of its side-by-side manifest, which is `*size` bytes of XML; or 0. */
ROCLOAD_PRIVATE uint64_t rocload_pe_manifest(rocload_binary *binary, uint64_t *size);
/* For a forwarder, `symbol` becomes its target and `library` (ROCLOAD_STRING_MAX) its DLL. */
ROCLOAD_PRIVATE rocload_export rocload_pe_find_export(rocload_binary *binary,
                                                      rocload_symbol *symbol, char *library);

/* The OS's own libraries, by name */

/* Part of glibc or of Windows, API sets included. */
ROCLOAD_PRIVATE int rocload_is_system(rocload_format format, const char *name);
/* One of those that every process of glibc has. */
ROCLOAD_PRIVATE int rocload_is_always_loaded(const char *name);
/* One of those that Windows loads from System32 without any search: an API set or a known DLL. */
ROCLOAD_PRIVATE int rocload_is_known_dll(const char *name);

#endif
