#include "values.h"

#include "files.h"
#include "plan.h"

#include <string.h>

static bool is_missing(const cJSON *value)
{
    return !value || cJSON_IsNull(value);
}

static const char *wrong(const struct json *json, const cJSON *value, const char *what,
                         const char *rule)
{
    error_at(json_location(json, value), "%s is %s, but %s",
             what ? what : format_string("\"%s\"", value->string), json_describe(value), rule);
    return NULL;
}

static char *read_limited(const struct json *json, const cJSON *value, const char *what,
                          size_t limit)
{
    char *text = is_missing(value) ? NULL : value->valuestring;
    const char *rule = NULL;
    size_t length;

    if (!text) {
        if (!is_missing(value))
            wrong(json, value, what, "must be text in double quotes");
        return NULL;
    }
    length = strlen(text);
    text = trim_name(text, &length);
    if (length > limit)
        rule = format_string("is too long: the limit is %lu bytes", (unsigned long)limit);
    else if (text[length])
        text = arena_copy(text, length);
    if (!rule && !is_printable(text))
        rule = "must not hold a control character; in a path, write \\\\ or / for \\";
    if (rule)
        wrong(json, value, what, rule);
    return rule ? NULL : text;
}

const char *read_text(const struct json *json, const cJSON *value, const char *what)
{
    return read_limited(json, value, what, MAX_TEXT);
}

const char *read_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name = read_limited(json, value, what, MAX_NAME);

    return name && !*name ? wrong(json, value, what, "must not be empty") : name;
}

const char *read_package_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name = read_limited(json, value, what, MAX_PACKAGE_NAME);

    if (name && !is_plain_name(name))
        return wrong(json, value, what, "must be a name that a folder inside the root can have");
    return name;
}

const char *read_file_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name =
        cJSON_IsNull(value) ? not_on_platform : read_limited(json, value, what, MAX_NAME);

    if (name && *name && (strpbrk(name, "/\\") || leaves_folder(name)))
        return wrong(
            json, value, what,
            "must be a file name alone; a folder inside the package goes in \"directory\"");
    return name;
}

const char *read_file_pattern(const struct json *json, const cJSON *value, const char *what)
{
    return read_name(json, value, what) ? read_file_name(json, value, what) : NULL;
}

char *with_slashes(const char *text)
{
    char *path = arena_string(text);

    for (char *c = strchr(path, '\\'); c; c = strchr(c, '\\'))
        *c = '/';
    return path;
}

static const char *read_relative(const struct json *json, const cJSON *value, const char *what,
                                 int starred_parts)
{
    const char *text = read_limited(json, value, what, MAX_NAME);
    const char *folder = ".";
    const char *path;
    size_t length;

    if (!text)
        return NULL;
    path = with_slashes(text);
    if (path[0] == '/')
        return wrong(json, value, what, "must be relative, not absolute");
    while (*path) {
        const char *part = take_component(&path);

        if (strcmp(part, ".") != 0 && leaves_folder(part))
            return wrong(json, value, what, "must stay inside its folder: no \"..\" and no drive");
        if (strchr(part, '*') && starred_parts-- == 0)
            return wrong(json, value, what,
                         "a * is allowed only in one part of a package's \"directories\", and in "
                         "three of a data path");
        folder = join_path(folder, part);
    }
    length = strlen(folder);
    trim_name(folder, &length);
    return folder[length] ? wrong(json, value, what, "a folder must not begin or end with a space")
                          : folder;
}

const char *read_folder(const struct json *json, const cJSON *value, const char *what)
{
    return read_relative(json, value, what, 0);
}

const char *read_package_folder(const struct json *json, const cJSON *value, const char *what)
{
    return read_relative(json, value, what, 1);
}

const char *read_data_path(const struct json *json, const cJSON *value, const char *what)
{
    return read_relative(json, value, what, 3);
}

const char *read_root(const struct json *json, const cJSON *value, const char *what)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_()";
    const char *text = read_text(json, value, what);
    const char *root = text ? with_slashes(text) : NULL;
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
    return wrong(json, value, what,
                 "must be an absolute path, or start with $ORIGIN or a $VARIABLE, or "
                 "be " ROCLOAD_SYSTEM_ROOT " or " ROCLOAD_VARIABLE_ROOT);
}

