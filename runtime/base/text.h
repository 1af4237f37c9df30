/* Comparing names. ASCII only, so that no result depends on the locale. */
#ifndef ROCLOAD_TEXT_H
#define ROCLOAD_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* Marks what the runtime's files share with each other and with nobody else. */
#if defined(__GNUC__) && !defined(_WIN32)
#define ROCLOAD_PRIVATE __attribute__((visibility("hidden")))
#else
#define ROCLOAD_PRIVATE
#endif

#ifdef __GNUC__
#define ROCLOAD_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define ROCLOAD_PRINTF(text, first)
#endif

/* For functions that may go unused. In a source file, clang warns even of inline ones. */
#if defined __GNUC__ || defined __clang__
#define ROCLOAD_INLINE __attribute__((unused)) static inline
#else
#define ROCLOAD_INLINE static inline
#endif

#define ROCLOAD_COUNT(array) (sizeof(array) / sizeof((array)[0]))

ROCLOAD_INLINE char rocload_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Whether `text` fits `pattern`, in which `*` stands for any run of characters. */
ROCLOAD_PRIVATE int rocload_match(const char *pattern, const char *text, int ignore_case);

/* As strcmp(), but letter case is ignored and a run of digits is a number: 6.10 is above 6.9. */
ROCLOAD_PRIVATE int rocload_compare_versions(const char *a, const char *b);

/* Adds `text`, which may be NULL, to a hash. */
ROCLOAD_PRIVATE uintptr_t rocload_hash(uintptr_t hash, const char *text);

/* The edit distance between the first 63 characters of two names, ignoring case. */
ROCLOAD_PRIVATE unsigned rocload_distance(const char *a, const char *b);

#endif
