#include "pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rocload_chunk {
    struct rocload_chunk *next;
    size_t size;
    uint64_t used; /* its width aligns what follows */
};

void *rocload_pool_allocate(rocload_pool *pool, size_t size)
{
    enum { CHUNK_SIZE = 64 * 1024 };
    struct rocload_chunk *chunk = pool->chunks;

    size = (size + 7) / 8 * 8;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t room = size > CHUNK_SIZE ? size : (size_t)CHUNK_SIZE;

        chunk = room <= pool->room ? (struct rocload_chunk *)calloc(1, sizeof *chunk + room) : NULL;
        if (!chunk) {
            pool->is_exhausted = 1;
            return NULL;
        }
        chunk->next = pool->chunks;
        chunk->size = room;
        pool->chunks = chunk;
        pool->room -= room;
    }
    chunk->used += size;
    return (char *)(chunk + 1) + chunk->used - size;
}

char *rocload_pool_format(rocload_pool *pool, const char *format, va_list arguments)
{
    va_list copy;
    size_t size;
    char *text;

    va_copy(copy, arguments);
    size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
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
    size_t size = strlen(text) + 1;
    void *copy = rocload_pool_allocate(pool, size);

    if (copy)
        rocload_pool_append(pool, list, memcpy(copy, text, size));
}

void rocload_pool_free(rocload_pool *pool)
{
    while (pool->chunks) {
        struct rocload_chunk *next = pool->chunks->next;

        free(pool->chunks);
        pool->chunks = next;
    }
}
