#include "keys.h"

#include <stddef.h>
#include <string.h>

#define OBJECT_TYPE(what, keys)                                                                    \
    {                                                                                              \
        what, keys, ROCLOAD_COUNT(keys)                                                            \
    }

/* clang-format off */

#define FIELD(field) .offset = offsetof(struct manifest, field)
static const struct key manifest_keys[] = {
    {"$schema",       KEY_TEXT,     OWNER_PERSON, FIELD(schema)},
    {"comment",       KEY_COMMENT,  OWNER_PERSON, FIELD(comment)},
    {"format",        KEY_FORMAT,   OWNER_SCAN,   .defaults = {"1"}},
    {"extends",       KEY_EXTENDS,  OWNER_PERSON, .offset = 0},
    {"checksum",      KEY_TEXT,     OWNER_SCAN,   FIELD(checksum)},
    {"version",       KEY_TEXT,     OWNER_SCAN,   FIELD(version)},
    {"min_version",   KEY_RELEASE,  OWNER_PERSON, FIELD(min_version)},
    {"packages",      KEY_PACKAGES, OWNER_PERSON, FIELD(packages_comment)},
    {"roots",         KEY_ROOTS,    OWNER_PERSON, FIELD(roots),
     .defaults = {"$ORIGIN", "$ORIGIN/.."}},
    {"system",        KEY_NAMES,    OWNER_PERSON, FIELD(system)},
    {"prerequisites", KEY_NAMES,    OWNER_PERSON, FIELD(prerequisites)},
    {"all",           KEY_BOOLEAN,  OWNER_SCAN,   FIELD(all), .defaults = {"false"}},
    {"lists",         KEY_LISTS,    OWNER_PERSON, FIELD(lists_comment)},
    {"libraries",     KEY_ENTRIES,  OWNER_SCAN,   .is_required = true},
};
#undef FIELD

#define FIELD(field) .offset = offsetof(struct package, field)
static const struct key package_keys[] = {
    {"comment",     KEY_COMMENT,         OWNER_PERSON, FIELD(comment)},
    {"directories", KEY_PACKAGE_FOLDERS, OWNER_PERSON, FIELD(directories),
     .defaults = {"NAME", ROCLOAD_SDK_WHEEL_START "NAME*", "."}},
    {"roots",       KEY_PACKAGE_ROOTS,   OWNER_PERSON, FIELD(roots)},
    {"hint",        KEY_TEXT,            OWNER_PERSON, FIELD(hint)},
};
#undef FIELD

#define FIELD(field) .offset = offsetof(struct library, field)
static const struct key entry_keys[] = {
    {"name",         KEY_NAME,         OWNER_PERSON, FIELD(name), .is_required = true},
    {"comment",      KEY_COMMENT,      OWNER_PERSON, FIELD(comment)},
    {"title",        KEY_NAME,         OWNER_PERSON, FIELD(title)},
    {"derived",      KEY_BOOLEAN,      OWNER_SCAN,   FIELD(derived), .defaults = {"false"}},
    {"package",      KEY_PACKAGE,      OWNER_SCAN,   FIELD(package)},
    {"soname",       KEY_FILE,         OWNER_SCAN,   FIELD(file[PLATFORM_LINUX])},
    {"dllname",      KEY_FILE,         OWNER_SCAN,   FIELD(file[PLATFORM_WINDOWS])},
    {"soname_pattern",  KEY_FILE,      OWNER_PERSON, FIELD(pattern[PLATFORM_LINUX]),
     .is_never_drift = true},
    {"dllname_pattern", KEY_FILE,      OWNER_PERSON, FIELD(pattern[PLATFORM_WINDOWS]),
     .is_never_drift = true},
    {"accept",       KEY_FILES,        OWNER_PERSON, FIELD(accept)},
    {"aliases",      KEY_FILES,        OWNER_PERSON, FIELD(aliases)},
    {"directory",    KEY_FOLDER,       OWNER_SCAN,   FIELD(directory),
     .defaults = {LINUX_DIRECTORY, WINDOWS_DIRECTORY}},
    {"optional",     KEY_BOOLEAN,      OWNER_PERSON, FIELD(optional), .defaults = {"false"}},
    {"global",       KEY_BOOLEAN,      OWNER_PERSON, FIELD(global), .defaults = {"false"}},
    {"conflict",     KEY_CHOICE,       OWNER_PERSON, FIELD(reuse), .defaults = {"error"},
     .words = {"error", "reuse"}},
    {"dependencies", KEY_DEPENDENCIES, OWNER_PERSON, .kind = EDGE_DEPENDENCY},
    {"imports",      KEY_EDGES,        OWNER_SCAN,   .kind = EDGE_IMPORT},
    {"opens",        KEY_EDGES,        OWNER_SCAN,   .kind = EDGE_OPEN},
    {"ignore",       KEY_NAMES,        OWNER_PERSON, FIELD(ignore)},
    {"data",         KEY_DATA,         OWNER_PERSON, FIELD(data)},
    {"data_patterns", KEY_DATA,        OWNER_PERSON, FIELD(data_patterns), .is_never_drift = true},
    {"stubs",        KEY_STUBS,        OWNER_PERSON, FIELD(stubs)},
    {"targets",      KEY_TARGETS,      OWNER_SCAN,   FIELD(targets)},
    {"code_hash",    KEY_HASH,         OWNER_SCAN,   FIELD(code_hash), .is_never_drift = true},
};
#undef FIELD

