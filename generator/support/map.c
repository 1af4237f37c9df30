#include "map.h"

#include <string.h>

/* The entries lie in the order of insertion, and the table holds only their numbers. That keeps it
 * small, and a pass over the keys in their first order reads memory in order. */
struct map_entry {
    const char *key;
    void *value;
    uint32_t hash;
};

uint32_t hash_string(const char *text, bool ignore_case)
{
    uint32_t hash = 2166136261U;

    for (; *text; text++)
        hash = (hash ^ (unsigned char)(ignore_case ? rocload_lower(*text) : *text)) * 16777619U;
    return hash;
}

static uint32_t hash_key(const struct map *map, const char *key)
{
    uint32_t hash = hash_string(key, map->ignore_case);

    return hash ^ hash >> 16;
}

static bool same_key(const struct map *map, const char *a, const char *b)
{
    if (!map->ignore_case)
        return strcmp(a, b) == 0;
    for (; rocload_lower(*a) == rocload_lower(*b); a++, b++)
        if (!*a)
            return true;
    return false;
}

/* A slot holds 0, or one more than the index of an entry. */
static uint32_t *find_slot(const struct map *map, const char *key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        uint32_t *slot = &map->slots[i & (map->capacity - 1)];

        if (!*slot || (map->entries[*slot - 1].hash == hash &&
                       same_key(map, map->entries[*slot - 1].key, key)))
            return slot;
    }
}

void map_reserve(struct map *map, size_t count)
{
    size_t old_size = map->capacity / 2 * sizeof *map->entries;

    if (2 * count <= map->capacity)
        return;
    for (map->capacity = 16; map->capacity < 2 * count;)
        map->capacity *= 2;
    map->entries = arena_grow(map->entries, old_size, map->capacity / 2 * sizeof *map->entries);
    map->slots = NEW_ARRAY(uint32_t, map->capacity);
    for (uint32_t i = 0; i < map->count; i++)
        *find_slot(map, map->entries[i].key, map->entries[i].hash) = i + 1;
}

void *map_get(const struct map *map, const char *key)
{
    uint32_t number = map->count ? *find_slot(map, key, hash_key(map, key)) : 0;

    return number ? map->entries[number - 1].value : NULL;
}

void **map_at(struct map *map, const char *key)
{
    uint32_t hash = hash_key(map, key);
    uint32_t *slot;

    map_reserve(map, map->count + 1);
    slot = find_slot(map, key, hash);
    if (!*slot) {
        map->entries[map->count] = (struct map_entry){key, NULL, hash};
        *slot = (uint32_t)++map->count;
    }
    return &map->entries[*slot - 1].value;
}
