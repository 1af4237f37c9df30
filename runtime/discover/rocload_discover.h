/* A portable table names no one release. Each call looks for an installation on this machine and
 * reads its import tables. That takes up to 16 MiB of memory, all freed before it returns. */
#ifndef ROCLOAD_DISCOVER_H
#define ROCLOAD_DISCOVER_H

#include "rocload.h"

#define ROCLOAD_PORTABLE 1

#ifdef __cplusplus
extern "C" {
#endif

/* Stores the release that is installed, such as "6.3.3", loading nothing. It may be only "6.3" or
 * "6", if the files say no more. On failure `text` is "". */
ROCLOAD_API rocload_status rocload_installed_version(const rocload_options *options, char *text,
                                                     size_t size, rocload_error *error);

/* Loads the caller's own plugin, with the installation that its imports ask for, and returns its
 * handle or NULL. Unlike rocload_open()'s, each handle may be closed; ROCm then stays loaded. */
ROCLOAD_API void *rocload_open_file(const char *path, const rocload_options *options,
                                    rocload_error *error);

/* The rest is for the generated table. Every list of texts ends with NULL. */

enum {
    ROCLOAD_IS_DERIVED = 1, /* a scan added it, so an installation need not have it */
    ROCLOAD_IS_STRICT = 2   /* it has an `accept`, which holds even for what others import */
};

/* What a portable table knows of a library besides its row. */
typedef struct rocload_entry {
    const char *title;
    const char *stem;          /* of its file names, in any version */
    const char *const *accept; /* names and patterns, best first; if none, all of the stem */
    const char *const *roots;  /* of its package */
    unsigned flags;
} rocload_entry;

/* In its rows, `file` is the best of `accept`, and the edges are only those that were declared. */
typedef struct rocload_portable_table {
    rocload_table table;
    const rocload_entry *entries;   /* one for each row */
    const char *const *directories; /* of all packages */
    const char *const *system;      /* names and patterns that are left to the OS */
    const char *min_version;        /* or "" */
} rocload_portable_table;

extern ROCLOAD_API const struct rocload_finder rocload_portable_finder;

#ifdef __cplusplus
}
#endif

#endif
