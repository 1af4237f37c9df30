/* Choosing a package's folder from one of its `directories`, which may hold a `*`. */
#ifndef ROCLOAD_FOLDER_H
#define ROCLOAD_FOLDER_H

#include "os.h"
#include "rocload.h"

#define ROCLOAD_FAMILY_VARIABLE "ROCM_SDK_TARGET_FAMILY"
#define ROCLOAD_WHEEL_START "_rocm_"
#define ROCLOAD_FAMILY_WHEEL ROCLOAD_WHEEL_START "*_gfx*" /* a wheel for one GPU family */

/* How well a folder's name fits the GPU family, worst first. The last is added unless it is a wheel
 * for one family, since pip leaves those behind when one wheel for every GPU replaces them. */
enum {
    ROCLOAD_NO_FOLDER,
    ROCLOAD_OTHER_FAMILY,
    ROCLOAD_FAMILY_WITH_SUFFIX,
    ROCLOAD_FAMILY_AT_END,
    ROCLOAD_EVERY_FAMILY
};

ROCLOAD_INLINE int rocload_is_gap(char c)
{
    return c == '_' || c == '-' || c == '.' || c == '\0';
}

ROCLOAD_INLINE int rocload_family_fit(const char *name, const char *family)
{
    for (const char *start = name; *family && *start; start++) {
        const char *a = start;
        const char *b = family;

        while (*a && *b &&
               (rocload_is_gap(*a) ? rocload_is_gap(*b) : rocload_lower(*a) == rocload_lower(*b)))
            a++, b++;
        if (!*b && rocload_is_gap(*a) && (start == name || rocload_is_gap(start[-1])))
            return *a ? ROCLOAD_FAMILY_WITH_SUFFIX : ROCLOAD_FAMILY_AT_END;
    }
    return ROCLOAD_OTHER_FAMILY;
}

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
