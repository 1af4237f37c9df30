/* One call's work in progress, and the steps that it goes through: choose a root, select what is
 * wanted there, locate each file, load it. A step that fails only returns a status, and leaves the
 * facts here for rocload_describe(). */
#ifndef ROCLOAD_REQUEST_H
#define ROCLOAD_REQUEST_H

#include "folder.h"

/* What a request knows of each library in the table. */
enum {
    ROCLOAD_WANTED = 1,     /* to be loaded if it is there */
    ROCLOAD_VITAL = 2,      /* failing to load it is an error */
    ROCLOAD_REQUIRED = 4,   /* and so is its absence */
    ROCLOAD_DEPENDENCY = 8, /* another library leads to it */
    ROCLOAD_ASKED_FOR = 16, /* it is the target, or a member of the target list */
    ROCLOAD_FOUND = 32,
    ROCLOAD_ABSENT = 64,
    ROCLOAD_PASSED_OVER = 128 /* it failed, which was forgiven or put off */
};

typedef struct rocload_request {
    const rocload_table *table;
    const rocload_library *libraries; /* the table's */
    const rocload_library *target;
    const rocload_options *options;
    rocload_error *error; /* never NULL; holds the root and the family too */
    unsigned char *marks; /* one for each library in the table */
    size_t found;         /* how many of the vital ones are there */

    const rocload_library *library; /* the one in hand, or NULL */
    const char *details[2];         /* of a failure; either may be NULL */
    int has_loaded;                 /* a file of its root is in the process now */

    const rocload_package *package; /* the one that `choice` was last made for */
    rocload_status package_status;
    char path[ROCLOAD_OS_PATH]; /* of the library in hand */
    rocload_choice choice;
    char loaded[ROCLOAD_OS_PATH]; /* of a copy of it that is already loaded */
    char reused[1024];            /* the paths of such copies that stand in for ours */
    rocload_os_failure failure;
} rocload_request;

/* Takes library `number` in hand, and returns its marks. */
static inline unsigned char *rocload_take(rocload_request *request, unsigned number)
{
    request->library = &request->libraries[number];
    return &request->marks[number];
}

/* report.c */

/* Fills in `error`, and returns `status`. */
ROCLOAD_PRIVATE rocload_status rocload_describe(rocload_request *request, rocload_status status);
ROCLOAD_PRIVATE void rocload_trace(const rocload_request *request, rocload_event event,
                                   const char *detail);

/* locate.c */

/* Sets `path` for the library in hand, under the root in `error`. */
ROCLOAD_PRIVATE rocload_status rocload_locate(rocload_request *request);

/* select.c */

/* Sets `marks` and `found` for the root in `error`. Fails if a required file is not there. */
ROCLOAD_PRIVATE rocload_status rocload_select(rocload_request *request);

/* root.c */

/* Puts the root and the family in `error`, and selects there. */
ROCLOAD_PRIVATE rocload_status rocload_choose_root(rocload_request *request);
/* Chooses a root and loads from it, pinning it for later calls unless the call fails and leaves
 * none of its files loaded. Returns SKIPPED if none of the files is there, and none has to be. */
ROCLOAD_PRIVATE rocload_status rocload_load_pinned(rocload_request *request);

/* load.c */

/* Sets `loaded` to the copy of the library in hand that the process has, and compares it with
 * `path`. */
ROCLOAD_PRIVATE rocload_os_copy rocload_find_copy(rocload_request *request);
/* Checks every selected file, and then loads them in order. */
ROCLOAD_PRIVATE rocload_status rocload_load(rocload_request *request);

#endif