static const char *read_function_name(const struct json *json, const cJSON *value, const char *what)
{
    const char *name = read_text(json, value, what);

    return name && !is_identifier(name) ? wrong(json, value, what, "must be a C identifier") : name;
}

/* As a number, 6.10 would be 6.1. */
const char *read_release(const struct json *json, const cJSON *value, const char *what)
{
    const char *text = read_name(json, value, what);

    if (text && (text[strspn(text, "0123456789.")] || strstr(format_string(".%s.", text), "..")))
        return wrong(json, value, what, "must be a release's number, such as \"6.2\"");
    return text;
}

const char *read_integer(const struct json *json, const cJSON *value, const char *what)
{
    const double limit = 9007199254740992.0; /* beyond this a double drops digits */
    double number = cJSON_GetNumberValue(value);

    if (is_missing(value))
        return NULL;
    if (number > -limit && number < limit && number == (double)(int64_t)number)
        return format_string("%.0f", (double)(int64_t)number);
    return wrong(json, value, what, "must be a whole number of less than 2^53, without quotes");
}

const char *read_key(const struct json *json, const cJSON *member, const char *what,
                     text_reader *read)
{
    cJSON key = {
        .type = cJSON_String, .valuestring = member->string, .valueint = member->valueint - 1};

    return read(json, &key, what);
}

const cJSON *first_item(const cJSON *value)
{
    return is_missing(value) ? NULL : cJSON_IsArray(value) ? value->child : value;
}

string_vector read_strings(const struct json *json, const cJSON *value, const char *what,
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

enum setting read_boolean(const struct json *json, const cJSON *value)
{
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? YES : NO;
    if (!is_missing(value))
        wrong(json, value, NULL, "must be true or false, without quotes");
    return UNSET;
}

enum setting read_choice(const struct json *json, const cJSON *value, const char *const *words)
{
    struct suggestion suggestion = {.word = read_name(json, value, NULL)};

    if (!suggestion.word)
        return UNSET;
    for (int i = 0; i < 2; i++) {
        if (strcmp(suggestion.word, words[i]) == 0)
            return i == 0 ? NO : YES;
        suggestion_offer(&suggestion, words[i]);
    }
    wrong(json, value, NULL,
          format_string("must be \"%s\" or \"%s\"%s", words[0], words[1],
                        suggestion_text(&suggestion)));
    return UNSET;
}

struct result read_result(const struct json *json, const cJSON *member)
{
    struct result result = {read_key(json, member, "a function's name", read_function_name),
                            .text = cJSON_GetStringValue(member),
                            .location = json_key_location(json, member)};

    if (cJSON_IsNumber(member))
        result.number = read_integer(json, member, NULL);
    else if (result.text ? strlen(result.text) > MAX_TEXT : !is_missing(member))
        wrong(json, member, NULL,
              format_string("must be a whole number, null, or text of up to %d bytes", MAX_TEXT));
    return result;
}

const char *read_comment(const struct json *json, const cJSON *value)
{
    struct buffer text = {0};

    if (is_missing(value))
        return NULL;
    buffer_add(&text, cJSON_IsArray(value) ? "[" : "");
    FOR_ITEMS (item, value) {
        if (!cJSON_IsString(item))
            return wrong(json, item, "a comment", "must be text, or an array of texts");
        buffer_add(&text, text.length > 1 ? ", " : "");
        buffer_add_json(&text, item->valuestring);
    }
    buffer_add(&text, cJSON_IsArray(value) ? "]" : "");
    return text.text;
}

bool expect_object(const struct json *json, const cJSON *value, const char *what)
{
    if (!is_missing(value) && !cJSON_IsObject(value))
        wrong(json, value, what, "must be an object, {...}");
    return cJSON_IsObject(value);
}

const cJSON *find_member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

void sort_members(const struct json *json, const cJSON *object, const struct object_type *type,
                  const char *what, const cJSON **members)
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

const char *read_target(const struct json *json, const cJSON *value, const char *what)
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
