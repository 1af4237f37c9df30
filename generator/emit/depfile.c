#include "emit.h"

#include "files.h"
#include "languages.h"
#include "sources.h"

#include <string.h>

/* Make has no way to write a line break in a path. */
static bool add_path(struct scope *scope, const char *key, const char *path)
{
    if (strpbrk(path, "\r\n")) {
        error_at(NOWHERE, "a depfile cannot name %s, which has a line break in it", path);
        return false;
    }
    scope_text(scope, key, portable_path(path));
    return true;
}

bool emit_depfile(const char *path, const char *target, string_vector inputs,
                  output_vector *outputs)
{
    struct scope scope = {0};
    scope_vector items = {0};
    struct buffer text = {0};
    bool ok = add_path(&scope, "target", target);

    for (size_t i = 0; ok && i < inputs.count; i++)
        ok = add_path(add_scope(&items), "path", inputs.items[i]);
    scope_list(&scope, "inputs", items);
    if (!ok || !render_embedded("depfile.in", &scope, escape_make, &text))
        return false;
    PUSH(*outputs, text_output(path, text.text));
    return true;
}

bool is_earlier_depfile(const char *path)
{
    enum { LARGEST = 64 << 20 };
    struct buffer text = {0};

    if (read_file(path, LARGEST, &text) || strlen(text.text) != text.length)
        return false;
    for (const char *end = text.text; (end = strchr(end, '\n')) != NULL && end[1]; end++)
        if (end == text.text || end[-1] != '\\')
            return false;
    return text.length == 0 || strstr(text.text, ":\n") || strstr(text.text, ": \\\n");
}
