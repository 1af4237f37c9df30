/* The file may be anything, a broken manifest too, so this looks at its text and reports nothing.
 */
#include "manifest.h"

#include "encoding.h"
#include "files.h"
#include "os.h"

#include <string.h>

static bool text_has_comments(const char *text)
{
    bool in_string = false;

    for (; *text; text++) {
        if (in_string && *text == '\\' && text[1])
            text++;
        else if (*text == '"' || *text == '\n')
            in_string = *text == '"' && !in_string;
        else if (!in_string && *text == '/' && (text[1] == '/' || text[1] == '*'))
            return true;
    }
    return false;
}

enum handiwork find_handiwork(const char *path)
{
    static const char *const keys[] = {"comment", "dependencies", "global", "optional", "ignore",
                                       "data",    "packages",     "roots",  "system"};
    struct buffer bytes = {0};
    const char *text;

    if (rocload_os_probe(path) != ROCLOAD_OS_FILE ||
        read_file(path, (size_t)MAX_MANIFEST_MIB << 20, &bytes))
        return NO_HANDIWORK;
    text = decode_text(bytes).text;
    if (text_has_comments(text))
        return LOOSE_COMMENTS;
    for (size_t i = 0; i < ROCLOAD_COUNT(keys); i++)
        if (strstr(text, format_string("\"%s\":", keys[i])))
            return WRITTEN_KEYS;
    return NO_HANDIWORK;
}
