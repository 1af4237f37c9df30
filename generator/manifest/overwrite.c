/* What the text of a file tells of who wrote it. The file may be anything. */
#include "manifest.h"

#include "encoding.h"
#include "files.h"
#include "linking.h"

#include <string.h>

#define CHECKSUM_KEY "\n  \"checksum\": \""
enum { CHECKSUM_DIGITS = 8 };

static const char *read_manifest_text(const char *path)
{
    struct buffer bytes = {0};

    return read_file(path, (size_t)MAX_MANIFEST_MIB << 20, &bytes)
               ? ""
               : plain_lines(decode_text(bytes));
}

/* Of all but the checksum's own `digits` and the white space. */
static const char *checksum_of(const char *text, const char *digits, enum checksum kind)
{
    struct buffer rest = {0};

    buffer_add(&rest, kind == CHECKSUM_OF_TREE ? "tree" : "manifest");
    for (const char *c = text; *c; c++)
        if ((c < digits || c >= digits + CHECKSUM_DIGITS) && !strchr(" \t\n", *c))
            buffer_append(&rest, c, 1);
    return format_string("%08lx", (unsigned long)hash_string(rest.text, false));
}

const char *manifest_write_with_checksum(const struct manifest *manifest, enum checksum kind)
{
    struct manifest marked = *manifest;
    char *text;
    char *digits;

    marked.checksum = "00000000";
    text = manifest_write(&marked).text;
    digits = strstr(text, CHECKSUM_KEY) + strlen(CHECKSUM_KEY);
    memcpy(digits, checksum_of(text, digits, kind), CHECKSUM_DIGITS);
    return text;
}

enum checksum read_checksum(const char *path)
{
    const char *text = read_manifest_text(path);
    const char *digits = strstr(text, CHECKSUM_KEY);

    if (!digits)
        return CHECKSUM_ABSENT;
    digits += strlen(CHECKSUM_KEY);
    for (enum checksum kind = CHECKSUM_OF_MANIFEST; kind <= CHECKSUM_OF_TREE; kind++)
        if (strncmp(digits, checksum_of(text, digits, kind), CHECKSUM_DIGITS) == 0)
            return kind;
    return CHECKSUM_WRONG;
}

/* An editor may add or take away line ends after the last line. */
static bool same_lines(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return !a[strspn(a, "\n")] && !b[strspn(b, "\n")];
}

const struct manifest *manifest_read_canonical(const char *path)
{
    const char *text = read_manifest_text(path);
    size_t errors = error_count();
    /* What is plainly something else is not worth a list of syntax errors. */
    bool is_manifest = strstr(text, "\n  \"format\": 1,\n") && strstr(text, "\n  \"libraries\": [");
    struct manifest *manifest = is_manifest ? manifest_read(path) : NULL;

    if (!manifest)
        return NULL;
    manifest_link(manifest, false);
    return error_count() == errors && same_lines(text, manifest_write(manifest).text) ? manifest
                                                                                      : NULL;
}
