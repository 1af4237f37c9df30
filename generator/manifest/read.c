/* JSON to the model, by the tables of keys.c. */
#include "manifest.h"

#include "files.h"
#include "json.h"
#include "keys.h"
#include "plan.h"

#include <string.h>

/* Single values. Each function reports a wrong one, naming `what` it is for or else its key, and
 * then returns NULL or nothing. JSON null counts as a value that was left out. */

/* Reads one kind of string, trimmed of spaces. */
typedef const char *text_reader(const struct json *json, const cJSON *value, const char *what);

static const char *read_text(const struct json *json, const cJSON *value, const char *what)
{
    return json_text(json, value, what, MAX_TEXT);
}

static const char *read_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name = json_text(json, value, what, MAX_NAME);

    return name && !*name ? json_wrong(json, value, what, "must not be empty") : name;
}

static const char *read_package_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name = json_text(json, value, what, MAX_PACKAGE_NAME);

    if (name && !is_plain_name(name))
        return json_wrong(json, value, what,
                          "must be a name that a folder inside the root can have");
    return name;
}

/* Null comes back as not_on_platform. */
static const char *read_file_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name =
        cJSON_IsNull(value) ? not_on_platform : json_text(json, value, what, MAX_NAME);

    if (name && *name && (strpbrk(name, "/\\") || leaves_folder(name)))
        return json_wrong(
            json, value, what,
            "must be a file name alone; a folder inside the package goes in \"directory\"");
    return name;
}

static const char *read_file_pattern(const struct json *json, const cJSON *value, const char *what)
{
    return read_name(json, value, what) ? read_file_name(json, value, what) : NULL;
}

/* A path inside a package. It comes back with "/", and with no "." parts. */
static const char *read_relative(const struct json *json, const cJSON *value, const char *what,
                                 int starred_parts)
{
    const char *text = json_text(json, value, what, MAX_NAME);
    const char *folder = ".";
    const char *path;
    size_t length;

    if (!text)
        return NULL;
    path = with_slashes(text, '\\');
    if (path[0] == '/')
        return json_wrong(json, value, what, "must be relative, not absolute");
    while (*path) {
        const char *part = take_component(&path);

        if (strcmp(part, ".") != 0 && leaves_folder(part))
            return json_wrong(json, value, what,
                              "must stay inside its folder: no \"..\" and no drive");
        if (strchr(part, '*') && starred_parts-- == 0)
            return json_wrong(
                json, value, what,
                "a * is allowed only in one part of a package's \"directories\", and in "
                "three of a data path");
        folder = join_path(folder, part);
    }
    length = strlen(folder);
    trim_name(folder, &length);
    return folder[length]
               ? json_wrong(json, value, what, "a folder must not begin or end with a space")
               : folder;
}

static const char *read_folder(const struct json *json, const cJSON *value, const char *what)
{
    return read_relative(json, value, what, 0);
}

static const char *read_package_folder(const struct json *json, const cJSON *value,
                                       const char *what)
{
    return read_relative(json, value, what, 1);
}

static const char *read_data_path(const struct json *json, const cJSON *value, const char *what)
{
    return read_relative(json, value, what, 3);
}

static const char *read_root(const struct json *json, const cJSON *value, const char *what)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_()";
    const char *text = read_text(json, value, what);
    const char *root = text ? with_slashes(text, '\\') : NULL;
    size_t length;

    if (!root || strcmp(root, ROCLOAD_SYSTEM_ROOT) == 0 ||
        strcmp(root, ROCLOAD_VARIABLE_ROOT) == 0 || root[0] == '/' ||
        (root[0] && root[1] == ':' && root[2] == '/'))
        return root;
    if (strncmp(root, "${", 2) == 0 && root[2 + strspn(root + 2, letters)] == '}') {
        length = strspn(root + 2, letters);
        root = format_string("$%.*s%s", (int)length, root + 2, root + 3 + length);
    }
    length = root[0] == '$' ? strspn(root + 1, letters) : 0;
    if (length > 0 && length <= MAX_NAME && (root[1 + length] == '\0' || root[1 + length] == '/'))
        return root;
    return json_wrong(json, value, what,
                      "must be an absolute path, or start with $ORIGIN or a $VARIABLE, or "
                      "be " ROCLOAD_SYSTEM_ROOT " or " ROCLOAD_VARIABLE_ROOT);
}

static const char *read_function_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name = read_text(json, value, what);

    return name && !is_identifier(name) ? json_wrong(json, value, what, "must be a C identifier")
                                        : name;
}

