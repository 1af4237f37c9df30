/* The arena, and the vectors and maps that live in it. It is the generator's one ownership rule:
 * everything lives until arena_release(), and nothing is freed before. Running out of memory ends
 * the program with status 1. */
#ifndef ARENA_H
#define ARENA_H

#include "text.h"

#include <stdbool.h>

/* Zeroed memory. */
void *arena_allocate(size_t size);
#define NEW(type) ((type *)arena_allocate(sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)arena_allocate(sizeof(type) * (count)))

/* Moves an allocation of `size` bytes to one of `new_size`. The added bytes are not zeroed. */
void *arena_grow(void *memory, size_t size, size_t new_size);
char *arena_copy(const char *text, size_t length);
char *arena_string(const char *text);
void arena_release(void);
/* Returns what some other allocator gave, and treats NULL as the arena does. */
void *require_memory(void *memory);

/* A growable array; a zeroed one is empty. PUSH may move the items. The casts are for MSVC, which
 * takes `const char **` to `void *` for a loss of const. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }
#define PUSH(vector, item)                                                                         \
    ((vector).items = vector_reserve((void *)(vector).items, (vector).count, &(vector).capacity,   \
                                     sizeof((vector).items[0])),                                   \
     (vector).items[(vector).count] = (item), (void)(vector).count++)
/* Both see the items that are added meanwhile. The outer loop only declares the index. */
#define FOR_EACH(type, item, vector) FOR_EACH_AS(type, item, vector, (vector).items[item##_index])
#define FOR_EACH_ADDRESS(type, item, vector)                                                       \
    FOR_EACH_AS(type, item, vector, &(vector).items[item##_index])
#define FOR_EACH_AS(type, item, vector, value)                                                     \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                   \
        for (type item; item##_index < (vector).count && ((item) = (value), true); item##_index++)
#define PUSH_ALL(vector, more)                                                                     \
    for (size_t pushed = 0; pushed < (more).count; pushed++)                                       \
    PUSH(vector, (more).items[pushed])
#define SORT(vector, compare)                                                                      \
    vector_sort((void *)(vector).items, (vector).count, sizeof((vector).items[0]), compare)

void *vector_reserve(void *items, size_t count, size_t *capacity, size_t item_size);
void vector_sort(void *items, size_t count, size_t item_size,
                 int (*compare)(const void *, const void *));

typedef VECTOR(const char *) string_vector;
/* For SORT on a string_vector. */
int compare_strings(const void *a, const void *b);

/* A hash table from strings to pointers; a zeroed one is empty. Keys are not copied. It cannot be
 * walked, so its order never shows. */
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
