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
