/* What the text of a file tells of who wrote it. The file may be anything. */
#include "manifest.h"

#include "encoding.h"
#include "files.h"
#include "linking.h"

#include <string.h>

static struct buffer read_text_file(const char *path)
{
    struct buffer bytes = {0};

    read_file(path, (size_t)MAX_MANIFEST_MIB << 20, &bytes);
    buffer_add(&bytes, "");
    return decode_text(bytes);
}

bool file_has_loose_comments(const char *path)
{
    bool in_string = false;

    for (const char *text = read_text_file(path).text; *text; text++) {
        if (in_string && *text == '\\' && text[1])
            text++;
        else if (*text == '"' || *text == '\n')
            in_string = *text == '"' && !in_string;
        else if (!in_string && *text == '/' && (text[1] == '/' || text[1] == '*'))
            return true;
    }
    return false;
}

/* Git and editors change line endings, and the last one, with nobody meaning to. */
static bool same_lines(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += *a == '\r';
        if (*a != *b || !*a)
            return !a[strspn(a, "\r\n")] && !b[strspn(b, "\r\n")];
    }
}

const struct manifest *manifest_read_canonical(const char *path)
{
    size_t errors = error_count();
    struct manifest *manifest = manifest_read(path);

    if (!manifest)
        return NULL;
    manifest_link(manifest, false);
    if (error_count() > errors ||
        !same_lines(read_text_file(path).text, manifest_write(manifest).text))
        return NULL;
    return manifest;
}
