/* Extension modules: libraries that count on the interpreter that loads them. */
#ifndef ROCLOAD_EXTENSIONS_H
#define ROCLOAD_EXTENSIONS_H

#include "binary.h"

/* Each list ends with NULL. */
typedef struct rocload_language {
    const char *name;
    const char *entry_points[4]; /* how the names of an extension's exports begin */
    const char *symbols[5];      /* how those of the interpreter's begin */
    const char *libraries[10];   /* patterns of what the interpreter always has loaded */
    const char *shared_build;    /* that of a library which only some builds of it have, or NULL */
} rocload_language;

/* The language that the file is an extension for, or NULL. It reads every export. */
ROCLOAD_PRIVATE const rocload_language *rocload_language_of_file(rocload_binary *binary);
/* The language whose interpreter has such a symbol, or such a library; or NULL. */
ROCLOAD_PRIVATE const rocload_language *rocload_language_of_symbol(const char *name);
ROCLOAD_PRIVATE const rocload_language *rocload_language_of_library(const char *name);
/* Whether the names of an extension and of its interpreter's library tell different versions. */
ROCLOAD_PRIVATE int rocload_is_for_other_version(const char *extension, const char *library);

#endif
