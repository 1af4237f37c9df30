#include "map.h"

#include <string.h>

struct map_slot {
    const char *key; /* NULL for a free slot */
    void *value;
};

uint32_t hash_string(const char *text, bool ignore_case)
{
    uint32_t hash = 2166136261U;

    for (; *text; text++)
        hash = (hash ^ (unsigned char)(ignore_case ? rocload_lower(*text) : *text)) * 16777619U;
    return hash;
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

/* Open addressing, in a table that is never much more than two thirds full. */
static struct map_slot *find_slot(const struct map *map, const char *key)
{
    for (size_t i = hash_string(key, map->ignore_case);; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

        if (!slot->key || same_key(map, slot->key, key))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = NEW_ARRAY(struct map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key) = old.slots[i];
}

void *map_get(const struct map *map, const char *key)
{
    return map->count ? find_slot(map, key)->value : NULL;
}

void **map_at(struct map *map, const char *key)
{
    struct map_slot *slot;

    if (3 * map->count >= 2 * map->capacity)
        grow(map);
    slot = find_slot(map, key);
    if (!slot->key) {
        slot->key = key;
        map->count++;
    }
    return &slot->value;
}

bool map_add(struct map *set, const char *key)
{
    void **slot = map_at(set, key);
    bool is_new = !*slot;

    *slot = set;
    return is_new;
}