/* As a number, 6.10 would be 6.1. */
static const char *read_release(const struct json *json, const cJSON *value, const char *what)
{
    const char *text = read_name(json, value, what);

    if (text && (text[strspn(text, "0123456789.")] || strstr(format_string(".%s.", text), "..")))
        return json_wrong(json, value, what, "must be a release's number, such as \"6.2\"");
    return text;
}

/* It comes back in decimal. */
static const char *read_integer(const struct json *json, const cJSON *value, const char *what)
{
    const double limit = 9007199254740992.0; /* beyond this a double drops digits */
    double number = cJSON_GetNumberValue(value);

    if (json_is_missing(value))
        return NULL;
    if (number > -limit && number < limit && number == (double)(int64_t)number)
        return format_string("%.0f", (double)(int64_t)number);
    return json_wrong(json, value, what,
                      "must be a whole number of less than 2^53, without quotes");
}

/* A member's key, read as a value. */
static const char *read_key(const struct json *json, const cJSON *member, const char *what,
                            text_reader *read)
{
    cJSON key = {
        .type = cJSON_String, .valuestring = member->string, .valueint = member->valueint - 1};

    return read(json, &key, what);
}

static const cJSON *first_item(const cJSON *value)
{
    return json_is_missing(value) ? NULL : cJSON_IsArray(value) ? value->child : value;
}

/* Walks an array, or a single value that stands for an array of one, as PowerShell writes it. */
#define FOR_ITEMS(item, value)                                                                     \
    for (const cJSON *(item) = first_item(value); (item);                                          \
         (item) = (item) == (value) ? NULL : (item)->next)

static string_vector read_strings(const struct json *json, const cJSON *value, const char *what,
                                  text_reader *read)
{
    string_vector strings = {0};

    FOR_ITEMS (item, value) {
        const char *text = read(json, item, what);

        if (text)
            PUSH(strings, text);
    }
    return strings;
}

static enum setting read_boolean(const struct json *json, const cJSON *value)
{
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? YES : NO;
    if (!json_is_missing(value))
        json_wrong(json, value, NULL, "must be true or false, without quotes");
    return UNSET;
}

/* NO for the first of two words, and YES for the second. */
static enum setting read_choice(const struct json *json, const cJSON *value,
                                const char *const *words)
{
    struct suggestion suggestion = {.word = read_name(json, value, NULL)};

    if (!suggestion.word)
        return UNSET;
    for (int i = 0; i < 2; i++) {
        if (strcmp(suggestion.word, words[i]) == 0)
            return i == 0 ? NO : YES;
        suggestion_offer(&suggestion, words[i]);
    }
    json_wrong(json, value, NULL,
               format_string("must be \"%s\" or \"%s\"%s", words[0], words[1],
                             suggestion_text(&suggestion)));
    return UNSET;
}

/* A member of `results`. Its text is kept just as it is. */
static struct result read_result(const struct json *json, const cJSON *member)
{
    struct result result = {read_key(json, member, "a function's name", read_function_name),
                            .text = cJSON_GetStringValue(member),
                            .location = json_key_location(json, member)};

    if (cJSON_IsNumber(member))
        result.number = read_integer(json, member, NULL);
    else if (result.text ? strlen(result.text) > MAX_TEXT : !json_is_missing(member))
        json_wrong(
            json, member, NULL,
            format_string("must be a whole number, null, or text of up to %d bytes", MAX_TEXT));
    return result;
}

/* The comment as JSON text. */
static const char *read_comment(const struct json *json, const cJSON *value)
{
    struct buffer text = {0};

    if (json_is_missing(value))
        return NULL;
    buffer_add(&text, cJSON_IsArray(value) ? "[" : "");
    FOR_ITEMS (item, value) {
        if (!cJSON_IsString(item))
            return json_wrong(json, item, "a comment", "must be text, or an array of texts");
        buffer_add(&text, text.length > 1 ? ", " : "");
        buffer_add_json(&text, item->valuestring);
    }
    buffer_add(&text, cJSON_IsArray(value) ? "]" : "");
    return text.text;
}

static bool expect_object(const struct json *json, const cJSON *value, const char *what)
{
    if (!json_is_missing(value) && !cJSON_IsObject(value))
        json_wrong(json, value, what, "must be an object, {...}");
    return cJSON_IsObject(value);
}

