#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHE_BLOCKS = 1024,
    CHUNK_SIZE = 64 * 1024,
    MEMORY_LIMIT = 56 * 1024 * 1024, /* with the cache, under the 64 MiB that the header states */
    FINDING_LIMIT = 200
};

struct rocload_chunk {
    struct rocload_chunk *next;
    size_t size;
    uint64_t used; /* its width aligns what follows */
};

rocload_study *rocload_study_new(uint64_t fuel)
{
    rocload_study *study = (rocload_study *)calloc(1, sizeof *study);
    rocload_block *blocks = (rocload_block *)calloc(CACHE_BLOCKS, sizeof *blocks);

    if (!study || !blocks) {
        free(study);
        free(blocks);
        return NULL;
    }
    study->cache.blocks = blocks;
    study->cache.count = CACHE_BLOCKS;
    study->cache.fuel = fuel;
    return study;
}

void rocload_study_free(rocload_study *study)
{
    for (size_t i = 0; i < ROCLOAD_OPEN_FILES; i++)
        if (study->open_files[i])
            rocload_os_close(&study->open_files[i]->file);
    while (study->chunks) {
        struct rocload_chunk *next = study->chunks->next;

        free(study->chunks);
        study->chunks = next;
    }
    free(study->cache.blocks);
    free(study);
}

void rocload_run(rocload_study *study, void (*work)(rocload_study *, const void *),
                 const void *argument)
{
    if (setjmp(study->stop) == 0)
        work(study, argument);
}

void rocload_spend(rocload_study *study, size_t fuel)
{
    /* Reads start to fail below this, and what they gave must not be taken for findings. */
    if (study->stopped || study->cache.fuel <= (uint64_t)fuel + ROCLOAD_BLOCK_SIZE) {
        study->stopped = 1;
        longjmp(study->stop, 1);
    }
    study->cache.fuel -= fuel;
}

static void *try_to_allocate(rocload_study *study, size_t size)
{
    struct rocload_chunk *chunk = study->chunks;

    size = (size + 7) / 8 * 8;
    if (!chunk || size > chunk->size - chunk->used) {
        size_t room = size > CHUNK_SIZE ? size : (size_t)CHUNK_SIZE;

        chunk = room <= MEMORY_LIMIT - study->memory_used
                    ? (struct rocload_chunk *)calloc(1, sizeof *chunk + room)
                    : NULL;
        if (!chunk) {
            study->stopped = 1;
            return NULL;
        }
        chunk->next = study->chunks;
        chunk->size = room;
        study->chunks = chunk;
        study->memory_used += room;
    }
    chunk->used += size;
    return (char *)(chunk + 1) + chunk->used - size;
}

void *rocload_allocate(rocload_study *study, size_t size)
{
    void *memory = try_to_allocate(study, size);

    rocload_spend(study, 1);
    return memory;
}

char *rocload_print(rocload_study *study, const char *format, ...)
{
    va_list arguments;
    size_t size;
    char *text;

    va_start(arguments, format);
    size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    text = (char *)rocload_allocate(study, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

static void try_to_add(rocload_study *study, rocload_list *list, const void *item)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->count + 4;
        void **items = (void **)try_to_allocate(study, capacity * sizeof *items);

        if (!items)
            return;
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = (void *)item;
}

void rocload_add(rocload_study *study, rocload_list *list, const void *item)
{
    try_to_add(study, list, item);
    rocload_spend(study, 1);
}

void rocload_collect(rocload_study *study, rocload_list *list, const char *text)
{
    size_t size = strlen(text) + 1;
    void *copy = try_to_allocate(study, size);

    if (copy)
        try_to_add(study, list, memcpy(copy, text, size));
}

rocload_finding *rocload_report(rocload_study *study, const char *kind,
                                const rocload_module *culprit, const char *message, const char *fix)
{
    rocload_finding *finding;

    study->stopped |= study->findings.count == FINDING_LIMIT;
    finding = (rocload_finding *)rocload_allocate(study, sizeof *finding);
    finding->kind = kind;
    finding->is_error = !(culprit && culprit->lenient);
    finding->message = message;
    finding->fix = fix;
    if (culprit) {
        finding->name = culprit->name;
        finding->path = culprit->path;
        finding->importer = culprit->parent;
    }
    rocload_add(study, &study->findings, finding);
    return finding;
}

const rocload_finding *rocload_study_finding(const rocload_study *study, size_t index)
{
    return index < study->findings.count ? (const rocload_finding *)study->findings.items[index]
                                         : NULL;
}

int rocload_study_is_complete(const rocload_study *study)
{
    return !study->stopped;
}

int rocload_study_loads(const rocload_study *study)
{
    for (size_t i = 0; i < study->findings.count; i++)
        if (rocload_study_finding(study, i)->is_error)
            return 0;
    return !study->stopped;
}
