/* From a manifest's files to one tree of JSON. The trees are merged before any value is read, so a
 * new key merges with no code here, and each value keeps the file and the line that it was written
 * on. */
#include "json.h"

#include "files.h"
#include "manifest.h"

#include <stdlib.h>
#include <string.h>

const char *read_input_file(const char *path, struct buffer *bytes, struct location where)
{
    const size_t max_bytes = (size_t)MAX_MANIFEST_MIB << 20;
    const char *file = strcmp(path, "-") == 0 ? "<stdin>" : path;
    const char *reason = read_file(path, max_bytes, bytes);

    if (reason)
        error_at(where, "cannot read %s: %s", file, reason);
    else if (bytes->length > max_bytes)
        error_at((struct location){file, 1, 1}, "the file is too large: the limit is %d MiB",
                 MAX_MANIFEST_MIB);
    else
        return file;
    return NULL;
}

/* One file */

/* This comes before all else: a later format's keys would only give misleading errors. */
static bool check_format(const struct json *json, const cJSON *root)
{
    const cJSON *format = find_member(root, "format");
    const char *text = cJSON_GetStringValue(format); /* some scripts quote every value */
    double number = text && !text[strspn(text, "0123456789")] ? strtod(text, NULL)
                                                              : cJSON_GetNumberValue(format);

    if (json_is_missing(format) || number == MANIFEST_FORMAT)
        return true;
    if (number >= MANIFEST_FORMAT + 1) {
        error_at(json_location(json, format),
                 "this manifest has format %s and this rocload reads format %d; upgrade rocload",
                 json_describe(format), MANIFEST_FORMAT);
        return false;
    }
    error_at(json_location(json, format), "\"format\" is %s, but must be the number %d",
             json_describe(format), MANIFEST_FORMAT);
    return true;
}

/* Gives a short form, an array of entries or one entry alone, as the object that it stands for. */
static cJSON *parse_one(struct json *json, const char *file, struct buffer bytes)
{
    cJSON *root = json_parse(json, file, decode_text(bytes));
    cJSON *object;

    if (!root)
        return NULL;
    if (!cJSON_IsArray(root) && !cJSON_IsObject(root)) {
        error_at(json_location(json, root), "a manifest is an object or an array, but this is %s",
                 json_describe(root));
        return NULL;
    }
    /* A manifest has no "name" of its own. */
    if (cJSON_IsObject(root) && (!find_member(root, "name") || find_member(root, "libraries") ||
                                 find_member(root, "extends")))
        return check_format(json, root) ? root : NULL;
    object = cJSON_CreateObject();
    object->valueint = root->valueint;
    cJSON_AddItemToObjectCS(object, "libraries", root);
    return object;
}

/* Merging */

/* That of a member or of an entry, as the reader will see it; or NULL. */
static const char *name_of(const cJSON *container, const cJSON *item)
{
    const char *name =
        cJSON_IsObject(container) ? item->string : cJSON_GetStringValue(find_member(item, "name"));
    size_t length = name ? strlen(name) : 0;

    name = name ? trim_name(name, &length) : NULL;
    return name ? arena_copy(name, length) : NULL;
}

/* Moves the items of `own` into `base`. Each takes the place of the one of its name; or, while
 * `depth` is above 0 and both are objects, is merged into that. A name that `own` has twice stays
 * there twice, for the reader to report. */
static void merge(cJSON *base, cJSON *own, int depth)
{
    struct map inherited = {0};

    for (cJSON *item = base->child; item; item = item->next)
        if (name_of(base, item))
            *map_at(&inherited, name_of(base, item)) = item;
    while (own->child) {
        const char *name = name_of(own, own->child);
        cJSON *item = cJSON_DetachItemViaPointer(own, own->child);
        cJSON *old = name ? map_get(&inherited, name) : NULL;

        if (!old) {
            cJSON_AddItemToArray(base, item);
            continue;
        }
        *map_at(&inherited, name) = NULL;
        if (depth > 0 && cJSON_IsObject(old) && cJSON_IsObject(item) &&
            strcmp(name, "comment") != 0)
            merge(old, item, depth - 1);
        else
            cJSON_ReplaceItemViaPointer(base, old, item);
    }
}