/* Stores each member at the position of its key in `type`, and reports those that have none. */
static void sort_members(const struct json *json, const cJSON *object,
                         const struct object_type *type, const char *what, const cJSON **members)
{
    for (const cJSON *member = object->child; member; member = member->next) {
        const struct key *known = find_key(type, member->string);
        struct suggestion suggestion = {.word = member->string};

        if (known) {
            members[known - type->keys] = member;
            continue;
        }
        FOR_KEYS (key, type)
            if (!errors_capped())
                suggestion_offer(&suggestion, key->name);
        error_at(json_key_location(json, member), "unknown key \"%.100s\" in %s%s", member->string,
                 what, suggestion_text(&suggestion));
    }
}

/* The ID of a GPU target comes back in its usual form. */
static const char *read_target(const struct json *json, const cJSON *value, const char *what)
{
    const char *text = read_name(json, value, what);
    char id[ROCLOAD_TARGET_MAX];
    rocload_target target;

    if (!text)
        return NULL;
    if (rocload_parse_target(text, &target) || rocload_parse_gpu(text, &target))
        return arena_string(rocload_target_id(&target, id));
    error_at(json_location(json, value), "\"%s\" is not %s, such as gfx1100 or gfx90a:xnack-", text,
             what);
    return NULL;
}

/* Objects */

struct reader {
    const struct json *json;
    struct manifest *manifest;
};

static void read_object(const struct reader *reader, const cJSON *value,
                        const struct object_type *type, void *object);

/* Returns the comment of an object by platform, and stores what it has for each. */
static const char *split_by_platform(const struct json *json, const cJSON *value, const char *what,
                                     const cJSON **on)
{
    const cJSON *members[MOST_KEYS] = {0};

    sort_members(json, value, &by_platform_type, what, members);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        on[platform] = members[1 + platform];
    return read_comment(json, members[0]);
}

static struct platform_path read_platform_path(const struct json *json, const cJSON *value,
                                               const char *what, text_reader *read)
{
    const cJSON *on[PLATFORM_COUNT];
    struct platform_path path = {0};

    if (!cJSON_IsObject(value)) {
        path.on[PLATFORM_LINUX] = path.on[PLATFORM_WINDOWS] = read(json, value, what);
        return path;
    }
    path.comment = split_by_platform(json, value, what, on);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        path.on[platform] = read(json, on[platform], what);
    return path;
}

static void add_references(const struct json *json, struct library *library, const cJSON *names,
                           enum edge_kind kind, unsigned platforms)
{
    FOR_ITEMS (item, names) {
        struct reference reference = {.name = read_name(json, item, "a library's name"),
                                      .location = json_location(json, item),
                                      .kind = kind,
                                      .platforms = (unsigned char)platforms};

        if (reference.name)
            PUSH(library->references, reference);
    }
}

/* Names for both platforms, or an object with names for each. */
static void read_edges(const struct json *json, struct library *library, const cJSON *value,
                       enum edge_kind kind)
{
    const cJSON *on[PLATFORM_COUNT];

    if (!cJSON_IsObject(value)) {
        add_references(json, library, value, kind, ALL_PLATFORMS);
        return;
    }
    library->reference_comments[kind] = split_by_platform(json, value, by_platform_type.what, on);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        add_references(json, library, on[platform], kind, ONLY(platform));
}

static void read_dependency(const struct reader *reader, struct library *library,
                            const cJSON *value)
{
    struct dependency dependency = {0};
    struct reference reference = {.kind = EDGE_DEPENDENCY, .platforms = ALL_PLATFORMS};

    if (cJSON_IsObject(value))
        read_object(reader, value, &dependency_type, &dependency);
    else
        dependency.name = read_name(reader->json, value, "a library's name");
    if (!dependency.name)
        return;
    reference.name = dependency.name;
    reference.comment = dependency.comment;
    reference.optional = dependency.optional == YES;
    reference.location =
        json_location(reader->json, cJSON_IsObject(value) ? find_member(value, "name") : value);
    if (dependency.platform != UNSET)
        reference.platforms =
            (unsigned char)ONLY(dependency.platform == YES ? PLATFORM_WINDOWS : PLATFORM_LINUX);
    PUSH(library->references, reference);
}

/* Texts for both platforms, or an object with texts for each, whose comment it returns. */
static const char *read_strings_by_platform(const struct json *json, const cJSON *value,
                                            const char *object, const char *item, text_reader *read,
                                            string_vector *strings)
{
    const cJSON *on[PLATFORM_COUNT];
    const char *comment;

    if (!cJSON_IsObject(value)) {
        strings[PLATFORM_LINUX] = strings[PLATFORM_WINDOWS] = read_strings(json, value, item, read);
        return NULL;
    }
    comment = split_by_platform(json, value, object, on);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        strings[platform] = read_strings(json, on[platform], item, read);
    return comment;
}

