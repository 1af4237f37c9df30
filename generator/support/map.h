/* A hash table from strings to pointers. It cannot be walked, so its order never shows. */
#ifndef MAP_H
#define MAP_H

#include "arena.h"

/* A zeroed map is empty. Keys are not copied. */
struct map {
    bool ignore_case; /* set it before the first insertion */
    struct map_entry *entries;
    uint32_t *slots;
    size_t count, capacity;
};

/* Makes room for `count` keys at once, which spares growing step by step. */
void map_reserve(struct map *map, size_t count);
/* The value, or NULL. */
void *map_get(const struct map *map, const char *key);
/* Where the value is kept, NULL for a new key. Good until the next call. */
void **map_at(struct map *map, const char *key);

/* FNV-1a, which is the same on every host. */
uint32_t hash_string(const char *text, bool ignore_case);

#endif
