/* The parts of a library's file name: its stem, hash, extension and version. */
#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rocload_same_name(rocload_format format, const char *a, const char *b)
{
    if (format != ROCLOAD_PE)
        return strcmp(a, b) == 0;
    while (*a && rocload_lower(*a) == rocload_lower(*b))
        a++, b++;
    return *a == *b;
}

int rocload_preload_satisfies(rocload_format format, const char *soname, const char *name)
{
    return format == ROCLOAD_PE || (soname && strcmp(soname, name) == 0);
}

/* Where ".so" or ".so.VERSION" starts, or NULL. */
static const char *find_so(const char *name)
{
    for (const char *at = strstr(name, ".so"); at; at = strstr(at + 1, ".so"))
        if (at[3] == '\0' || at[3] == '.')
            return at;
    return NULL;
}

rocload_format rocload_format_of_name(const char *name)
{
    static const char *const extensions[] = {".dll", ".pyd", ".drv", ".ocx"};
    const char *dot = strrchr(name, '.');

    for (size_t i = 0; dot && i < ROCLOAD_COUNT(extensions); i++)
        if (rocload_same_name(ROCLOAD_PE, extensions[i], dot))
            return ROCLOAD_PE;
    return find_so(name) ? ROCLOAD_ELF : ROCLOAD_NO_FORMAT;
}

/* Stores the bare name and returns what followed ".so.", or "". */
static const char *strip_name(const char *name, char *stem)
{
    rocload_format format = rocload_format_of_name(name);
    const char *so = format == ROCLOAD_ELF ? find_so(name) : NULL;
    size_t length = so ? (size_t)(so - name) : strlen(name) - (format == ROCLOAD_PE ? 4 : 0);
    size_t start = length > 3 && rocload_match("lib*", name, 1) ? 3 : 0;
    size_t used = 0;

    while (start < length && used < ROCLOAD_NAME_MAX - 1)
        stem[used++] = rocload_lower(name[start++]);
    stem[used] = '\0';
    return so && so[3] ? so + 4 : "";
}

/* Where the first of the hashes starts that auditwheel and delvewheel put in the name of a file
 * which they bundle, as in libgomp-a34b3233.so.1; or NULL. */
static const char *find_hash(const char *name, size_t *length)
{
    for (const char *dash = strchr(name, '-'); dash; dash = strchr(dash + 1, '-')) {
        *length = 1 + strspn(dash + 1, "0123456789abcdef");
        if (dash > name && *length > 8 && strchr("-.", dash[*length]))
            return dash;
    }
    return NULL;
}

int rocload_has_hash(const char *name)
{
    size_t length;

    return find_hash(name, &length) != NULL;
}

void rocload_stem(const char *name, char *stem)
{
    const char *hash;
    size_t length;
    size_t end;

    strip_name(name, stem);
    while ((hash = find_hash(stem, &length)) != NULL)
        memmove(stem + (hash - stem), hash + length, strlen(hash + length) + 1);
    length = end = strlen(stem);
    while (end > 0 && strchr("0123456789.", stem[end - 1]))
        end--;
    if (end > 1 && end < length && strchr("-_", stem[end - 1]))
        stem[end - 1] = '\0';
    else if (length > 4 && stem[length - 4] == '0' && strspn(stem + length - 4, "0123456789") == 4)
        stem[length - 4] = '\0';
}

int rocload_same_stem(const char *a, const char *b)
{
    char left[ROCLOAD_NAME_MAX];
    char right[ROCLOAD_NAME_MAX];

    rocload_stem(a, left);
    rocload_stem(b, right);
    return strcmp(left, right) == 0;
}

void rocload_versioned_stem(const char *name, char *stem)
{
    const char *version = strip_name(name, stem);
    size_t length = strlen(stem);

    if (*version && length + 1 + strlen(version) < ROCLOAD_NAME_MAX) {
        stem[length] = '-';
        memcpy(stem + length + 1, version, strlen(version) + 1);
    }
}

/* AMD's own packages end a file's name in the release, as in 6.3.60303, and some in plain 6.3.3.
 * Others put HIP's build number there. */
void rocload_release_in_name(const char *name, char *release)
{
    char *end;
    unsigned long major;
    unsigned long minor;
    unsigned long build;

    rocload_version_in_name(name, release);
    major = strtoul(release, &end, 10);
    minor = *end == '.' ? strtoul(end + 1, &end, 10) : 0;
    if (*end != '.')
        return;
    build = strtoul(end + 1, NULL, 10);
    *end = '\0';
    if (build < 100 || build / 100 == major * 100 + minor)
        snprintf(end, ROCLOAD_VERSION_MAX - (size_t)(end - release), ".%lu", build % 100);
}

int rocload_is_numbered_for(const char *folder, const char *library)
{
    const char *so = find_so(library);
    size_t length = strcspn(folder, ".");

    return so && so[3] && length > 0 && strcspn(so + 4, ".") == length &&
           strncmp(folder, so + 4, length) == 0;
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