/* A list is its value, and has this name only in the list of changes. */
static const struct key list_keys[] = {
    {"list", KEY_EDGES, OWNER_PERSON, .kind = EDGE_DEPENDENCY},
};

#define FIELD(field) .offset = offsetof(struct dependency, field)
static const struct key dependency_keys[] = {
    {"name",     KEY_NAME,    OWNER_PERSON, FIELD(name), .is_required = true},
    {"platform", KEY_CHOICE,  OWNER_PERSON, FIELD(platform), .words = {"linux", "windows"}},
    {"optional", KEY_BOOLEAN, OWNER_PERSON, FIELD(optional), .defaults = {"false"}},
    {"comment",  KEY_COMMENT, OWNER_PERSON, FIELD(comment)},
};
#undef FIELD

#define FIELD(field) .offset = offsetof(struct stub_settings, field)
static const struct key stubs_keys[] = {
    {"comment", KEY_COMMENT, OWNER_PERSON, FIELD(comment)},
    {"error",   KEY_INTEGER, OWNER_PERSON, FIELD(error), .defaults = {"-1"}},
    {"results", KEY_RESULTS, OWNER_PERSON, FIELD(results)},
};
#undef FIELD

static const struct key by_platform_keys[] = {
    {.name = "comment", .type = KEY_COMMENT},
    {.name = "linux",   .type = KEY_ON_PLATFORM},
    {.name = "windows", .type = KEY_ON_PLATFORM},
};

/* clang-format on */

_Static_assert(ROCLOAD_COUNT(entry_keys) <= MOST_KEYS && ROCLOAD_COUNT(manifest_keys) <= MOST_KEYS,
               "raise MOST_KEYS");

const struct object_type manifest_type = OBJECT_TYPE("the manifest", manifest_keys);
const struct object_type package_type = OBJECT_TYPE("a package", package_keys);
const struct object_type entry_type = OBJECT_TYPE("a library", entry_keys);
const struct object_type list_type = OBJECT_TYPE("a list", list_keys);
const struct object_type dependency_type = OBJECT_TYPE("a dependency", dependency_keys);
const struct object_type stubs_type = OBJECT_TYPE("\"stubs\"", stubs_keys);
const struct object_type by_platform_type = OBJECT_TYPE("an object by platform", by_platform_keys);

