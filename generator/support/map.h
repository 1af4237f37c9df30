/* A hash table from strings to pointers. It cannot be walked, so its order never shows. */
#ifndef MAP_H
#define MAP_H

#include "arena.h"

/* A zeroed map is empty. Keys are not copied. */
struct map {
    bool ignore_case; /* set it before the first insertion */
    struct map_slot *slots;
    size_t count, capacity;
};

/* The value, or NULL. */
void *map_get(const struct map *map, const char *key);
/* Where the value is kept, NULL for a new key. Good until the next call. */
void **map_at(struct map *map, const char *key);
/* For a map that is only a set: adds the key, and returns whether it is new. */
bool map_add(struct map *set, const char *key);

/* FNV-1a, which is the same on every host. */
uint32_t hash_string(const char *text, bool ignore_case);

#endif
