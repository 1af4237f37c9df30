/* Choosing a package's folder from one of its `directories`, which may hold a `*`. */
#ifndef ROCLOAD_FOLDER_H
#define ROCLOAD_FOLDER_H

#include "os.h"
#include "rocload.h"

#define ROCLOAD_FAMILY_VARIABLE "ROCM_SDK_TARGET_FAMILY"
#define ROCLOAD_FAMILY_WHEEL "_rocm_*_gfx*" /* the name of a wheel for one GPU family */

typedef struct rocload_choice {
    /* OK if `folder` has one of the package's files, MISSING_PACKAGE if not, or else a failure. */
    rocload_status (*holds)(void *context, const char *folder);
    void *context;
    const char *family; /* or "" */

    int family_fits;              /* set, and never cleared, when a folder is of this family */
    char folder[ROCLOAD_OS_PATH]; /* the result; for UNREADABLE, the one that cannot be read */
    const char *reason;           /* for UNREADABLE, which `holds` sets too */
    char candidates[512];         /* for AMBIGUOUS_FAMILY: the names that matched */
} rocload_choice;

/* Returns OK, MISSING_PACKAGE, AMBIGUOUS_FAMILY, UNREADABLE or PATH_TOO_LONG. */
ROCLOAD_PRIVATE rocload_status rocload_choose_folder(rocload_choice *choice, const char *root,
                                                     const char *directory);

#endif
