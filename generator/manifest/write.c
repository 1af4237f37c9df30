/* One key a line, in a fixed order, so that a change of one fact is a diff of one line. */
#include "manifest.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

struct writer {
    struct buffer out;
    size_t depth;
    size_t line_start;
    bool has_items; /* in the innermost open container */
};

static void put(struct writer *writer, const char *text)
{
    buffer_add(&writer->out, text);
}

static void add_string(struct buffer *out, const char *text)
{
    buffer_add(out, "\"");
    buffer_add_escaped(out, text, rocload_escape_json);
    buffer_add(out, "\"");
}

static void new_line(struct writer *writer)
{
    put(writer, "\n");
    writer->line_start = writer->out.length;
    buffer_append(&writer->out, "                ", 2 * writer->depth);
}

/* Starts a member, or an array's item if `key` is NULL. */
static void begin_item(struct writer *writer, const char *key)
{
    if (writer->has_items)
        put(writer, ",");
    writer->has_items = true;
    new_line(writer);
    if (key) {
        add_string(&writer->out, key);
        put(writer, ": ");
    }
}

static void open_container(struct writer *writer, const char *key, const char *bracket)
{
    begin_item(writer, key);
    put(writer, bracket);
    writer->depth++;
    writer->has_items = false;
}

static void close_container(struct writer *writer, const char *bracket)
{
    writer->depth--;
    if (writer->has_items)
        new_line(writer);
    put(writer, bracket);
    writer->has_items = true;
}

/* These two leave out a member whose value is NULL. */
static void write_json(struct writer *writer, const char *key, const char *json)
{
    if (json) {
        begin_item(writer, key);
        put(writer, json);
    }
}

static void write_string(struct writer *writer, const char *key, const char *text)
{
    if (text) {
        begin_item(writer, key);
        add_string(&writer->out, text);
    }
}

static void write_setting(struct writer *writer, const char *key, enum setting setting)
{
    write_json(writer, key, setting == UNSET ? NULL : setting == YES ? "true" : "false");
}

/* An array goes on one line if it fits, and else takes a line for each item. */
static void write_array(struct writer *writer, const char *key, string_vector items, bool are_json)
{
    struct writer before = *writer;

    begin_item(writer, key);
    put(writer, "[");
    for (size_t i = 0; i < items.count; i++) {
        put(writer, i ? ", " : "");
        (are_json ? buffer_add : add_string)(&writer->out, items.items[i]);
    }
    put(writer, "]");
    if (writer->out.length - writer->line_start < LINE_WIDTH)
        return;
    writer->out.length = before.out.length;
    writer->has_items = before.has_items;
    open_container(writer, key, "[");
    for (size_t i = 0; i < items.count; i++)
        (are_json ? write_json : write_string)(writer, NULL, items.items[i]);
    close_container(writer, "]");
}

static void write_strings(struct writer *writer, const char *key, string_vector strings)
{
    if (strings.count)
        write_array(writer, key, strings, false);
}

