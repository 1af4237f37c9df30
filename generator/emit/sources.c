#include "sources.h"

#include "diag.h"
#include "files.h"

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

static void add_renamed(struct buffer *out, const char *text, const char *end, const char *prefix)
{
    const size_t old_length = strlen("rocload");
    const char *macro_prefix = upper_case(prefix);
    const char *plain = text;

    for (; text < end; text++) {
        if ((*text == 'r' && starts_with(text, "rocload_")) ||
            (*text == 'R' && starts_with(text, "ROCLOAD_") && !is_variable(text))) {
            buffer_append(out, plain, (size_t)(text - plain));
            buffer_add(out, *text == 'r' ? prefix : macro_prefix);
            plain = text + old_length;
        }
    }
    buffer_append(out, plain, (size_t)(end - plain));
}

/* An #include "name" at the start of a line */
struct include {
    const char *name;        /* NULL if there is none, and then the others are the text's end */
    const char *start, *end; /* of its line */
};

static struct include next_include(const char *text)
{
    static const char directive[] = "#include \"";
    const char *start = text;
    const char *name;

    while ((start = strstr(start, directive)) != NULL && start > text && start[-1] != '\n')
        start++;
    if (!start)
        return (struct include){NULL, text + strlen(text), text + strlen(text)};
    name = start + strlen(directive);
    return (struct include){arena_copy(name, strcspn(name, "\"")), start, strchr(name, '\n') + 1};
}

/* As a compiler would: beside the file that includes it, and else in any layer. */
static const struct embedded_file *find_source(const char *name, const char *includer)
{
    const char *beside = join_path(folder_of(includer), name);
    const char *anywhere = join_path(strchr(name, '/') ? "runtime" : "runtime/*", name);
    const struct embedded_file *found = NULL;
    size_t count = 0;

    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (strcmp(file->path, beside) == 0)
            return file;
        if (rocload_match(anywhere, file->path, 0)) {
            found = file;
            count++;
        }
    }
    if (count == 1)
        return found;
    error_at(NOWHERE, "%s includes \"%s\", which is in %s layer of the runtime", includer, name,
             count ? "more than one" : "no");
    return NULL;
}

static bool is_public(const char *name)
{
    return starts_with(rocload_path_name(name), "rocload");
}

/* Adds a source to `out`, unless the folder has it already. The headers that it needs go first. */
static void paste(struct amalgam *amalgam, const char *name, const char *includer,
                  struct buffer *out)
{
    const struct embedded_file *file = find_source(name, includer);
    struct buffer body = {0};

    if (!file || !map_add(&amalgam->pasted, file->path))
        return;
    buffer_add(&body, "");
    for (const char *text = (const char *)file->text; *text;) {
        struct include include = next_include(text);

        add_renamed(&body, text, include.start, amalgam->prefix);
        if (include.name && !is_public(include.name))
            paste(amalgam, include.name, file->path, &amalgam->headers);
        text = include.end + (*include.end == '\n');
    }
    if (is_public(name))
        buffer_add(out, body.text);
    else
        buffer_format(out, "/* ---- %s ---- */\n\n%s\n", strchr(file->path, '/') + 1, body.text);
}

const char *amalgamate(struct amalgam *amalgam, const char *name, const char *text)
{
    struct buffer before = {0}; /* the headers, which are known only at the end */
    struct buffer after = {0};
    struct buffer *out = &before;

    while (*text) {
        struct include include = next_include(text);

        buffer_append(out, text, (size_t)(include.start - text));
        if (include.name && strcmp(include.name, "*.h") == 0)
            out = &after;
        else if (!include.name || !strchr(include.name, '/'))
            buffer_append(out, include.start, (size_t)(include.end - include.start));
        else
            paste(amalgam, include.name, join_path("templates", name), out);
        text = include.end;
    }
    if (out == &after) {
        buffer_format(&before, "%s%s", amalgam->headers.text ? amalgam->headers.text : "",
                      after.text ? after.text : "");
        amalgam->headers = (struct buffer){0};
    }
    return before.text;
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

void add_python_sources(struct scope *scope, const char *prefix)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (starts_with(file->path, "runtime/python/")) {
            const char *text = after_imports((const char *)file->text);
            struct buffer renamed = {0};

            add_renamed(&renamed, text, text + strlen(text), prefix);
            scope_code(scope, file->path, renamed.text);
        }
    }
}

bool render_embedded(const char *name, const struct scope *scope, rocload_escaper *escape,
                     struct buffer *out)
{
    const char *path = join_path("templates", name);
    const char *text = embedded_text(path);

    return text && template_render(path, text, scope, escape, out);
}
