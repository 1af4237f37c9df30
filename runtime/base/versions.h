/* The version in a library's file name. Discovery and the link stubs, which are generated apart,
 * both need it, and so it is all here. */
#ifndef ROCLOAD_VERSIONS_H
#define ROCLOAD_VERSIONS_H

#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROCLOAD_VERSION_MAX = 32 };

/* Stores the version that a library's file name shows, or "": 6.3 for libx.so.6.3, 6 for x_6.dll,
 * and 6.2 for x0602.dll. */
ROCLOAD_INLINE void rocload_version_in_name(const char *name, char *version)
{
    enum { SHORTEST_HASH = 8 }; /* such as auditwheel adds, which may have no letter in it */
    static const char digits[] = "0123456789.";
    const char *so = strstr(name, ".so");
    const char *end = so ? so : strrchr(name, '.');
    const char *start = end;
    int length = 0;

    while (start && start > name && strchr(digits, start[-1]))
        start--, length++;
    if (length > 0 && length < SHORTEST_HASH && start > name && strchr("-_", start[-1]))
        snprintf(version, ROCLOAD_VERSION_MAX, "%.*s", length, start);
    else if (!so && length >= 4 && end[-4] == '0')
        snprintf(version, ROCLOAD_VERSION_MAX, "%c.%ld", end[-3], strtol(end - 2, NULL, 10));
    else if (so && so[3] == '.')
        snprintf(version, ROCLOAD_VERSION_MAX, "%.*s", (int)strspn(so + 4, digits), so + 4);
    else /* HIP's has had a number since 6. "table:" keeps a scan from seeing a run-time load. */
        snprintf(version, ROCLOAD_VERSION_MAX, "%s",
                 rocload_match(&"table:amdhip64.dll"[6], name, 1) ? "5" : "");
}

/* Whether the name shows a major version, and that is not the one of `version`, which may be NULL
 * or "". */
ROCLOAD_INLINE int rocload_has_other_major(const char *name, const char *version)
{
    char own[ROCLOAD_VERSION_MAX];

    if (!version || !*version)
        return 0;
    rocload_version_in_name(name, own);
    return *own && strtol(own, NULL, 10) != strtol(version, NULL, 10);
}

/* Whether the first part of a path is numbered for a library's major version. Debian keeps the data
 * of librocblas.so.4 in rocblas/4.4.1, and that of other releases may lie beside it. */
ROCLOAD_INLINE int rocload_is_numbered_for(const char *path, const char *library)
{
    const char *so = strstr(library, ".so.");
    size_t length = strcspn(path, "./");

    return so && length > 0 && strcspn(so + 4, ".") == length && strncmp(path, so + 4, length) == 0;
}

#endif
