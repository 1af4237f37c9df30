#include "arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An allocation of LARGE bytes or more has a chunk to itself, and smaller ones share one. A
 * sanitized build gives a chunk to every allocation, so that overruns are seen; only the empty ones
 * are left to share one. */
enum { ALIGNMENT = 8 };
#ifdef ARENA_SANITIZED
enum { LARGE = 1, SHARED_CHUNK_SIZE = ALIGNMENT };
#else
enum { LARGE = 256 * 1024, SHARED_CHUNK_SIZE = 16 * LARGE };
#endif

struct chunk {
    struct chunk *older, *newer;
};

static struct chunk *newest;
static char *free_start;
static size_t free_size;

void *require_memory(void *memory)
{
    if (!memory) {
        fputs("rocload: error: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

static void *add_chunk(size_t size)
{
    struct chunk *chunk = require_memory(calloc(1, sizeof *chunk + size));

    chunk->older = newest;
    if (newest)
        newest->newer = chunk;
    newest = chunk;
    return chunk + 1;
}

void *arena_allocate(size_t size)
{
    void *memory;

    if (size >= LARGE)
        return add_chunk(size);
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size >= free_size) {
        free_start = add_chunk(SHARED_CHUNK_SIZE);
        free_size = SHARED_CHUNK_SIZE;
    }
    memory = free_start;
    free_start += size;
    free_size -= size;
    return memory;
}

void *arena_grow(void *memory, size_t size, size_t new_size)
{
    struct chunk *chunk;

    if (size < LARGE)
        return size ? memcpy(arena_allocate(new_size), memory, size) : arena_allocate(new_size);
    chunk = require_memory(realloc((struct chunk *)memory - 1, sizeof *chunk + new_size));
    if (chunk->older)
        chunk->older->newer = chunk;
    *(chunk->newer ? &chunk->newer->older : &newest) = chunk;
    return chunk + 1;
}

char *arena_copy(const char *text, size_t length)
{
    return memcpy(arena_allocate(length + 1), text, length);
}

char *arena_string(const char *text)
{
    return arena_copy(text, strlen(text));
}

void arena_release(void)
{
    while (newest) {
        struct chunk *older = newest->older;

        free(newest);
        newest = older;
    }
    free_size = 0;
}

/* Vectors */

void *vector_reserve(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    return arena_grow(items, count * item_size, *capacity * item_size);
}

void vector_sort(void *items, size_t count, size_t item_size,
                 int (*compare)(const void *, const void *))
{
    if (count > 1) /* an empty one has no array */
        qsort(items, count, item_size, compare);
}

int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Maps */

struct map_slot {
    const char *key; /* NULL for a free slot */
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
static struct map_slot *find_slot(const struct map *map, const char *key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

        if (!slot->key || (slot->hash == hash && same_key(map, slot->key, key)))
            return slot;
    }
}

static void grow_map(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = NEW_ARRAY(struct map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find_slot(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

void *map_get(const struct map *map, const char *key)
{
    return map->count ? find_slot(map, key, hash_string(key, map->ignore_case))->value : NULL;
}

void **map_at(struct map *map, const char *key)
{
    uint32_t hash = hash_string(key, map->ignore_case);
    struct map_slot *slot;

    if (3 * map->count >= 2 * map->capacity)
        grow_map(map);
    slot = find_slot(map, key, hash);
    if (!slot->key) {
        *slot = (struct map_slot){key, NULL, hash};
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
