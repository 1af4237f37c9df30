#include "manifest.h"

#include "encoding.h"
#include "files.h"
#include "naming.h"
#include "os.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

/* In the order of enum platform. */
static const char *const platform_keys[] = {"linux", "windows", "comment", NULL};
enum { PLATFORM_COMMENT = PLATFORM_COUNT, PLATFORM_KEYS };

static struct platform_path read_platform_path(const struct json *json, const cJSON *value,
                                               const char *what)
{
    const cJSON *found[PLATFORM_KEYS] = {0};
    struct platform_path path = {0};

    if (!cJSON_IsObject(value)) {
        path.on[PLATFORM_LINUX] = path.on[PLATFORM_WINDOWS] = read_folder(json, value, what);
        return path;
    }
    read_members(json, value, what, platform_keys, found);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        path.on[platform] = read_folder(json, found[platform], what);
    path.comment = read_comment(json, found[PLATFORM_COMMENT]);
    return path;
}

static void add_reference(const struct json *json, struct library *library, const cJSON *name,
                          struct reference reference)
{
    reference.name = read_name(json, name, "a library's name");
    reference.place = json_place(json, name);
    if (reference.name)
        PUSH(library->references, reference);
}

static void add_references(const struct json *json, struct library *library, const cJSON *names,
                           enum edge_kind kind, unsigned platforms)
{
    FOR_ITEMS (item, names)
        add_reference(json, library, item,
                      (struct reference){.kind = kind, .platforms = (unsigned char)platforms});
}

/* Names for both platforms, or an object with names for each. */
static void read_platform_references(const struct json *json, struct library *library,
                                     const cJSON *value, enum edge_kind kind)
{
    const cJSON *found[PLATFORM_KEYS] = {0};

    if (!cJSON_IsObject(value)) {
        add_references(json, library, value, kind, ALL_PLATFORMS);
        return;
    }
    read_members(json, value, "an object by platform", platform_keys, found);
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        add_references(json, library, found[platform], kind, ONLY(platform));
    library->reference_comments[kind] = read_comment(json, found[PLATFORM_COMMENT]);
}

static bool require_name(const struct json *json, const cJSON *object, const cJSON *name,
                         const char *what)
{
    if (!name || cJSON_IsNull(name))
        error_at(json_place(json, object), "%s needs a \"name\"", what);
    return name && !cJSON_IsNull(name);
}

static void read_dependency(const struct json *json, struct library *library, const cJSON *value)
{
    static const char *const keys[] = {"name", "platform", "optional", "comment", NULL};
    static const char *const platforms[] = {"linux", "windows", NULL};
    enum { NAME, PLATFORM, OPTIONAL, COMMENT, KEYS };
    const cJSON *found[KEYS] = {0};
    struct reference reference = {.kind = EDGE_DEPENDENCY, .platforms = ALL_PLATFORMS};
    int platform;

    if (!cJSON_IsObject(value)) {
        add_reference(json, library, value, reference);
        return;
    }
    read_members(json, value, "a dependency", keys, found);
    platform = read_word(json, found[PLATFORM], platforms);
    if (platform >= 0)
        reference.platforms = (unsigned char)ONLY(platform);
    reference.optional = read_setting(json, found[OPTIONAL]) == YES;
    reference.comment = read_comment(json, found[COMMENT]);
    if (require_name(json, value, found[NAME], "a dependency"))
        add_reference(json, library, found[NAME], reference);
}

static bool is_comment(const cJSON *member)
{
    size_t length = strlen(member->string);
    const char *key = trim_name(member->string, &length);

    return length == strlen("comment") && strncmp(key, "comment", length) == 0;
}

static void read_data(const struct json *json, struct library *library, const cJSON *value)
{
    struct map spellings = {0};

    if (!expect_object(json, value, "\"data\""))
        return;
    for (const cJSON *member = value->child; member; member = member->next) {
        struct data data = {0};
        void **first;

        if (is_comment(member)) {
            library->data_comment = read_comment(json, member);
            continue;
        }
        data.key = read_key(json, member, "a data key", read_name);
        data.path = read_platform_path(json, member, "a data path");
        if (!data.key ||
            !(data.path.on[PLATFORM_LINUX] || data.path.on[PLATFORM_WINDOWS] || data.path.comment))
            continue;
        /* Keys that differ only in their spaces pass the parser's own check. */
        first = map_at(&spellings, data.key);
        if (*first && strcmp(*first, member->string) != 0)
            error_at(json_key_place(json, member), "duplicate key \"%s\"", data.key);
        *first = member->string;
        PUSH(library->data, data);
    }
}

