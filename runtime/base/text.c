#include "text.h"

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

int rocload_compare_versions(const char *a, const char *b)
{
    for (;; a++, b++) {
        size_t a_digits = strspn(a, "0123456789");
        size_t b_digits = strspn(b, "0123456789");
        int difference = (unsigned char)rocload_lower(*a) - (unsigned char)rocload_lower(*b);

        if (a_digits != b_digits) /* the longer number is the higher */
            return a_digits < b_digits ? -1 : 1;
        if (difference || !*a)
            return difference;
    }
}

uintptr_t rocload_hash(uintptr_t hash, const char *text)
{
    while (text && *text)
        hash = (hash ^ (unsigned char)*text++) * (uintptr_t)0x100000001b3; /* FNV's prime */
    return hash;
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
