/* One key a line, in the order of keys.c, so that a change of one fact is a diff of one line. */
#include "manifest.h"

#include "files.h"
#include "keys.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

struct writer {
    struct buffer out;
    size_t depth;
    size_t line_start;
    bool has_items; /* in the innermost open container */
    bool on_one_line;
};

static void put(struct writer *writer, const char *text)
{
    buffer_add(&writer->out, text);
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
        put(writer, writer->on_one_line ? ", " : ",");
    writer->has_items = true;
    if (!writer->on_one_line)
        new_line(writer);
    if (key) {
        buffer_add_json(&writer->out, key);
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
        buffer_add_json(&writer->out, text);
    }
}

/* An array goes on one line if it fits, and else takes a line for each item. */
static void write_array(struct writer *writer, const char *key, string_vector items, bool are_json)
{
    struct writer before = *writer;

    begin_item(writer, key);
    put(writer, "[");
    for (size_t i = 0; i < items.count; i++) {
        put(writer, i ? ", " : "");
        (are_json ? buffer_add : buffer_add_json)(&writer->out, items.items[i]);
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

static void open_object(struct writer *writer, const char *key, const char *comment)
{
    open_container(writer, key, "{");
    write_json(writer, "comment", comment);
}

static void write_strings(struct writer *writer, const char *key, string_vector strings)
{
    if (strings.count)
        write_array(writer, key, strings, false);
}

static void write_members(struct writer *writer, const struct object_type *type,
                          const void *object);

static void write_object(struct writer *writer, const char *key, const struct object_type *type,
                         const void *object)
{
    open_container(writer, key, "{");
    write_members(writer, type, object);
    close_container(writer, "}");
}

typedef void strings_writer(struct writer *writer, const char *key, string_vector strings);

static void write_by_platform(struct writer *writer, const char *key, const string_vector *on,
                              const char *comment, strings_writer *write)
{
    open_object(writer, key, comment);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        write(writer, platform_words[platform].name, on[platform]);
    close_container(writer, "}");
}

static void write_alternatives(struct writer *writer, const char *key, string_vector paths)
{
    if (paths.count == 1)
        write_string(writer, key, paths.items[0]);
    else
        write_strings(writer, key, paths);
}

/* Once, if both platforms have the same. */
static void write_paths(struct writer *writer, const char *key, const string_vector *on,
                        const char *comment)
{
    bool is_same = !comment && on[PLATFORM_LINUX].count == on[PLATFORM_WINDOWS].count;

    for (size_t i = 0; is_same && i < on[PLATFORM_LINUX].count; i++)
        is_same = strcmp(on[PLATFORM_LINUX].items[i], on[PLATFORM_WINDOWS].items[i]) == 0;
    if (is_same)
        write_alternatives(writer, key, on[PLATFORM_LINUX]);
    else
        write_by_platform(writer, key, on, comment, write_alternatives);
}

static void write_platform_path(struct writer *writer, const struct library *library,
                                const struct key *key)
{
    struct platform_path path = *KEY_FIELD(struct platform_path, library, key);
    string_vector on[PLATFORM_COUNT];

    FOR_PLATFORMS (platform, ALL_PLATFORMS) {
        /* Where the library has no file, a folder says nothing, and the short form will do. */
        if (key->type == KEY_FOLDER && !path.on[platform] && !library_is_on(library, platform) &&
            !path.comment)
            path.on[platform] = path.on[!platform];
        on[platform] = (string_vector){&path.on[platform], path.on[platform] != NULL, 1};
    }
    write_paths(writer, key->name, on, path.comment);
}

static const char *dependency_json(const struct reference *reference)
{
    struct dependency dependency = {reference->name, reference->comment, UNSET,
                                    reference->optional ? YES : UNSET};
    struct writer writer = {.on_one_line = true};

    if (reference->platforms != ALL_PLATFORMS)
        dependency.platform = reference->platforms == ONLY(PLATFORM_WINDOWS) ? YES : NO;
    if (dependency.platform == UNSET && !reference->optional && !reference->comment)
        return json_string(reference->name);
    write_members(&writer, &dependency_type, &dependency);
    return format_string("{%s}", writer.out.text);
}

static void write_dependencies(struct writer *writer, const char *key,
                               const struct library *library)
{
    string_vector items = {0};

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
        if (reference->kind == EDGE_DEPENDENCY)
            PUSH(items, dependency_json(reference));
    if (items.count)
        write_array(writer, key, items, true);
}

static void write_edges(struct writer *writer, const struct library *library, const struct key *key)
{
    const char *comment = library->reference_comments[key->kind];
    string_vector names[PLATFORM_COUNT] = {key_values(library, key, PLATFORM_LINUX),
                                           key_values(library, key, PLATFORM_WINDOWS)};

    if (names[PLATFORM_LINUX].count || names[PLATFORM_WINDOWS].count || comment)
        write_by_platform(writer, key->name, names, comment, write_strings);
}

static void write_data(struct writer *writer, const char *key, const struct data_paths *data)
{
    if (!data->paths.count && !data->comment)
        return;
    open_object(writer, key, data->comment);
    FOR_EACH_ADDRESS (const struct data *, item, data->paths)
        write_paths(writer, item->key, item->on, item->comment);
    close_container(writer, "}");
}

static void write_results(struct writer *writer, const char *key, const struct results *results)
{
    if (!results->by_function.count && !results->comment)
        return;
    open_object(writer, key, results->comment);
    FOR_EACH_ADDRESS (const struct result *, result, results->by_function) {
        if (result->text)
            write_string(writer, result->function, result->text);
        else
            write_json(writer, result->function, result->number ? result->number : "null");
    }
    close_container(writer, "}");
}

static void write_list(struct writer *writer, const struct library *list)
{
    const char *comment = list->reference_comments[EDGE_DEPENDENCY];
    string_vector names[PLATFORM_COUNT] = {0};
    bool by_platform = comment != NULL;

    FOR_EACH_ADDRESS (const struct reference *, reference, list->references) {
        by_platform |= reference->platforms != ALL_PLATFORMS;
        FOR_PLATFORMS (platform, reference->platforms)
            PUSH(names[platform], reference->name);
    }
    if (by_platform)
        write_by_platform(writer, list->name, names, comment, write_strings);
    else
        write_array(writer, list->name, names[PLATFORM_LINUX], false);
}

static void write_lists(struct writer *writer, const char *key, const struct manifest *manifest)
{
    open_object(writer, key, manifest->lists_comment);
    FOR_EACH (struct library *, list, manifest->lists)
        write_list(writer, list);
    close_container(writer, "}");
}

static void write_packages(struct writer *writer, const char *key, const struct manifest *manifest)
{
    open_object(writer, key, manifest->packages_comment);
    /* The declared ones come first. */
    for (size_t i = 0; i < manifest->packages.count && manifest->packages.items[i]->declared; i++)
        write_object(writer, manifest->packages.items[i]->name, &package_type,
                     manifest->packages.items[i]);
    close_container(writer, "}");
}

static void write_entries(struct writer *writer, const char *key, const struct manifest *manifest)
{
    open_container(writer, key, "[");
    FOR_EACH (struct library *, library, manifest->libraries)
        write_object(writer, NULL, &entry_type, library);
    close_container(writer, "]");
}

static void write_member(struct writer *writer, const struct key *key, const void *object)
{
    string_vector values =
        key_is_by_platform(key) ? (string_vector){0} : key_values(object, key, PLATFORM_LINUX);
    const char *first = values.count ? values.items[0] : NULL;
    const char *const *text = KEY_FIELD(const char *, object, key);
    const struct library *library = object; /* for the types that only an entry has */

    switch (key->type) {
    case KEY_TEXT:
    case KEY_NAME:
    case KEY_RELEASE:
        write_string(writer, key->name, *text);
        break;
    case KEY_FILE:
        if (*text == not_on_platform)
            write_json(writer, key->name, "null");
        else
            write_string(writer, key->name, *text);
        break;
    case KEY_COMMENT:
    case KEY_INTEGER:
    case KEY_BOOLEAN:
        write_json(writer, key->name, first);
        break;
    case KEY_CHOICE:
    case KEY_PACKAGE:
        write_string(writer, key->name, first);
        break;
    case KEY_NAMES:
    case KEY_FILES:
    case KEY_PACKAGE_FOLDERS:
    case KEY_PACKAGE_ROOTS:
        write_strings(writer, key->name, values);
        break;
    case KEY_FOLDER:
    case KEY_HASH:
        write_platform_path(writer, object, key);
        break;
    case KEY_DATA:
        write_data(writer, key->name, KEY_FIELD(struct data_paths, object, key));
        break;
    case KEY_STUBS:
        if (library->stubs)
            write_object(writer, key->name, &stubs_type, library->stubs);
        break;
    case KEY_RESULTS:
        write_results(writer, key->name, KEY_FIELD(struct results, object, key));
        break;
    case KEY_TARGETS:
        if (library->targets.is_given)
            write_by_platform(writer, key->name, library->targets.on, library->targets.comment,
                              write_strings);
        break;
    case KEY_DEPENDENCIES:
        write_dependencies(writer, key->name, object);
        break;
    case KEY_EDGES:
        write_edges(writer, object, key);
        break;
    case KEY_FORMAT:
        write_json(writer, key->name, format_string("%d", MANIFEST_FORMAT));
        break;
    case KEY_ROOTS:
        if (((const struct manifest *)object)->has_roots)
            write_array(writer, key->name, values, false);
        break;
    case KEY_PACKAGES:
        if (values.count)
            write_packages(writer, key->name, object);
        break;
    case KEY_LISTS:
        if (values.count)
            write_lists(writer, key->name, object);
        break;
    case KEY_ENTRIES:
        write_entries(writer, key->name, object);
        break;
    case KEY_EXTENDS: /* what is written is whole */
    case KEY_ON_PLATFORM:
        break;
    }
}

static void write_members(struct writer *writer, const struct object_type *type, const void *object)
{
    FOR_KEYS (key, type)
        write_member(writer, key, object);
}

struct buffer manifest_write(const struct manifest *manifest)
{
    struct writer writer = {.depth = 1};

    put(&writer, "{");
    write_members(&writer, &manifest_type, manifest);
    close_container(&writer, "}\n");
    return writer.out;
}

/* What the text of a file tells of who wrote it. The file may be anything. */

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