static bool same_text(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static void write_platform_path(struct writer *writer, const char *key, struct platform_path path)
{
    if (!path.comment && same_text(path.on[PLATFORM_LINUX], path.on[PLATFORM_WINDOWS])) {
        write_string(writer, key, path.on[PLATFORM_LINUX]);
        return;
    }
    open_container(writer, key, "{");
    write_json(writer, "comment", path.comment);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        write_string(writer, platform_words[platform].name, path.on[platform]);
    close_container(writer, "}");
}

static void write_directory(struct writer *writer, const struct library *library)
{
    struct platform_path path = library->directory;

    /* Where the library has no file, a folder says nothing, and the short form will do. */
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (!path.on[platform] && !library_is_on(library, platform) && !path.comment)
            path.on[platform] = path.on[!platform];
    write_platform_path(writer, "directory", path);
}

static const char *dependency_json(const struct reference *reference)
{
    struct buffer json = {0};
    bool plain =
        reference->platforms == ALL_PLATFORMS && !reference->optional && !reference->comment;

    buffer_add(&json, plain ? "" : "{\"name\": ");
    add_string(&json, reference->name);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (reference->platforms == ONLY(platform))
            buffer_format(&json, ", \"platform\": \"%s\"", platform_words[platform].name);
    if (reference->optional)
        buffer_add(&json, ", \"optional\": true");
    if (reference->comment)
        buffer_format(&json, ", \"comment\": %s", reference->comment);
    buffer_add(&json, plain ? "" : "}");
    return json.text;
}

static void write_dependencies(struct writer *writer, const struct library *library)
{
    string_vector items = {0};

    for (size_t i = 0; i < library->references.count; i++)
        if (library->references.items[i].kind == EDGE_DEPENDENCY)
            PUSH(items, dependency_json(&library->references.items[i]));
    if (items.count)
        write_array(writer, "dependencies", items, true);
}

static void write_by_platform(struct writer *writer, const char *key, const string_vector *names,
                              const char *comment)
{
    open_container(writer, key, "{");
    write_json(writer, "comment", comment);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        write_strings(writer, platform_words[platform].name, names[platform]);
    close_container(writer, "}");
}

static void write_scanned(struct writer *writer, const struct library *library, enum edge_kind kind)
{
    string_vector names[PLATFORM_COUNT] = {library_references(library, kind, PLATFORM_LINUX),
                                           library_references(library, kind, PLATFORM_WINDOWS)};

    if (names[PLATFORM_LINUX].count || names[PLATFORM_WINDOWS].count ||
        library->reference_comments[kind])
        write_by_platform(writer, edge_keys[kind], names, library->reference_comments[kind]);
}

static void write_data(struct writer *writer, const struct library *library)
{
    if (!library->data.count && !library->data_comment)
        return;
    open_container(writer, "data", "{");
    write_json(writer, "comment", library->data_comment);
    for (size_t i = 0; i < library->data.count; i++)
        write_platform_path(writer, library->data.items[i].key, library->data.items[i].path);
    close_container(writer, "}");
}

static void write_library(struct writer *writer, const struct library *library)
{
    open_container(writer, NULL, "{");
    write_string(writer, "name", library->name);
    write_json(writer, "comment", library->comment);
    write_setting(writer, "derived", library->derived);
    write_string(writer, "package", library->package ? library->package->name : NULL);
    FOR_PLATFORMS (platform, ALL_PLATFORMS) {
        if (library->file[platform] == not_on_platform)
            write_json(writer, platform_words[platform].file_key, "null");
        else
            write_string(writer, platform_words[platform].file_key, library->file[platform]);
    }
    write_directory(writer, library);
    write_setting(writer, "optional", library->optional);
    write_setting(writer, "global", library->global);
    write_string(writer, "conflict",
                 library->reuse == UNSET ? NULL
                 : library->reuse == YES ? "reuse"
                                         : "error");
    write_dependencies(writer, library);
    write_scanned(writer, library, EDGE_IMPORT);
    write_scanned(writer, library, EDGE_OPEN);
    write_strings(writer, "ignore", library->ignore);
    write_data(writer, library);
    close_container(writer, "}");
}

static void write_list(struct writer *writer, const struct library *list)
{
    const char *comment = list->reference_comments[EDGE_DEPENDENCY];
    string_vector names[PLATFORM_COUNT] = {0};
    bool by_platform = comment != NULL;

    for (size_t i = 0; i < list->references.count; i++) {
        by_platform |= list->references.items[i].platforms != ALL_PLATFORMS;
        FOR_PLATFORMS (platform, list->references.items[i].platforms)
            PUSH(names[platform], list->references.items[i].name);
    }
    if (by_platform)
        write_by_platform(writer, list->name, names, comment);
    else
        write_array(writer, list->name, names[PLATFORM_LINUX], false);
}

static void write_packages(struct writer *writer, const struct manifest *manifest)
{
    /* The declared ones come first. */
    if (!manifest->packages_comment &&
        !(manifest->packages.count && manifest->packages.items[0]->declared))
        return;
    open_container(writer, "packages", "{");
    write_json(writer, "comment", manifest->packages_comment);
    for (size_t i = 0; i < manifest->packages.count && manifest->packages.items[i]->declared; i++) {
        const struct package *package = manifest->packages.items[i];

        open_container(writer, package->name, "{");
        write_json(writer, "comment", package->comment);
        write_strings(writer, "directories", package->directories);
        write_string(writer, "hint", package->hint);
        close_container(writer, "}");
    }
    close_container(writer, "}");
}

struct buffer manifest_write(const struct manifest *manifest)
{
    struct writer writer = {.depth = 1};

    put(&writer, "{");
    write_string(&writer, "$schema", manifest->schema);
    write_json(&writer, "comment", manifest->comment);
    write_json(&writer, "format", format_string("%d", MANIFEST_FORMAT));
    write_string(&writer, "version", manifest->version);
    write_packages(&writer, manifest);
    if (manifest->has_roots)
        write_array(&writer, "roots", manifest->roots, false);
    write_strings(&writer, "system", manifest->system);
    if (manifest->lists.count || manifest->lists_comment) {
        open_container(&writer, "lists", "{");
        write_json(&writer, "comment", manifest->lists_comment);
        for (size_t i = 0; i < manifest->lists.count; i++)
            write_list(&writer, manifest->lists.items[i]);
        close_container(&writer, "}");
    }
    open_container(&writer, "libraries", "[");
    for (size_t i = 0; i < manifest->libraries.count; i++)
        write_library(&writer, manifest->libraries.items[i]);
    close_container(&writer, "]");
    close_container(&writer, "}\n");
    return writer.out;
}