/* Reads a member of an object whose keys are names. Returns the name, or NULL if it is not to be
 * checked for duplicates here. */
typedef const char *member_reader(const struct reader *reader, const cJSON *member, void *into);

/* Reads such an object, and returns its comment. */
static const char *read_named(const struct reader *reader, const cJSON *value, const char *what,
                              member_reader *read, void *into)
{
    struct map spellings = {0}; /* keys that differ only in their spaces pass the parser's check */
    const char *comment = NULL;

    if (!expect_object(reader->json, value, what))
        return NULL;
    for (const cJSON *member = value->child; member; member = member->next) {
        size_t length = strlen(member->string);
        const char *key = trim_name(member->string, &length);

        if (length == strlen("comment") && strncmp(key, "comment", length) == 0) {
            comment = read_comment(reader->json, member);
        } else if ((key = read(reader, member, into)) != NULL) {
            void **first = map_at(&spellings, key);

            if (*first && strcmp(*first, member->string) != 0)
                error_at(json_key_location(reader->json, member), "duplicate key \"%s\"", key);
            *first = member->string;
        }
    }
    return comment;
}

static const char *read_data(const struct reader *reader, const cJSON *member, void *paths)
{
    struct data data = {.key = read_key(reader->json, member, "a data key", read_name)};

    data.comment = read_strings_by_platform(reader->json, member, "a data path", "a data path",
                                            read_data_path, data.on);
    if (!data.key ||
        !(data.on[PLATFORM_LINUX].count || data.on[PLATFORM_WINDOWS].count || data.comment))
        return NULL;
    PUSH(((struct data_paths *)paths)->paths, data);
    return data.key;
}

static const char *add_result(const struct reader *reader, const cJSON *member, void *results)
{
    struct result result = read_result(reader->json, member);

    if (result.function)
        PUSH(((struct results *)results)->by_function, result);
    return result.function;
}

static const struct stub_settings *read_stubs(const struct reader *reader, const cJSON *value)
{
    struct stub_settings *stubs = NEW(struct stub_settings);

    read_object(reader, value, &stubs_type, stubs);
    return cJSON_IsObject(value) ? stubs : NULL;
}

static struct platform_names read_targets(const struct json *json, const cJSON *value)
{
    struct platform_names targets = {.is_given = !cJSON_IsNull(value)};

    targets.comment = read_strings_by_platform(json, value, "\"targets\"", "a GPU target",
                                               read_target, targets.on);
    return targets;
}

static struct package *read_package_of_entry(const struct reader *reader, const cJSON *value)
{
    const char *name = read_package_name(reader->json, value, NULL);
    struct package *package = name ? manifest_package(reader->manifest, name) : NULL;

    if (package && !package->location.file)
        package->location = json_location(reader->json, value);
    return package;
}

static const char *read_package(const struct reader *reader, const cJSON *member, void *manifest)
{
    const char *name = read_key(reader->json, member, "a package's name", read_package_name);
    struct package *package = name ? manifest_package(manifest, name) : NEW(struct package);

    package->location = json_key_location(reader->json, member);
    if (package->declared)
        error_at(package->location, "duplicate package \"%s\"", name);
    package->declared = true;
    read_object(reader, member, &package_type, package);
    return NULL;
}

static const char *read_list(const struct reader *reader, const cJSON *member, void *lists)
{
    struct library *list = new_list(read_key(reader->json, member, "a list's name", read_name));

    list->location = json_key_location(reader->json, member);
    read_edges(reader->json, list, member, EDGE_DEPENDENCY);
    if (list->name)
        PUSH(*(library_vector *)lists, list);
    return NULL;
}

static void read_entries(const struct reader *reader, const cJSON *value)
{
    if (cJSON_IsObject(value) && !find_member(value, "name")) {
        error_at(json_location(reader->json, value),
                 "\"libraries\" is an object, but must be an array, [...]");
        return;
    }
    FOR_ITEMS (item, value) {
        struct library *library = NEW(struct library);

        read_object(reader, item, &entry_type, library);
        if (!library->name)
            continue;
        library->location = json_location(reader->json, find_member(item, "name"));
        PUSH(reader->manifest->libraries, library);
    }
}

