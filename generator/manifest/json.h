/* A cJSON tree whose nodes know where they were written. */
#ifndef JSON_H
#define JSON_H

#include "model.h"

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

/* Whether it is left out, or null. */
bool json_is_missing(const cJSON *value);
/* Reports that a value breaks a rule, naming `what` it is for or else its key. Returns NULL. */
const char *json_wrong(const struct json *json, const cJSON *value, const char *what,
                       const char *rule);
/* A printable string of up to `limit` bytes, trimmed of spaces; or NULL. Reports all else. */
const char *json_text(const struct json *json, const cJSON *value, const char *what, size_t limit);
/* NULL if the object has none. */
const cJSON *find_member(const cJSON *object, const char *key);

/* In extends.c. Parses a manifest and those that it extends, and merges them into one object. Notes
 * those files in `manifest`. Returns NULL, having reported why, if one has no tree or is of a later
 * format. */
const cJSON *parse_with_bases(struct json *json, const char *file, struct buffer bytes,
                              struct manifest *manifest);

#endif
