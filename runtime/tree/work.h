/* One piece of work, with limits on its memory and its time. All its memory is given back at once.
 * It stops by a jump out of rocload_run(), so nothing that allocates has a failure to return. */
#ifndef ROCLOAD_WORK_H
#define ROCLOAD_WORK_H

#include "image.h"
#include "os.h"

#include <setjmp.h>
#include <stdarg.h>

typedef struct rocload_work {
    char *free; /* zeroed memory, which may at first be the caller's own */
    size_t left;
    size_t room;                /* how many more bytes it may map */
    struct rocload_chunk *maps; /* or NULL */
    rocload_cache cache;        /* its fuel is for all the work, at roughly 10 ns a unit */

    rocload_status status; /* why it has stopped, or OK */
    const char *problem;
    jmp_buf *stop;
} rocload_work;

enum { ROCLOAD_SEARCH_MEMORY = 16 * 1024 * 1024, ROCLOAD_USUAL_FUEL = 300 * 1000 * 1000 };

typedef struct rocload_list {
    void **items;
    size_t count, capacity;
} rocload_list;

/* It sees the items that are added meanwhile. The outer loop only declares the index. */
#define ROCLOAD_FOR_EACH(type, item, list)                                                         \
    for (size_t item##_at = 0, item##_once = 1; item##_once; item##_once = 0)                      \
        for (type item; item##_at < (list).count && ((item) = (type)(list).items[item##_at], 1);   \
             item##_at++)

ROCLOAD_INLINE const char *rocload_text_at(const rocload_list *list, size_t index)
{
    return (const char *)list->items[index];
}

ROCLOAD_PRIVATE void rocload_begin_work(rocload_work *work, size_t room, uint64_t fuel);
ROCLOAD_PRIVATE void rocload_end_work(rocload_work *work);
/* Returns whether the task has run to its end. Runs may nest: whoever has something to close runs
 * the rest, closes it, and then calls rocload_spend(). */
ROCLOAD_PRIVATE int rocload_run(rocload_work *work, void (*task)(void *), void *context);
ROCLOAD_PRIVATE void rocload_stop(rocload_work *work, rocload_status status, const char *problem);
/* Takes fuel. It stops if that or a read has used it up, or if an inner run has stopped. */
ROCLOAD_PRIVATE void rocload_spend(rocload_work *work, size_t fuel);

/* Zeroed memory. */
ROCLOAD_PRIVATE void *rocload_allocate(rocload_work *work, size_t size);
#define ROCLOAD_NEW(work, type, count) ((type *)rocload_allocate(work, sizeof(type) * (count)))
ROCLOAD_PRIVATE char *rocload_strdup(rocload_work *work, const char *text);
ROCLOAD_PRIVATE char *rocload_asprintf(rocload_work *work, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);
ROCLOAD_PRIVATE char *rocload_vasprintf(rocload_work *work, const char *format, va_list arguments)
    ROCLOAD_PRINTF(2, 0);
/* The items are always followed by a NULL, once there is one. */
ROCLOAD_PRIVATE void rocload_append(rocload_work *work, rocload_list *list, const void *item);
ROCLOAD_PRIVATE int rocload_has_text(const rocload_list *list, const char *text);
/* Appends a copy of `text`, and never jumps, so it is safe in the OS's callbacks. */
ROCLOAD_PRIVATE void rocload_collect(rocload_work *work, rocload_list *list, const char *text);

#endif
