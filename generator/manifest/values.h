/* Reading single values. Each function reports a wrong one, naming `what` it is for, and then
 * returns NULL or nothing. JSON null counts as a value that was left out. */
#ifndef VALUES_H
#define VALUES_H

#include "json.h"
#include "model.h"

/* Reads one kind of string, trimmed of spaces. */
typedef const char *text_reader(const struct json *json, const cJSON *value, const char *what);

text_reader read_text;
text_reader read_name;           /* not empty */
text_reader read_package_name;   /* one that can be a folder's */
text_reader read_file_name;      /* no folder in it; "" for null */
text_reader read_folder;         /* inside its package; comes back with "/" and no "." parts */
text_reader read_package_folder; /* the same, with `*` allowed in one component */
text_reader read_root;           /* absolute, or from a $VARIABLE */

/* A member's key, read as a value. */
const char *read_key(const struct json *json, const cJSON *member, const char *what,
                     text_reader *read);
string_vector read_strings(const struct json *json, const cJSON *value, const char *what,
                           text_reader *read);
enum setting read_setting(const struct json *json, const cJSON *value);
/* The index of the value in `words`, which ends with NULL, or -1. */
int read_word(const struct json *json, const cJSON *value, const char *const *words);
/* The comment as JSON text. */
const char *read_comment(const struct json *json, const cJSON *value);

/* Sorts an object's members into `found` by their index in `keys`, which ends with NULL. */
bool read_members(const struct json *json, const cJSON *object, const char *what,
                  const char *const *keys, const cJSON **found);
bool expect_object(const struct json *json, const cJSON *value, const char *what);

/* Walks an array, or a single value that stands for an array of one, as PowerShell writes it. */
#define FOR_ITEMS(item, value)                                                                     \
    for (const cJSON *(item) = first_item(value); (item);                                          \
         (item) = (item) == (value) ? NULL : (item)->next)
const cJSON *first_item(const cJSON *value);

#endif
