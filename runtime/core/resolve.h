/* What a preload would load, for those who look and do not load: the explainer and the generator.
 */
#ifndef ROCLOAD_RESOLVE_H
#define ROCLOAD_RESOLVE_H

#include "folder.h"

#include <string.h>

/* The root that stands for the OS loader's own search, in a portable table. */
#define ROCLOAD_SYSTEM_ROOT "@system"

/* What that search has found is named "@system:FOLDER" in a rocload_error. */
ROCLOAD_INLINE const char *rocload_folder_of_root(const char *root)
{
    const size_t length = sizeof ROCLOAD_SYSTEM_ROOT;

    return strncmp(root, ROCLOAD_SYSTEM_ROOT ":", length) == 0 ? root + length : root;
}

/* Which of a root's files may be used: the `trust` of a rocload_error. */
enum {
    ROCLOAD_TRUST_ALL,    /* somebody has named the root */
    ROCLOAD_TRUST_OWNERS, /* $ORIGIN has led to it, so only those that no other user has planted */
    ROCLOAD_TRUST_NONE    /* another user may have planted the root itself */
};
#define ROCLOAD_UNTRUSTED "another user's files are not trusted where everyone may write"

/* How much a library of a preload list matters to one request, and what has become of it. */
enum {
    ROCLOAD_WANTED = 1,     /* to be loaded if it is there */
    ROCLOAD_MUST_LOAD = 2,  /* if it is there, failing to load it is an error */
    ROCLOAD_MUST_EXIST = 4, /* its absence is an error too */
    ROCLOAD_DEPENDENCY = 8, /* another library leads to it */
    ROCLOAD_ASKED_FOR = 16, /* it is the target, or a member of the target list */
    ROCLOAD_FOUND = 32,     /* or its folder cannot be read, and so it is not known to be absent */
    ROCLOAD_ABSENT = 64,
    ROCLOAD_FAILED = 128 /* so it is skipped, or postponed if it must load */
};

/* One wanted library of a preload list. */
typedef struct rocload_step {
    const rocload_library *library;
    unsigned flags;
    const char *folder; /* of its package, or NULL if that is not installed */
    const char *path;   /* of its file, or NULL if there is none */
} rocload_step;

/* The step and its strings are good only during the call. */
typedef void rocload_step_visitor(void *context, const rocload_step *step);

/* The library or list of this name, or NULL. `name` may be NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_find_library(const rocload_table *table,
                                                            const char *name);

/* Chooses a root as a preload of `target` in a fixed table would, and visits the steps in load
 * order, absent ones too. It loads and pins nothing. Fills in `error`, and fails if a required file
 * is not there. */
ROCLOAD_PRIVATE rocload_status rocload_resolve(const rocload_table *table,
                                               const rocload_library *target,
                                               const rocload_options *options, rocload_error *error,
                                               rocload_step_visitor *visit, void *context);

ROCLOAD_INLINE size_t rocload_index_of(const rocload_table *table, const rocload_library *library)
{
    return (size_t)(library - table->libraries);
}

ROCLOAD_INLINE rocload_state *rocload_state_of(const rocload_table *table,
                                               const rocload_library *library)
{
    return &table->states[rocload_index_of(table, library)];
}

#endif
