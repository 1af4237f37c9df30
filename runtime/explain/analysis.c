#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHE_BLOCKS = 1024,
    CHUNK_SIZE = 64 * 1024,
    MEMORY_LIMIT = 56 * 1024 * 1024 /* with the cache, under the 64 MiB that the header states */
};

struct rocload_chunk {
    struct rocload_chunk *next;
    size_t size;
    uint64_t used; /* its width aligns what follows */
};

rocload_analysis *rocload_analysis_new(uint64_t fuel)
{
    rocload_analysis *analysis = (rocload_analysis *)calloc(1, sizeof *analysis);
    rocload_block *blocks = (rocload_block *)calloc(CACHE_BLOCKS, sizeof *blocks);

    if (!analysis || !blocks) {
        free(analysis);
        free(blocks);
        return NULL;
    }
    analysis->cache.blocks = blocks;
    analysis->cache.count = CACHE_BLOCKS;
    analysis->cache.fuel = fuel;
    return analysis;
}

void rocload_analysis_free(rocload_analysis *analysis)
{
    rocload_close_files(analysis);
    while (analysis->chunks) {
        struct rocload_chunk *next = analysis->chunks->next;

        free(analysis->chunks);
        analysis->chunks = next;
    }
    free(analysis->cache.blocks);
    free(analysis);
}

void rocload_run(rocload_analysis *analysis, void (*work)(rocload_analysis *, const void *),
                 const void *argument)
{
    jmp_buf stop;

    analysis->stop = &stop;
    rocload_os_hold_forks();
#ifdef _MSC_VER
#pragma warning(suppress : 4611) /* compiled as C++, there is still no destructor to skip */
#endif
    if (setjmp(stop) == 0)
        work(analysis, argument);
    rocload_os_release_forks();
    analysis->stop = NULL;
    rocload_order_findings(analysis);
}

void rocload_use_host(rocload_analysis *analysis)
{
    analysis->native = 1;
    analysis->format = ROCLOAD_OS_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF;
    analysis->machine = rocload_os_machine();
    analysis->word = sizeof(void *);
}

void rocload_spend(rocload_analysis *analysis, size_t fuel)
{
    /* Reads start to fail below this, and what they gave must not be taken for findings. */
    if (analysis->stopped || analysis->cache.fuel <= (uint64_t)fuel + ROCLOAD_BLOCK_SIZE) {
        analysis->stopped = 1;
        longjmp(*analysis->stop, 1);
    }
    analysis->cache.fuel -= fuel;
}

static void *try_to_allocate(rocload_analysis *analysis, size_t size)
{
    struct rocload_chunk *chunk = analysis->chunks;

    size = (size + 7) / 8 * 8;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t room = size > CHUNK_SIZE ? size : (size_t)CHUNK_SIZE;

        chunk = room <= MEMORY_LIMIT - analysis->memory_used
                    ? (struct rocload_chunk *)calloc(1, sizeof *chunk + room)
                    : NULL;
        if (!chunk) {
            analysis->stopped = 1;
            return NULL;
        }
        chunk->next = analysis->chunks;
        chunk->size = room;
        analysis->chunks = chunk;
        analysis->memory_used += room;
    }
    chunk->used += size;
    return (char *)(chunk + 1) + chunk->used - size;
}

void *rocload_allocate(rocload_analysis *analysis, size_t size)
{
    void *memory = try_to_allocate(analysis, size);

    rocload_spend(analysis, 1);
    return memory;
}

char *rocload_asprintf(rocload_analysis *analysis, const char *format, ...)
{
    va_list arguments;
    size_t size;
    char *text;

    va_start(arguments, format);
    size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    text = (char *)rocload_allocate(analysis, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

static void try_to_add(rocload_analysis *analysis, rocload_list *list, const void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->count + 4;
        void **items = (void **)try_to_allocate(analysis, capacity * sizeof *items);

        if (!items)
            return;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
}

void rocload_append(rocload_analysis *analysis, rocload_list *list, const void *item)
{
    try_to_add(analysis, list, item);
    rocload_spend(analysis, 1);
}

void rocload_collect(rocload_analysis *analysis, rocload_list *list, const char *text)
{
    size_t size = strlen(text) + 1;
    void *copy = try_to_allocate(analysis, size);

    if (copy)
        try_to_add(analysis, list, memcpy(copy, text, size));
}

int rocload_analysis_is_complete(const rocload_analysis *analysis)
{
    return !analysis->stopped;
}
