/* The keys of a manifest. Reading, writing, the list of changes and what counts as a person's work
 * all go by these tables, and a test holds the schema and the manual to them. */
#ifndef KEYS_H
#define KEYS_H

#include "model.h"

/* What a value may be, and the field that keeps it. */
enum key_type {
    KEY_TEXT,            /* const char * */
    KEY_NAME,            /* const char *, not empty */
    KEY_FILE,            /* const char *: a file name or pattern, or not_on_platform */
    KEY_COMMENT,         /* const char *, as JSON text */
    KEY_INTEGER,         /* const char *, in decimal */
    KEY_RELEASE,         /* const char *: numbers with dots between them */
    KEY_BOOLEAN,         /* enum setting */
    KEY_CHOICE,          /* enum setting: NO for the first of its `words`, and YES for the second */
    KEY_NAMES,           /* string_vector */
    KEY_FILES,           /* string_vector, of file names or patterns */
    KEY_PACKAGE_FOLDERS, /* string_vector */
    KEY_PACKAGE_ROOTS,   /* string_vector */
    KEY_FOLDER,          /* struct platform_path */
    KEY_PACKAGE,         /* struct package *, by its name */
    KEY_DATA,            /* struct data_paths */
    KEY_STUBS,           /* struct stub_settings * */
    KEY_RESULTS,         /* struct results */
    KEY_TARGETS,         /* struct platform_names */
    KEY_HASH,            /* struct platform_path */
    /* The rest have no one field. */
    KEY_DEPENDENCIES, /* an entry's references, each a name or a struct dependency */
    KEY_EDGES,        /* an entry's references of one `kind`, by platform */
    KEY_FORMAT,
    KEY_EXTENDS,
    KEY_ROOTS,
    KEY_PACKAGES,
    KEY_LISTS,
    KEY_ENTRIES,
    KEY_ON_PLATFORM /* of the type of the key that it is under */
};

/* A scan may write a person's key once, when it makes the object, and then leaves it alone. */
enum key_owner { OWNER_PERSON, OWNER_SCAN };

struct key {
    const char *name;
    enum key_type type;
    enum key_owner owner;
    size_t offset; /* of its field */
    /* What leaving it out means: one value, the items of a list, or a KEY_FOLDER's by platform. */
    const char *defaults[4];
    const char *words[3];
    enum edge_kind kind;
    bool is_required;
    bool is_never_drift; /* it changes with each build, or only along with another key */
};

/* One kind of JSON object, with its keys in the order in which they are written. */
struct object_type {
    const char *what;
    const struct key *keys;
    size_t count;
};
enum { MOST_KEYS = 32 };
#define FOR_KEYS(key, type)                                                                        \
    for (const struct key *(key) = (type)->keys; (key) < (type)->keys + (type)->count; (key)++)

/* The field of `object` that keeps `key`. */
#define KEY_FIELD(type, object, key) ((type *)((char *)(object) + (key)->offset)) /* NOLINT */

/* An item of `dependencies`, in its long form. */
struct dependency {
    const char *name, *comment;
    enum setting platform, optional;
};

/* For struct manifest, package, library (an entry or a list), dependency and stub_settings. */
extern const struct object_type manifest_type, package_type, entry_type, list_type, dependency_type,
    stubs_type;
/* {"linux": ..., "windows": ...}; its first key is the comment, and the platforms follow. */
extern const struct object_type by_platform_type;

/* NULL if there is none. */
const struct key *find_key(const struct object_type *type, const char *name);
bool key_is_by_platform(const struct key *key);

/* What `object` says under `key`, as texts that can be compared; empty if it is left out. */
string_vector key_values(const void *object, const struct key *key, enum platform platform);

/* The given or the default list. */
string_vector package_directories(const struct package *package);
string_vector manifest_roots(const struct manifest *manifest);
/* The given or the default `error` of an entry's `stubs`. */
const char *stub_error(const struct library *library);

/* Whether two objects say the same under `key`, on both platforms. */
bool same_values(const void *a, const void *b, const struct key *key);

/* One line for each difference between two linked manifests, by name. */
string_vector describe_changes(const struct manifest *before, const struct manifest *after);

#endif
