#include "json.h"

#include "map.h"

#include <string.h>

static struct location location_of_token(const struct json *json, int token)
{
    struct position position = json->syntax.positions.items[token];

    return (struct location){json->file, position.line, position.column};
}

struct location json_location(const struct json *json, const cJSON *value)
{
    return location_of_token(json, value->valueint);
}

struct location json_key_location(const struct json *json, const cJSON *member)
{
    return location_of_token(json, member->valueint - 1);
}

static void check_duplicate_keys(const struct json *json, cJSON *object)
{
    enum { FEW = 16 }; /* for no more keys than this, a map costs more than it saves */
    struct map later_keys = {0};

    for (cJSON *member = object->child; member; member = member->next) {
        const cJSON *first = object->child;
        size_t steps = 0;

        while (steps < FEW && first != member && strcmp(first->string, member->string) != 0)
            first = first->next, steps++;
        if (steps == FEW) {
            void **slot = map_at(&later_keys, member->string);

            first = *slot = *slot ? *slot : member;
        }
        if (first != member)
            error_at(json_key_location(json, member),
                     "duplicate key \"%.100s\"; it is first on line %u", member->string,
                     json_key_location(json, first).line);
    }
}

/* Walks in the order of the text, which is the order of the positions. */
static int number_tokens(const struct json *json, cJSON *value, int next)
{
    value->valueint = next++;
    for (cJSON *child = value->child; child; child = child->next)
        next = number_tokens(json, child, child->string ? next + 1 : next);
    if (value->child && value->child->string)
        check_duplicate_keys(json, value);
    return next;
}

static void keep(void *memory)
{
    (void)memory;
}

bool json_parse(struct json *json, const char *file, struct buffer text)
{
    cJSON_Hooks hooks = {arena_allocate, keep};
    cJSON *root;

    *json = (struct json){.file = file};
    if (!check_syntax(file, text, &json->syntax))
        return false;
    cJSON_InitHooks(&hooks);
    root = cJSON_ParseWithLengthOpts(text.text, text.length + 1, NULL, true);
    if (!root) { /* some versions of cJSON refuse a number of 64 characters */
        error_at((struct location){file, 1, 1}, "cannot parse the JSON at '%.20s'",
                 cJSON_GetErrorPtr());
        return false;
    }
    number_tokens(json, root, 0);
    json->root = root;
    return true;
}

const char *json_describe(const cJSON *value)
{
    enum { SHOWN = 60 };
    const char *text;

    if (cJSON_IsArray(value) || cJSON_IsObject(value))
        return cJSON_IsArray(value) ? "an array" : "an object";
    if (cJSON_IsNumber(value))
        return format_string("%.15g", value->valuedouble);
    if (cJSON_IsString(value) && strlen(value->valuestring) > SHOWN)
        return format_string("\"%.*s...\"", SHOWN, value->valuestring);
    text = cJSON_PrintUnformatted(value);
    return text ? text : "a value";
}
