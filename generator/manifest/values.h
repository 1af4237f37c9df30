/* Reading single values. Each function reports a wrong one, naming `what` it is for or else its
 * key, and then returns NULL or nothing. JSON null counts as a value that was left out. */
#ifndef VALUES_H
#define VALUES_H

#include "json.h"
#include "keys.h"

/* Reads one kind of string, trimmed of spaces. */
typedef const char *text_reader(const struct json *json, const cJSON *value, const char *what);

text_reader read_text;
text_reader read_name;           /* not empty */
text_reader read_package_name;   /* one that can be a folder's */
text_reader read_file_name;      /* no folder in it; "" for null */
text_reader read_file_pattern;   /* the same, and not empty */
text_reader read_folder;         /* inside its package; comes back with "/" and no "." parts */
text_reader read_package_folder; /* the same, with `*` allowed in one component */
text_reader read_data_path;      /* the same, with `*` allowed in three */
text_reader read_root;           /* absolute, from a $VARIABLE, or one with an @ */
text_reader read_target;         /* the ID of a GPU target, in its usual form */
text_reader read_release;        /* such as "6.2" */
text_reader read_integer;        /* a number, which comes back in decimal */

/* With "/" for each backslash. */
char *with_slashes(const char *text);

/* A member's key, read as a value. */
const char *read_key(const struct json *json, const cJSON *member, const char *what,
                     text_reader *read);
string_vector read_strings(const struct json *json, const cJSON *value, const char *what,
                           text_reader *read);
enum setting read_boolean(const struct json *json, const cJSON *value);
/* NO for the first of two words, and YES for the second. */
enum setting read_choice(const struct json *json, const cJSON *value, const char *const *words);
/* A member of `results`. Its text is kept just as it is. */
struct result read_result(const struct json *json, const cJSON *member);
/* The comment as JSON text. */
const char *read_comment(const struct json *json, const cJSON *value);

/* NULL if the object has none. */
const cJSON *find_member(const cJSON *object, const char *key);
/* Stores each member at the position of its key in `type`, and reports those that have none. */
void sort_members(const struct json *json, const cJSON *object, const struct object_type *type,
                  const char *what, const cJSON **members);
bool expect_object(const struct json *json, const cJSON *value, const char *what);

/* Walks an array, or a single value that stands for an array of one, as PowerShell writes it. */
#define FOR_ITEMS(item, value)                                                                     \
    for (const cJSON *(item) = first_item(value); (item);                                          \
         (item) = (item) == (value) ? NULL : (item)->next)
const cJSON *first_item(const cJSON *value);

#endif