static void read_value(const struct reader *reader, const cJSON *value, const struct key *key,
                       void *object)
{
    const struct json *json = reader->json;
    void *field = KEY_FIELD(void, object, key);
    const char **text = field;
    string_vector *strings = field;

    switch (key->type) {
    case KEY_TEXT:
        *text = read_text(json, value, NULL);
        break;
    case KEY_NAME:
        *text = read_name(json, value, NULL);
        break;
    case KEY_FILE:
        *text = read_file_name(json, value, NULL);
        break;
    case KEY_COMMENT:
        *text = read_comment(json, value);
        break;
    case KEY_INTEGER:
        *text = read_integer(json, value, NULL);
        break;
    case KEY_RELEASE:
        *text = read_release(json, value, NULL);
        break;
    case KEY_BOOLEAN:
        *(enum setting *)field = read_boolean(json, value);
        break;
    case KEY_CHOICE:
        *(enum setting *)field = read_choice(json, value, key->words);
        break;
    case KEY_NAMES:
        *strings =
            read_strings(json, value, format_string("a name in \"%s\"", key->name), read_name);
        break;
    case KEY_FILES:
        *strings = read_strings(json, value, format_string("a name in \"%s\"", key->name),
                                read_file_pattern);
        break;
    case KEY_PACKAGE_ROOTS:
        *strings = read_strings(json, value, "a root", read_root);
        break;
    case KEY_PACKAGE_FOLDERS:
        *strings = read_strings(json, value, "a package's folder", read_package_folder);
        break;
    case KEY_FOLDER:
    case KEY_HASH:
        *(struct platform_path *)field =
            read_platform_path(json, value, format_string("\"%s\"", key->name),
                               key->type == KEY_HASH ? read_text : read_folder);
        break;
    case KEY_PACKAGE:
        *(struct package **)field = read_package_of_entry(reader, value);
        break;
    case KEY_DATA:
        ((struct data_paths *)field)->comment =
            read_named(reader, value, "\"data\"", read_data, field);
        break;
    case KEY_STUBS:
        *(const struct stub_settings **)field = read_stubs(reader, value);
        break;
    case KEY_RESULTS:
        ((struct results *)field)->comment = read_named(reader, value, NULL, add_result, field);
        break;
    case KEY_TARGETS:
        *(struct platform_names *)field = read_targets(json, value);
        break;
    case KEY_DEPENDENCIES:
        FOR_ITEMS (item, value)
            read_dependency(reader, object, item);
        break;
    case KEY_EDGES:
        read_edges(json, object, value, key->kind);
        break;
    case KEY_ROOTS:
        reader->manifest->has_roots = !cJSON_IsNull(value);
        *strings = read_strings(json, value, "a root", read_root);
        break;
    case KEY_PACKAGES:
        *text = read_named(reader, value, NULL, read_package, object);
        break;
    case KEY_LISTS:
        *text = read_named(reader, value, NULL, read_list, &reader->manifest->lists);
        break;
    case KEY_ENTRIES:
        read_entries(reader, value);
        break;
    case KEY_FORMAT: /* parse_with_bases() has seen to these two */
    case KEY_EXTENDS:
    case KEY_ON_PLATFORM:
        break;
    }
}

/* Goes by the order of the table, so that the declared packages come before the others. */
static void read_object(const struct reader *reader, const cJSON *value,
                        const struct object_type *type, void *object)
{
    const cJSON *members[MOST_KEYS] = {0};

    if (!expect_object(reader->json, value, type->what))
        return;
    sort_members(reader->json, value, type, type->what, members);
    FOR_KEYS (key, type) {
        const cJSON *member = members[key - type->keys];

        if (key->is_required && (!member || (key->type == KEY_NAME && cJSON_IsNull(member))))
            error_at(json_location(reader->json, value), "%s needs %s\"%s\"", type->what,
                     key->type == KEY_NAME ? "a " : "", key->name);
        else if (member)
            read_value(reader, member, key, object);
    }
}

struct manifest *manifest_parse(const char *file, struct buffer bytes)
{
    struct json json = {0};
    struct reader reader = {&json, NEW(struct manifest)};
    size_t errors = error_count();
    const cJSON *root = parse_with_bases(&json, file, bytes, reader.manifest);

    if (!root)
        return NULL;
    reader.manifest->source = rocload_path_name(file);
    reader.manifest->has_loose_comments = json.has_comments;
    read_object(&reader, root, &manifest_type, reader.manifest);
    /* With no entry read, every name in a list would be one more error. */
    return reader.manifest->libraries.count == 0 && error_count() > errors ? NULL : reader.manifest;
}

struct manifest *manifest_read(const char *path)
{
    struct buffer bytes = {0};
    const char *file = read_input_file(path, &bytes, NOWHERE);

    return file ? manifest_parse(file, bytes) : NULL;
}