/* The value of "libraries" as an array, if it is one entry alone. */
static cJSON *as_array(cJSON *entries)
{
    cJSON *array;

    if (!cJSON_IsObject(entries) || !find_member(entries, "name"))
        return entries;
    array = cJSON_CreateArray();
    array->valueint = entries->valueint;
    array->string = entries->string;
    cJSON_AddItemToArray(array, entries);
    return array;
}

static void merge_manifests(cJSON *base, cJSON *own)
{
    static const char *const by_name[] = {"packages", "lists", "libraries"};

    for (size_t i = 0; i < ROCLOAD_COUNT(by_name); i++) {
        cJSON *old = cJSON_DetachItemFromObjectCaseSensitive(base, by_name[i]);
        cJSON *new = cJSON_DetachItemFromObjectCaseSensitive(own, by_name[i]);
        bool is_entries = strcmp(by_name[i], "libraries") == 0;

        old = is_entries ? as_array(old) : old;
        new = is_entries ? as_array(new) : new;
        if (is_entries ? cJSON_IsArray(old) && cJSON_IsArray(new)
                       : cJSON_IsObject(old) && cJSON_IsObject(new))
            merge(old, new, 1);
        else if (!json_is_missing(new))
            old = new;
        cJSON_AddItemToArray(base, old);
    }
    cJSON_DeleteItemFromObjectCaseSensitive(base, "checksum"); /* it is of that file alone */
    merge(base, own, 0);
}

/* The chain of files */

/* Reads the base that `file` names. Returns its name for messages, or NULL. `seen` has the
 * identities of the files so far. */
static const char *read_base(const char *file, const char *name, struct location where,
                             struct map *seen, struct buffer *bytes)
{
    const char *folder = folder_of(file);
    const char *path =
        rocload_path_is_absolute(name) || (strcmp(folder, ".") == 0 && name[0] != '-')
            ? name
            : join_path(folder, name);
    const char *identity = file_identity(path);

    if (!identity && rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        error_at(where, "there is no %s to extend; give a path from this file, or \"rocm\"", path);
    else if (!identity)
        error_at(where, "cannot extend %s: it is no file that can be read", path);
    else if (!map_add(seen, identity))
        error_at(where, "\"extends\" goes round in a loop: it leads back to %s", path);
    else
        return read_input_file(path, bytes, where);
    return NULL;
}

const cJSON *parse_with_bases(struct json *json, const char *file, struct buffer bytes,
                              struct manifest *manifest)
{
    const char *identity = file_identity(file);
    VECTOR(cJSON *) trees = {0};
    struct map seen = {0};
    cJSON *tree;

    if (identity)
        map_add(&seen, identity);
    while ((tree = file ? parse_one(json, file, bytes) : NULL) != NULL) {
        const cJSON *extends = find_member(tree, "extends");
        const char *name = json_text(json, extends, NULL, MAX_TEXT);

        PUSH(trees, tree);
        if (json_is_missing(extends))
            break;
        manifest->is_extension = true;
        bytes = (struct buffer){0};
        if (name && strcmp(name, "rocm") == 0) {
            buffer_add(&bytes, embedded_text("manifests/rocm.json"));
            file = "<built-in rocm.json>";
        } else {
            file = name ? read_base(file, with_slashes(name, '\\'), json_location(json, extends),
                                    &seen, &bytes)
                        : NULL;
            PUSH(manifest->bases, file);
        }
    }
    for (size_t i = tree ? trees.count - 1 : 0; i-- > 0;)
        merge_manifests(tree, trees.items[i]);
    return tree;
}
