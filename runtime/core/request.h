/* One call's work in progress, and the steps that it goes through:
 * choose a root, select what is wanted there, locate each file, load it. */
#ifndef ROCLOAD_REQUEST_H
#define ROCLOAD_REQUEST_H

#include "folder.h"

/* What a request knows of each library in the table. */
enum {
    ROCLOAD_WANTED = 1,     /* to be loaded if it is there */
    ROCLOAD_VITAL = 2,      /* failing to load it is an error */
    ROCLOAD_REQUIRED = 4,   /* and so is its absence */
    ROCLOAD_DEPENDENCY = 8, /* another library leads to it */
    ROCLOAD_PROBED = 16,
    ROCLOAD_FOUND = 32,
    ROCLOAD_PASSED_OVER = 64, /* it failed, which was forgiven or put off */
    ROCLOAD_REUSED = 128
};

typedef struct rocload_request {
    const rocload_table *table;
    const rocload_library *target;
    const rocload_options *options;
    rocload_error *error; /* never NULL; holds the root and the family too */
    unsigned char *marks; /* one for each library in the table */
    int quiet;            /* leave `error` as it is */

    const rocload_package *package; /* the one that `choice` was last made for */
    rocload_status package_status;
    rocload_choice choice;
    char path[ROCLOAD_OS_PATH];
} rocload_request;

static inline unsigned char *rocload_marks(const rocload_request *request,
                                           const rocload_library *library)
{
    return &request->marks[library - request->table->libraries];
}

static inline const rocload_library *rocload_step(const rocload_request *request, size_t step)
{
    return &request->table->libraries[request->target->order[step]];
}

/* report.c */

/* Appends to the message, keeping it one printable line. */
ROCLOAD_PRIVATE void rocload_say(rocload_request *request, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);
/* Starts a new message, about `library` if that is not NULL. Returns `status`. */
ROCLOAD_PRIVATE rocload_status rocload_fail(rocload_request *request, rocload_status status,
                                            const rocload_library *library, const char *format, ...)
    ROCLOAD_PRINTF(4, 5);
ROCLOAD_PRIVATE void rocload_trace(const rocload_request *request, rocload_event event,
                                   const rocload_library *library, const char *detail);

/* locate.c */

/* Sets `path` to the library's file under the root in `error`. */
ROCLOAD_PRIVATE rocload_status rocload_locate(rocload_request *request,
                                              const rocload_library *library);

/* select.c */

/* Sets `marks` for the root in `error`, and counts the files found. Fails if the request cannot be
 * met there. */
ROCLOAD_PRIVATE rocload_status rocload_select(rocload_request *request, size_t *found);

/* root.c */

/* Puts the root and the family in `error`, and selects there. */
ROCLOAD_PRIVATE rocload_status rocload_choose_root(rocload_request *request);
/* Makes the request's root the one for calls that name none, unless another has that place. A load
 * that fails gives it up again. Returns whether the root is now pinned. */
ROCLOAD_PRIVATE int rocload_pin_root(const rocload_request *request);
ROCLOAD_PRIVATE void rocload_unpin_root(void);

/* load.c */

/* Checks every selected file, and then loads them in order. */
ROCLOAD_PRIVATE rocload_status rocload_load(rocload_request *request);

#endif
