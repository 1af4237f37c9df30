#include "text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rocload_match(const char *pattern, const char *text, int ignore_case)
{
    const char *after_star = NULL;
    const char *retry = NULL;

    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
            if (!*after_star)
                return 1;
        } else if (ignore_case ? rocload_lower(*pattern) == rocload_lower(*text)
                               : *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = retry = ignore_case ? retry + 1 : strchr(retry + 1, *after_star);
            if (!text)
                return 0;
        } else {
            return 0;
        }
    }
    while (*pattern == '*')
        pattern++;
    return !*pattern;
}

void rocload_version_in_name(const char *name, char *version)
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

int rocload_has_other_major(const char *name, const char *version)
{
    char own[ROCLOAD_VERSION_MAX];

    if (!version || !*version)
        return 0;
    rocload_version_in_name(name, own);
    return *own && strtol(own, NULL, 10) != strtol(version, NULL, 10);
}

uintptr_t rocload_hash(uintptr_t hash, const char *text)
{
    while (text && *text)
        hash = (hash ^ (unsigned char)*text++) * (uintptr_t)0x100000001b3; /* FNV's prime */
    return hash;
}

void rocload_add_item(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);

    snprintf(list + used, size - used, used ? ", %s" : "%s", item);
}

unsigned rocload_distance(const char *a, const char *b)
{
    unsigned row[64];
    unsigned j;

    row[0] = 0;
    for (j = 0; j < 63 && b[j]; j++)
        row[j + 1] = j + 1;
    for (unsigned i = 0; i < 63 && a[i]; i++) {
        unsigned diagonal = row[0]++;

        for (unsigned k = 1; k <= j; k++) {
            unsigned replace = diagonal + (rocload_lower(a[i]) != rocload_lower(b[k - 1]));
            unsigned shift = 1 + (row[k] < row[k - 1] ? row[k] : row[k - 1]);

            diagonal = row[k];
            row[k] = replace < shift ? replace : shift;
        }
    }
    return row[j];
}