static void read_library(const struct json *json, struct manifest *manifest, const cJSON *value)
{
    static const char *const keys[] = {"name",         "package",  "soname",  "dllname",
                                       "dependencies", "imports",  "opens",   "ignore",
                                       "directory",    "optional", "global",  "conflict",
                                       "data",         "derived",  "comment", NULL};
    static const char *const conflicts[] = {"error", "reuse", NULL};
    enum {
        NAME,
        PACKAGE,
        SONAME,
        DLLNAME,
        DEPENDENCIES,
        IMPORTS,
        OPENS,
        IGNORE,
        DIRECTORY,
        OPTIONAL,
        GLOBAL,
        CONFLICT,
        DATA,
        DERIVED,
        COMMENT,
        KEYS
    };
    const cJSON *found[KEYS] = {0};
    struct library *library = NEW(struct library);
    const char *package;
    int conflict;

    if (!read_members(json, value, "a library", keys, found))
        return;
    if (require_name(json, value, found[NAME], "a library")) {
        library->name = read_name(json, found[NAME], "\"name\"");
        library->place = json_place(json, found[NAME]);
    }
    package = read_package_name(json, found[PACKAGE], "\"package\"");
    library->package = package ? manifest_package(manifest, package) : NULL;
    if (package && !library->package->place.file)
        library->package->place = json_place(json, found[PACKAGE]);
    library->file[PLATFORM_LINUX] = read_file_name(json, found[SONAME], "\"soname\"");
    library->file[PLATFORM_WINDOWS] = read_file_name(json, found[DLLNAME], "\"dllname\"");
    library->directory = read_platform_path(json, found[DIRECTORY], "\"directory\"");
    FOR_ITEMS (item, found[DEPENDENCIES])
        read_dependency(json, library, item);
    read_platform_references(json, library, found[IMPORTS], EDGE_IMPORT);
    read_platform_references(json, library, found[OPENS], EDGE_OPEN);
    library->ignore = read_strings(json, found[IGNORE], "a name to ignore", read_name);
    library->optional = read_setting(json, found[OPTIONAL]);
    library->global = read_setting(json, found[GLOBAL]);
    library->derived = read_setting(json, found[DERIVED]);
    conflict = read_word(json, found[CONFLICT], conflicts);
    library->reuse = conflict < 0 ? UNSET : conflict ? YES : NO;
    read_data(json, library, found[DATA]);
    library->comment = read_comment(json, found[COMMENT]);
    if (library->name)
        PUSH(manifest->libraries, library);
}

static void read_package(const struct json *json, struct manifest *manifest, const cJSON *member)
{
    static const char *const keys[] = {"directories", "hint", "comment", NULL};
    enum { DIRECTORIES, HINT, COMMENT, KEYS };
    const cJSON *found[KEYS] = {0};
    const char *name = read_key(json, member, "a package's name", read_package_name);
    struct package *package = name ? manifest_package(manifest, name) : NEW(struct package);

    if (package->declared)
        error_at(json_key_place(json, member), "duplicate package \"%s\"", name);
    package->declared = true;
    package->place = json_key_place(json, member);
    read_members(json, member, "a package", keys, found);
    package->directories =
        read_strings(json, found[DIRECTORIES], "a package's folder", read_package_folder);
    package->hint = read_text(json, found[HINT], "\"hint\"");
    package->comment = read_comment(json, found[COMMENT]);
}

static void read_list(const struct json *json, struct manifest *manifest, const cJSON *member)
{
    struct library *list = NEW(struct library);

    list->is_list = true;
    list->name = read_key(json, member, "a list's name", read_name);
    list->place = json_key_place(json, member);
    read_platform_references(json, list, member, EDGE_DEPENDENCY);
    if (list->name)
        PUSH(manifest->lists, list);
}

/* Reads an object whose keys are names, and returns its comment. */
static const char *read_named(const struct json *json, struct manifest *manifest,
                              const cJSON *value, const char *what,
                              void (*read)(const struct json *, struct manifest *, const cJSON *))
{
    const char *comment = NULL;

    if (!expect_object(json, value, what))
        return NULL;
    for (const cJSON *member = value->child; member; member = member->next) {
        if (is_comment(member))
            comment = read_comment(json, member);
        else
            read(json, manifest, member);
    }
    return comment;
}