const struct key *find_key(const struct object_type *type, const char *name)
{
    FOR_KEYS (key, type)
        if (strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

bool key_is_by_platform(const struct key *key)
{
    return key->type == KEY_FOLDER || key->type == KEY_DATA || key->type == KEY_DEPENDENCIES ||
           key->type == KEY_EDGES || key->type == KEY_TARGETS || key->type == KEY_HASH;
}

static bool key_is_list(const struct key *key)
{
    return key->type == KEY_NAMES || key->type == KEY_FILES || key->type == KEY_PACKAGE_ROOTS ||
           key->type == KEY_PACKAGE_FOLDERS || key->type == KEY_DATA ||
           key->type == KEY_DEPENDENCIES || key->type == KEY_EDGES || key->type == KEY_ROOTS ||
           key->type == KEY_PACKAGES || key->type == KEY_LISTS || key->type == KEY_TARGETS ||
           key->type == KEY_STUBS;
}

static string_vector single(const char *text)
{
    string_vector values = {0};

    if (text && *text)
        PUSH(values, text);
    return values;
}

static string_vector data_values(const struct data_paths *data, enum platform platform)
{
    string_vector values = single(data->comment);

    FOR_EACH_ADDRESS (const struct data *, item, data->paths) {
        if (item->on[platform].count == 0)
            PUSH(values, format_string("%s=", item->key));
        FOR_EACH (const char *, path, item->on[platform])
            PUSH(values, format_string("%s=%s", item->key, path));
    }
    return values;
}

static string_vector result_values(const struct results *results)
{
    string_vector values = single(results->comment);

    FOR_EACH_ADDRESS (const struct result *, result, results->by_function)
        PUSH(values, result->text ? format_string("%s=\"%s\"", result->function, result->text)
                                  : format_string("%s=%s", result->function,
                                                  result->number ? result->number : "null"));
    return values;
}

/* Adds all that an inner object says, as NAME.KEY=VALUE. */
static void add_members(string_vector *values, const char *name, const struct object_type *type,
                        const void *object)
{
    FOR_KEYS (key, type) {
        string_vector inner = key_values(object, key, PLATFORM_LINUX);

        FOR_EACH (const char *, value, inner)
            PUSH(*values, format_string("%s.%s=%s", name, key->name, value));
    }
}

static string_vector stubs_values(const struct key *key, const struct stub_settings *stubs)
{
    string_vector values = {0};

    if (stubs)
        add_members(&values, key->name, &stubs_type, stubs);
    return values;
}

static string_vector package_values(const struct manifest *manifest)
{
    string_vector values = single(manifest->packages_comment);

    for (size_t i = 0; i < manifest->packages.count && manifest->packages.items[i]->declared; i++) {
        const struct package *package = manifest->packages.items[i];

        PUSH(values, package->name);
        add_members(&values, package->name, &package_type, package);
    }
    return values;
}

static string_vector list_names(const struct manifest *manifest)
{
    string_vector values = single(manifest->lists_comment);

    FOR_EACH (struct library *, list, manifest->lists)
        PUSH(values, list->name);
    return values;
}

string_vector key_values(const void *object, const struct key *key, enum platform platform)
{
    static const char *const booleans[] = {"false", "true"};
    const struct package *package;
    enum setting setting;

    switch (key->type) {
    case KEY_TEXT:
    case KEY_NAME:
    case KEY_FILE:
    case KEY_COMMENT:
    case KEY_INTEGER:
    case KEY_RELEASE:
        return single(*KEY_FIELD(const char *, object, key));
    case KEY_BOOLEAN:
    case KEY_CHOICE:
        setting = *KEY_FIELD(enum setting, object, key);
        return single(setting == UNSET          ? NULL
                      : key->type == KEY_CHOICE ? key->words[setting == YES]
                                                : booleans[setting == YES]);
    case KEY_NAMES:
    case KEY_FILES:
    case KEY_PACKAGE_FOLDERS:
    case KEY_PACKAGE_ROOTS:
    case KEY_ROOTS:
        return *KEY_FIELD(string_vector, object, key);
    case KEY_FOLDER:
    case KEY_HASH:
        return single(KEY_FIELD(struct platform_path, object, key)->on[platform]);
    case KEY_PACKAGE:
        package = *KEY_FIELD(struct package *, object, key);
        return single(package ? package->name : NULL);
    case KEY_DATA:
        return data_values(KEY_FIELD(struct data_paths, object, key), platform);
    case KEY_STUBS:
        return stubs_values(key, *KEY_FIELD(const struct stub_settings *, object, key));
    case KEY_RESULTS:
        return result_values(KEY_FIELD(struct results, object, key));
    case KEY_TARGETS:
        return KEY_FIELD(struct platform_names, object, key)->on[platform];
    case KEY_DEPENDENCIES:
    case KEY_EDGES:
        return library_references(object, key->kind, platform);
    case KEY_PACKAGES:
        return package_values(object);
    case KEY_LISTS:
        return list_names(object);
    case KEY_FORMAT:
    case KEY_EXTENDS:
    case KEY_ENTRIES: /* each is an object of its own */
    case KEY_ON_PLATFORM:
        break;
    }
    return single(NULL);
}

static string_vector key_values_or_default(const void *object, const struct key *key,
                                           enum platform platform)
{
    string_vector values = key_values(object, key, platform);

    if (values.count > 0 ||
        (key->type == KEY_ROOTS && ((const struct manifest *)object)->has_roots))
        return values;
    if (key->type == KEY_FOLDER)
        return single(key->defaults[platform]);
    if (!key_is_list(key))
        return single(key->defaults[0]);
    for (const char *const *item = key->defaults; *item; item++) {
        const char *name = key->type == KEY_PACKAGE_FOLDERS ? strstr(*item, "NAME") : NULL;

        PUSH(values,
             name ? format_string("%.*s%s%s", (int)(name - *item), *item,
                                  ((const struct package *)object)->name, name + strlen("NAME"))
                  : *item);
    }
    return values;
}

string_vector package_directories(const struct package *package)
{
    string_vector directories =
        key_values_or_default(package, find_key(&package_type, "directories"), PLATFORM_LINUX);

    if (package->directories.count == 0 && strcmp(package->name, PROFILER_PACKAGE) == 0) {
        directories.items[directories.count - 1] = ROCLOAD_PROFILER_WHEEL; /* the root stays last */
        PUSH(directories, ".");
    }
    return directories;
}

string_vector manifest_roots(const struct manifest *manifest)
{
    return key_values_or_default(manifest, find_key(&manifest_type, "roots"), PLATFORM_LINUX);
}

const char *stub_error(const struct library *library)
{
    return library->stubs && library->stubs->error ? library->stubs->error
                                                   : find_key(&stubs_type, "error")->defaults[0];
}

/* Comparing */

static string_vector sorted_copy(string_vector values)
{
    string_vector copy = {0};

    PUSH_ALL(copy, values);
    SORT(copy, compare_strings);
    return copy;
}

/* "-old +new", or NULL if both have the same items. */
static const char *compare_lists(string_vector before, string_vector after)
{
    struct buffer text = {0};

    before = sorted_copy(before);
    after = sorted_copy(after);
    for (size_t i = 0, j = 0; i < before.count || j < after.count;) {
        int order = i == before.count  ? 1
                    : j == after.count ? -1
                                       : strcmp(before.items[i], after.items[j]);

        if (order != 0)
            buffer_format(&text, " %c%s", order < 0 ? '-' : '+',
                          order < 0 ? before.items[i] : after.items[j]);
        i += order <= 0;
        j += order >= 0;
    }
    return text.length ? text.text + 1 : NULL;
}

/* "old -> new", or NULL if they are the same. */
static const char *compare_single(string_vector before, string_vector after)
{
    const char *old = before.count ? before.items[0] : "(none)";
    const char *new = after.count ? after.items[0] : "(none)";

    return strcmp(old, new) == 0 ? NULL : format_string("%s -> %s", old, new);
}

bool same_values(const void *a, const void *b, const struct key *key)
{
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (compare_lists(key_values(a, key, platform), key_values(b, key, platform)))
            return false;
    return true;
}

/* `name` is the entry's or the list's, with a space after it, or "". */
static void compare_key(string_vector *lines, const char *name, const struct key *key,
                        const void *before, const void *after)
{
    FOR_PLATFORMS (platform, key_is_by_platform(key) ? ALL_PLATFORMS : ONLY(PLATFORM_LINUX)) {
        const char *change = (key_is_list(key) ? compare_lists : compare_single)(
            key_values_or_default(before, key, platform),
            key_values_or_default(after, key, platform));

        if (!change || key->is_never_drift ||
            ((key->type == KEY_FOLDER || key->type == KEY_TARGETS) &&
             !library_has_file(after, platform)))
            continue;
        if (key_is_by_platform(key))
            PUSH(*lines, format_string("~ %s%s (%s): %s", name, key->name,
                                       platform_words[platform].name, change));
        else
            PUSH(*lines, format_string("~ %s%s: %s", name, key->name, change));
    }
}

static const char *describe_files(const struct library *library)
{
    string_vector files = {0};

    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (library_has_file(library, platform))
            PUSH(files, library->file[platform]);
    return files.count ? format_string(" (%s)", join_strings(files, ", ")) : "";
}

string_vector describe_changes(const struct manifest *before, const struct manifest *after)
{
    string_vector lines = {0};

    FOR_KEYS (key, &manifest_type)
        if (key->type != KEY_LISTS) /* each has lines of its own below */
            compare_key(&lines, "", key, before, after);
    FOR_EACH (const struct library *, library, after->sorted) {
        const struct library *old = map_get(&before->by_name, library->name);
        const struct object_type *type = library->is_list ? &list_type : &entry_type;
        const char *name = format_string("%s ", library->name);

        if (!old)
            PUSH(lines, format_string("+ %s%s", library->name, describe_files(library)));
        if (old || library->is_list)
            FOR_KEYS (key, type)
                compare_key(&lines, name, key, old ? old : &(struct library){0}, library);
    }
    FOR_EACH (const struct library *, old, before->sorted)
        if (!map_get(&after->by_name, old->name))
            PUSH(lines,
                 format_string("- %s%s: %s", old->name, describe_files(old),
                               old->derived == YES ? "no longer needed" : "missing, so dropped"));
    return lines;
}
