#include "pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rocload_chunk {
    struct rocload_chunk *next;
    size_t size;
    uint64_t used; /* its width aligns what follows */
};

static struct rocload_chunk *insert_chunk(rocload_pool *pool, struct rocload_chunk **link,
                                          size_t size)
{
    struct rocload_chunk *chunk =
        size <= pool->room ? (struct rocload_chunk *)calloc(1, sizeof *chunk + size) : NULL;

    if (!chunk) {
        pool->is_exhausted = 1;
        return NULL;
    }
    chunk->next = *link;
    chunk->size = size;
    *link = chunk;
    pool->room -= size;
    return chunk;
}

/* calloc() may touch every page, so chunks are small. A large object gets its own, behind the one
 * that is being filled. */
void *rocload_pool_allocate(rocload_pool *pool, size_t size)
{
    enum { CHUNK_SIZE = 16 * 1024, LARGE = CHUNK_SIZE / 4 };
    struct rocload_chunk *chunk = pool->chunks;

    size = (size + 7) / 8 * 8;
    if (size > LARGE)
        chunk = insert_chunk(pool, chunk ? &chunk->next : &pool->chunks, size);
    else if (!chunk || size > chunk->size - chunk->used)
        chunk = insert_chunk(pool, &pool->chunks, CHUNK_SIZE);
    if (!chunk)
        return NULL;
    chunk->used += size;
    return (char *)(chunk + 1) + chunk->used - size;
}

char *rocload_pool_copy(rocload_pool *pool, const char *text)
{
    size_t size = strlen(text) + 1;
    void *copy = rocload_pool_allocate(pool, size);

    return copy ? (char *)memcpy(copy, text, size) : NULL;
}

char *rocload_pool_format(rocload_pool *pool, const char *format, va_list arguments)
{
    char start[256] = "";
    va_list copy;
    size_t size;
    char *text;

    va_copy(copy, arguments);
    size = (size_t)vsnprintf(start, sizeof start, format, copy) + 1;
    va_end(copy);
    if (size <= sizeof start)
        return rocload_pool_copy(pool, start);
    text = (char *)rocload_pool_allocate(pool, size);
    if (text)
        vsnprintf(text, size, format, arguments);
    return text;
}

void rocload_pool_append(rocload_pool *pool, rocload_list *list, const void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->count + 4;
        void **items = (void **)rocload_pool_allocate(pool, capacity * sizeof *items);

        if (!items)
            return;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
}

void rocload_pool_collect(rocload_pool *pool, rocload_list *list, const char *text)
{
    const char *copy = rocload_pool_copy(pool, text);

    if (copy)
        rocload_pool_append(pool, list, copy);
}

void rocload_pool_free(rocload_pool *pool)
{
    while (pool->chunks) {
        struct rocload_chunk *next = pool->chunks->next;

        free(pool->chunks);
        pool->chunks = next;
    }
}