/* This comes before all else: a later format's keys would only give misleading errors. */
static bool check_format(const struct json *json, const cJSON *root)
{
    const cJSON *format = cJSON_GetObjectItemCaseSensitive(root, "format");
    const char *text = cJSON_GetStringValue(format); /* some scripts quote every value */
    double number = text && !text[strspn(text, "0123456789")] ? strtod(text, NULL)
                                                              : cJSON_GetNumberValue(format);

    if (!format || cJSON_IsNull(format) || number == MANIFEST_FORMAT)
        return true;
    if (number >= MANIFEST_FORMAT + 1) {
        error_at(json_place(json, format),
                 "this manifest has format %s and this rocload reads format %d; upgrade rocload",
                 json_describe(format), MANIFEST_FORMAT);
        return false;
    }
    error_at(json_place(json, format), "\"format\" is %s, but must be the number %d",
             json_describe(format), MANIFEST_FORMAT);
    return true;
}

/* Returns the value of "libraries". */
static const cJSON *read_top_level(const struct json *json, struct manifest *manifest)
{
    static const char *const keys[] = {"libraries", "format", "version", "packages", "roots",
                                       "system",    "lists",  "$schema", "comment",  NULL};
    enum { LIBRARIES, FORMAT, VERSION, PACKAGES, ROOTS, SYSTEM, LISTS, SCHEMA, COMMENT, KEYS };
    const cJSON *found[KEYS] = {0};

    if (!cJSON_IsObject(json->root)) {
        error_at(json_place(json, json->root),
                 "a manifest is an object or an array, but this is %s", json_describe(json->root));
        return NULL;
    }
    /* One entry alone: a manifest has no "name" of its own. */
    if (cJSON_GetObjectItemCaseSensitive(json->root, "name") &&
        !cJSON_GetObjectItemCaseSensitive(json->root, "libraries"))
        return json->root;
    if (!check_format(json, json->root))
        return NULL;
    read_members(json, json->root, "the manifest", keys, found);
    manifest->schema = read_text(json, found[SCHEMA], "\"$schema\"");
    manifest->comment = read_comment(json, found[COMMENT]);
    manifest->version = read_text(json, found[VERSION], "\"version\"");
    manifest->packages_comment =
        read_named(json, manifest, found[PACKAGES], "\"packages\"", read_package);
    manifest->has_roots = found[ROOTS] && !cJSON_IsNull(found[ROOTS]);
    manifest->roots = read_strings(json, found[ROOTS], "a root", read_root);
    manifest->system = read_strings(json, found[SYSTEM], "a system library", read_name);
    manifest->lists_comment = read_named(json, manifest, found[LISTS], "\"lists\"", read_list);
    if (!found[LIBRARIES])
        error_at(json_place(json, json->root), "the manifest needs \"libraries\"");
    return found[LIBRARIES];
}

struct manifest *manifest_parse(const char *file, struct buffer bytes)
{
    struct manifest *manifest = NEW(struct manifest);
    const cJSON *libraries;
    struct json json;

    if (!json_parse(&json, file, decode_text(bytes)))
        return NULL;
    manifest->source = rocload_path_name(file);
    manifest->has_loose_comments = json.syntax.has_comments;
    libraries = cJSON_IsArray(json.root) ? json.root : read_top_level(&json, manifest);
    if (!libraries)
        return NULL;
    if (cJSON_IsObject(libraries) && !cJSON_GetObjectItemCaseSensitive(libraries, "name")) {
        error_at(json_place(&json, libraries),
                 "\"libraries\" is an object, but must be an array, [...]");
        return NULL;
    }
    FOR_ITEMS (item, libraries)
        read_library(&json, manifest, item);
    return manifest;
}

struct manifest *manifest_read(const char *path)
{
    const size_t max_bytes = (size_t)MAX_MANIFEST_MIB << 20;
    const char *file = strcmp(path, "-") == 0 ? "<stdin>" : path;
    struct buffer bytes = {0};
    const char *reason = read_file(path, max_bytes, &bytes);

    if (reason)
        error_at(NOWHERE, "cannot read %s: %s", file, reason);
    else if (bytes.length > max_bytes)
        error_at((struct place){file, 1, 1}, "the file is too large: the limit is %d MiB",
                 MAX_MANIFEST_MIB);
    else
        return manifest_parse(file, bytes);
    return NULL;
}
