/* What the tool reads from a binary or its name, and the runtime has no use for. */
#ifndef READER_H
#define READER_H

#include "binary.h"

typedef enum rocload_export_kind {
    ROCLOAD_EXPORTS_FUNCTION, /* or a forwarder, whose target could be either */
    ROCLOAD_EXPORTS_WEAK_FUNCTION,
    ROCLOAD_EXPORTS_DATA,
    ROCLOAD_EXPORTS_NOTHING /* for a new link: a version's own name, or an old version */
} rocload_export_kind;

/* What the symbol is that rocload_binary_next_export() has just given. */
rocload_export_kind rocload_binary_export_kind(rocload_binary *binary,
                                               const rocload_symbol *symbol);
/* If it imports dlopen or LoadLibrary, visits each whole string in its data that could name a
 * library of a tree. `buffer` is scratch space of at least 4 KiB; a larger one is faster. */
void rocload_binary_find_runtime_loads(rocload_binary *binary, unsigned char *buffer, size_t size,
                                       void (*visit)(void *, const char *), void *context);

/* Whether auditwheel or delvewheel has renamed it. */
int rocload_has_hash(const char *name);
/* As rocload_stem(), with the version kept: amd_comgr-3 and amd_comgr0605. */
void rocload_versioned_stem(const char *name, char *stem);
/* Part of recent Windows, but a tree may bring its own. */
int rocload_is_inbox_dll(const char *name);

/* Extension modules: libraries that count on the interpreter that loads them */

/* Each list ends with NULL. */
typedef struct rocload_language {
    const char *name;
    const char *entry_points[4]; /* how the names of an extension's exports begin */
    const char *symbols[5];      /* how those of the interpreter's begin */
    const char *libraries[10];   /* patterns of what the interpreter always has loaded */
    const char *shared_build;    /* that of a library which only some builds of it have, or NULL */
} rocload_language;

/* The language that the file is an extension for, or NULL. It reads every export. */
const rocload_language *rocload_language_of_file(rocload_binary *binary);
/* The language whose interpreter has such a symbol, or such a library; or NULL. */
const rocload_language *rocload_language_of_symbol(const char *name);
const rocload_language *rocload_language_of_library(const char *name);
/* Whether the names of an extension and of its interpreter's library tell different versions. */
int rocload_is_for_other_version(const char *extension, const char *library);

#endif
