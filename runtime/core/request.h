/* One call's work in progress, and the stages that it goes through: choose a root, select what is
 * wanted there, locate each file, load it. A stage that fails only returns a status, and leaves the
 * particulars here for rocload_describe(). */
#ifndef ROCLOAD_REQUEST_H
#define ROCLOAD_REQUEST_H

#include "policy.h"

typedef struct rocload_request {
    const rocload_table *table;
    const rocload_library *target;
    const rocload_options *options;
    rocload_error *error; /* never NULL; holds the root and the family too */
    unsigned char *flags; /* ROCLOAD_WANTED and so on, for each library in the table */
    size_t found;         /* how many of those that must load are there */
    int has_loaded;       /* a file of its root is in the process now */

    const rocload_library *current; /* the library being worked on, or NULL */
    const rocload_package *package; /* the one that `choice` was last made for */
    rocload_status package_status;

    const char *not_found;    /* the name, data key, version or roots that matched nothing */
    const char *nearest_name; /* to an unknown one, or NULL */
    const char *reason;       /* why an argument or a file was refused */

    /* From here on, too large to be cleared for each call. */
    char path[ROCLOAD_OS_PATH];        /* of the current library */
    char loaded_path[ROCLOAD_OS_PATH]; /* of a copy of it that is already loaded */
    char reused_paths[1024];           /* of such copies that stand in for ours */
    rocload_choice choice;
    rocload_os_failure failure;
} rocload_request;

/* Makes a step of the target's preload list the current library, and returns its flags. */
static inline unsigned char *rocload_set_current(rocload_request *request, size_t step)
{
    unsigned index = request->target->order[step];

    request->current = &request->table->libraries[index];
    return &request->flags[index];
}

/* resolve.c */

/* `flags` has a byte for each library in the table. `options` may be NULL. */
ROCLOAD_PRIVATE void rocload_begin_request(rocload_request *request, const rocload_table *table,
                                           const rocload_options *options, rocload_error *error,
                                           unsigned char *flags);

/* root.c */

/* Puts the root and the family in `error`, and selects there. */
ROCLOAD_PRIVATE rocload_status rocload_choose_root(rocload_request *request);
/* Chooses a root and loads from it, pinning it for later calls unless the call fails and leaves
 * none of its files loaded. Returns SKIPPED if none of the files is there, and none has to be. */
ROCLOAD_PRIVATE rocload_status rocload_load_pinned(rocload_request *request);

/* select.c */

/* Sets `flags` and `found` for the root in `error`. Fails if a required file is not there. */
ROCLOAD_PRIVATE rocload_status rocload_select(rocload_request *request);

/* locate.c */

/* Sets `path` for the current library, under the root in `error`. */
ROCLOAD_PRIVATE rocload_status rocload_locate(rocload_request *request);

/* load.c */

/* Checks every selected file, and then loads them in order. */
ROCLOAD_PRIVATE rocload_status rocload_load(rocload_request *request);

/* report.c */

/* Fills in `error`, and returns `status`. */
ROCLOAD_PRIVATE rocload_status rocload_describe(rocload_request *request, rocload_status status);
ROCLOAD_PRIVATE void rocload_trace(const rocload_request *request, rocload_event event,
                                   const char *detail);

#endif
