#include "work.h"

#include <stdio.h>
#include <string.h>

struct rocload_chunk {
    struct rocload_chunk *next;
    size_t size;
};

void rocload_begin_work(rocload_work *work, size_t room, uint64_t fuel)
{
    memset(work, 0, sizeof *work);
    work->room = room;
    work->cache.fuel = fuel;
}

void rocload_end_work(rocload_work *work)
{
    while (work->maps) {
        struct rocload_chunk *chunk = work->maps;

        work->maps = chunk->next;
        rocload_os_unmap(chunk, chunk->size);
    }
}

int rocload_run(rocload_work *work, void (*task)(void *), void *context)
{
    jmp_buf *outer = work->stop;
    jmp_buf stop;

    work->stop = &stop;
#ifdef _MSC_VER
#pragma warning(suppress : 4611) /* compiled as C++, there is still no destructor to skip */
#endif
    if (setjmp(stop) == 0)
        task(context);
    work->stop = outer;
    return work->status == ROCLOAD_OK;
}

void rocload_stop(rocload_work *work, rocload_status status, const char *problem)
{
    if (work->status == ROCLOAD_OK) {
        work->status = status;
        work->problem = problem;
    }
    longjmp(*work->stop, 1);
}

static void stop_at_limit(rocload_work *work)
{
    rocload_stop(work, ROCLOAD_LOAD_FAILED,
                 "the search for it has run out of memory, or has reached its limits");
}

void rocload_spend(rocload_work *work, size_t fuel)
{
    /* Reads start to fail below this, and that must not be taken for damage. */
    if (work->status != ROCLOAD_OK || work->cache.fuel <= (uint64_t)fuel + ROCLOAD_BLOCK_SIZE)
        stop_at_limit(work);
    work->cache.fuel -= fuel;
}

static void map_chunk(rocload_work *work, size_t least)
{
    enum { SPARE = 256 * 1024 }; /* pages that are never touched cost nothing */
    size_t size = least + SPARE;
    struct rocload_chunk *chunk = least < work->room && size <= work->room
                                      ? (struct rocload_chunk *)rocload_os_map(size)
                                      : NULL;

    if (!chunk) {
        stop_at_limit(work);
        return;
    }
    chunk->next = work->maps;
    chunk->size = size;
    work->maps = chunk;
    work->room -= size;
    work->free = (char *)(chunk + 1);
    work->left = size - sizeof *chunk;
}

void *rocload_allocate(rocload_work *work, size_t size)
{
    rocload_spend(work, 1);
    size = (size + 7) / 8 * 8;
    if (size >= work->left)
        map_chunk(work, size);
    work->free += size;
    work->left -= size;
    return work->free - size;
}

char *rocload_strdup(rocload_work *work, const char *text)
{
    size_t size = strlen(text) + 1;

    return (char *)memcpy(rocload_allocate(work, size), text, size);
}

char *rocload_vasprintf(rocload_work *work, const char *format, va_list arguments)
{
    va_list copy;
    size_t size;
    char *text;

    va_copy(copy, arguments);
    size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    text = ROCLOAD_NEW(work, char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *rocload_asprintf(rocload_work *work, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    text = rocload_vasprintf(work, format, arguments);
    va_end(arguments);
    return text;
}

void rocload_append(rocload_work *work, rocload_list *list, const void *item)
{
    if (list->count + 1 >= list->capacity) {
        void **items = ROCLOAD_NEW(work, void *, 2 * list->count + 4);

        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = 2 * list->count + 4;
    }
    list->items[list->count++] = (void *)(uintptr_t)item;
    list->items[list->count] = NULL;
}

int rocload_has_text(const rocload_list *list, const char *text)
{
    ROCLOAD_FOR_EACH (const char *, each, *list)
        if (strcmp(each, text) == 0)
            return 1;
    return 0;
}

struct collection {
    rocload_work *work;
    rocload_list *list;
    const char *text;
};

static void append_copy(void *context)
{
    struct collection *to = (struct collection *)context;

    rocload_append(to->work, to->list, rocload_strdup(to->work, to->text));
}

void rocload_collect(rocload_work *work, rocload_list *list, const char *text)
{
    struct collection collection = {work, list, text};

    rocload_run(work, append_copy, &collection);
}
