/* A cJSON tree whose nodes know where they were written. */
#ifndef JSON_H
#define JSON_H

#include "diag.h"

#include <cJSON.h>

/* One for all the files whose trees may be merged. Zero it. */
struct json {
    VECTOR(struct location) locations; /* of every key and value, in the order of the texts */
    bool has_comments;
};

/* Parses UTF-8 `text`, changing it, and reports faults and duplicate keys. Returns NULL if there is
 * no tree. The tree is in the arena, and its `valueint`s are taken for locations. */
cJSON *json_parse(struct json *json, const char *file, struct buffer text);

struct location json_location(const struct json *json, const cJSON *value);
/* The location of an object member's key. */
struct location json_key_location(const struct json *json, const cJSON *member);
/* A value as a message shows it: as written if that is short, or else "an array" and the like. */
const char *json_describe(const cJSON *value);

#endif
