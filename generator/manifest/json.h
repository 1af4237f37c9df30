/* A cJSON tree whose nodes know where they were written. */
#ifndef JSON_H
#define JSON_H

#include "diag.h"

#include <cJSON.h>

struct position {
    unsigned line, column;
};

struct json {
    const char *file;
    VECTOR(struct position) positions; /* of every key and value, in the order of the text */
    bool has_comments;
    const cJSON *root;
};

/* Parses UTF-8 `text`, changing it, and reports faults and duplicate keys. Returns false if there
 * is no tree. The tree is in the arena, and its `valueint`s are taken for positions. */
bool json_parse(struct json *json, const char *file, struct buffer text);

struct location json_location(const struct json *json, const cJSON *value);
/* The location of an object member's key. */
struct location json_key_location(const struct json *json, const cJSON *member);
/* A value as a message shows it: as written if that is short, or else "an array" and the like. */
const char *json_describe(const cJSON *value);

#endif
