#include "sources.h"

#include "embedded.h"

#include <string.h>

const char *upper_case(const char *text)
{
    char *upper = arena_string(text);

    for (char *c = upper; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c = (char)(*c - 'a' + 'A');
    return upper;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Every copy reads the same two environment variables. */
static bool is_variable(const char *name)
{
    return starts_with(name, "ROCLOAD_ROOT") || starts_with(name, "ROCLOAD_TRACE");
}

static const char *prepare_source(const char *text, const char *prefix, const char *macro_prefix)
{
    const size_t old_length = strlen("rocload");
    struct buffer out = {0};

    while (*text) {
        size_t plain = strcspn(text, "#rR");

        buffer_append(&out, text, plain);
        text += plain;
        if (starts_with(text, "#include \"")) {
            text = strchr(text, '\n') + 1;
            text += *text == '\n';
        } else if (starts_with(text, "rocload_") ||
                   (starts_with(text, "ROCLOAD_") && !is_variable(text))) {
            buffer_add(&out, *text == 'r' ? prefix : macro_prefix);
            text += old_length;
        } else if (*text) {
            buffer_append(&out, text++, 1);
        }
    }
    return out.text;
}

/* A Python file goes in from after its last import, since the template has those. */
static const char *after_imports(const char *text)
{
    const char *body = text;

    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        if (starts_with(line, "import ") || starts_with(line, "from "))
            body = strchr(line, '\n');
    return body + strspn(body, "\n");
}

void add_sources(struct scope *scope, const char *prefix)
{
    const char *macro_prefix = upper_case(prefix);

    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        const char *text = (const char *)file->text;

        if (starts_with(file->path, "runtime/python/"))
            text = after_imports(text);
        if (!starts_with(file->path, "templates/") && !starts_with(file->path, "manifests/"))
            scope_code(scope, file->path, prepare_source(text, prefix, macro_prefix));
    }
}

const char *embedded_text(const char *path)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return (const char *)file->text;
    return NULL;
}

bool render_embedded(const char *name, const struct scope *scope, rocload_escaper *escape,
                     struct buffer *out)
{
    const char *path = join_path("templates", name);
    const char *text = embedded_text(path);

    return text && template_render(path, text, scope, escape, out);
}
