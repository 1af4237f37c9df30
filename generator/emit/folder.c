/* The generated folder. */
#include "emit.h"

#include "files.h"

#include <string.h>

/* The runtime's sources, pasted in with their names given a prefix */

/* What has been pasted into one folder. Zero it, and set the prefix. */
struct amalgam {
    const char *prefix;
    struct map pasted;     /* by path */
    struct buffer headers; /* those that have been reached, and are in no generated file yet */
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Every copy reads the same environment variables. */
static bool is_variable(const char *name)
{
    return starts_with(name, "ROCLOAD_ROOT") || starts_with(name, "ROCLOAD_REUSE") ||
           starts_with(name, "ROCLOAD_TRACE");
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

/* Returns `text`, the output of the template `name`, with these lines replaced:
 *
 *     #include "layer/file.c"   by that file, unless an earlier call has pasted it
 *     #include "*.h"            by the headers that the pasted files include, directly or not
 *
 * Headers leave the #if that they were reached under, so one that is for one OS tests that itself.
 * A public header, whose name starts with "rocload", is pasted only where a template names it.
 * Reports a file that does not exist. */
static const char *amalgamate(struct amalgam *amalgam, const char *name, const char *text)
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

/* Adds each Python source to `scope` under its path, such as "runtime/python/x.py", without its
 * imports. */
static void add_python_sources(struct scope *scope, const char *prefix)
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

/* The files of the folder */

enum part {
    CORE = 1,
    DISCOVERY = 2,
    GPU_CHECK = 4,
    EXPLAINER = 8,
    PYTHON_MODULE = 16,
    PYTHON = 32,
    STUBS = 64
};

/* How each file starts. An @ stands for any part of a line. */
#define C_START "/* Generated by rocload @ from \"@\"."
#define JSON_START "{\n  \"format\": 1,\n  \"version\": \"@\",\n  "

/* A source that several templates list goes into the first of them. */
static const struct folder_file {
    const char *template, *name; /* a leading * stands for the prefix */
    rocload_escaper *escape;     /* NULL for C that has the runtime's sources pasted in */
    enum part part;
    const char *starts[3];
} folder_files[] = {
    {"rocload.h.in", "*.h", NULL, CORE, {C_START}},
    {"rocload.c.in", "*.c", NULL, CORE, {C_START}},
    {"rocload_table.c.in", "*_table.c", escape_c, CORE, {C_START}},
    {"rocload_discover.c.in", "*_discover.c", NULL, DISCOVERY, {C_START}},
    {"rocload_gpu.h.in", "*_gpu.h", NULL, GPU_CHECK, {C_START}},
    {"rocload_gpu.c.in", "*_gpu.c", NULL, GPU_CHECK, {C_START}},
    {"rocload_explain.h.in", "*_explain.h", NULL, EXPLAINER, {C_START}},
    {"rocload_explain.c.in", "*_explain.c", NULL, EXPLAINER, {C_START}},
    {"rocload_private.h.in", "*_private.h", NULL, CORE, {C_START}},
    {"rocload_stubs.h.in", "*_stubs.h", NULL, STUBS, {C_START}},
    {"rocload_stubs.c.in", "*_stubs.c", NULL, STUBS, {C_START}},
    {"preload.json.in",
     "preload.json",
     rocload_escape_json,
     CORE,
     {JSON_START "\"linux\": {\n", JSON_START "\"windows\": {\n",
      JSON_START "\"portable\": true\n}"}},
    {"LICENSE.in",
     "LICENSE.rocload",
     rocload_escape_nothing,
     CORE,
     {"The files that rocload generated in this folder"}},
    {"__init__.py.in",
     "__init__.py",
     rocload_escape_json,
     PYTHON_MODULE,
     {"\"\"\"@\n\nGenerated by rocload @ from \"@\". Do not edit"}},
    {"py.typed.in",
     "py.typed",
     rocload_escape_nothing,
     PYTHON,
     {"# Generated by rocload @. This file tells"}},
};

static bool starts_as(const char *text, const char *start)
{
    for (; *start && *start != '@'; start++, text++)
        if (*text != *start)
            return false;
    while (*start && !starts_as(text, start + 1))
        if (!*text || *text++ == '\n')
            return false;
    return true;
}

struct rendering {
    const struct folder_file *file;
    const struct scope *scope;
};

static bool render_file(const void *context, struct buffer *out)
{
    const struct rendering *rendering = context;

    return render_embedded(rendering->file->template, rendering->scope, rendering->file->escape,
                           out);
}

static const char *test_generated(const void *context, const char *path)
{
    const struct folder_file *file = ((const struct rendering *)context)->file;
    const char *text = read_lines(path, 0);

    for (size_t i = 0; i < ROCLOAD_COUNT(file->starts) && file->starts[i]; i++)
        if (starts_as(text, file->starts[i]))
            return NULL;
    return "it was not generated by rocload; choose another folder";
}

/* Writes one set of parts, and removes another. */
static output_vector list_files(const struct scope *scope, const struct folder_options *options,
                                unsigned written, unsigned removed)
{
    struct rendering *renderings = NEW_ARRAY(struct rendering, ROCLOAD_COUNT(folder_files));
    struct amalgam amalgam = {.prefix = options->prefix};
    output_vector outputs = {0};

    for (size_t i = 0; i < ROCLOAD_COUNT(folder_files); i++) {
        const struct folder_file *file = &folder_files[i];
        const char *name = file->name[0] == '*'
                               ? format_string("%s%s", options->prefix, file->name + 1)
                               : file->name;
        struct output output = {join_path(options->folder, name), .test = test_generated,
                                .context = &renderings[i]};
        struct buffer text = {0};

        renderings[i] = (struct rendering){file, scope};
        if (file->escape && (file->part & written))
            output.produce = render_file;
        /* The stubs leave out the sources that the core has, though another run writes that. */
        else if (!file->escape && (file->part & (written | CORE)) &&
                 render_embedded(file->template, scope, escape_c, &text))
            output.text = amalgamate(&amalgam, file->template, text.text);
        if (file->part & (written | removed))
            PUSH(outputs, output);
    }
    return outputs;
}

output_vector emit_folder(const struct manifest *manifest,
                          const rocload_table *const tables[PLATFORM_COUNT],
                          const struct folder_options *options)
{
    struct scope *scope = view_folder(manifest, tables, options);
    unsigned written = CORE | (options->portable ? DISCOVERY : 0) | (options->gpu ? GPU_CHECK : 0) |
                       (options->explain ? EXPLAINER : 0) |
                       (options->python ? PYTHON_MODULE | PYTHON : 0);

    add_python_sources(scope, options->prefix);
    if (options->only_python)
        return list_files(scope, options, PYTHON_MODULE, 0);
    /* A wildcard would pick up an earlier run's part. */
    return list_files(scope, options, written, ~(written | STUBS));
}

output_vector emit_stubs(const struct manifest *manifest, stubbed_vector libraries,
                         const char *folder, const char *prefix)
{
    const struct folder_options options = {.folder = folder, .prefix = prefix};

    return list_files(view_stubs(manifest, libraries, &options), &options, STUBS, 0);
}
