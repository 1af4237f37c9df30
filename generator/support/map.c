#include "map.h"

#include <string.h>

struct map_slot {
    const char *key;
    void *value;
    uint32_t hash;
};

static uint32_t hash_key(const struct map *map, const char *key)
{
    uint32_t hash = 2166136261U;

    for (; *key; key++)
        hash = (hash ^ (unsigned char)(map->ignore_case ? rocload_lower(*key) : *key)) * 16777619U;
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

static struct map_slot *find_slot(const struct map *map, const char *key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

        if (!slot->key || (slot->hash == hash && same_key(map, slot->key, key)))
            return slot;
    }
}

void map_reserve(struct map *map, size_t count)
{
    struct map old = *map;

    if (2 * count <= map->capacity)
        return;
    for (map->capacity = 16; map->capacity < 2 * count;)
        map->capacity *= 2;
    map->slots = NEW_ARRAY(struct map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void *map_get(const struct map *map, const char *key)
{
    return map->count ? find_slot(map, key, hash_key(map, key))->value : NULL;
}

void **map_at(struct map *map, const char *key)
{
    uint32_t hash = hash_key(map, key);
    struct map_slot *slot;

    map_reserve(map, map->count + 1);
    slot = find_slot(map, key, hash);
    if (!slot->key) {
        slot->key = key;
        slot->hash = hash;
        map->count++;
    }
    return &slot->value;
}
