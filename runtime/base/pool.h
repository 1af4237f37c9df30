/* Memory for the optional parts, with a limit, and given back all at once. The core has none. */
#ifndef ROCLOAD_POOL_H
#define ROCLOAD_POOL_H

#include "text.h"

#include <stdarg.h>

/* Zero it, then set `room`. */
typedef struct rocload_pool {
    size_t room;      /* how many more bytes it may take from the heap */
    int is_exhausted; /* it has refused something */
    struct rocload_chunk *chunks;
} rocload_pool;

typedef struct rocload_list {
    void **items;
    size_t count, capacity;
} rocload_list;

ROCLOAD_INLINE const char *rocload_text_at(const rocload_list *list, size_t index)
{
    return (const char *)list->items[index];
}

/* Each of these gives NULL, or adds nothing, if there is no room. None of them jumps, so they are
 * safe in the OS's callbacks. */

/* Zeroed memory. */
ROCLOAD_PRIVATE void *rocload_pool_allocate(rocload_pool *pool, size_t size);
ROCLOAD_PRIVATE char *rocload_pool_copy(rocload_pool *pool, const char *text);
ROCLOAD_PRIVATE char *rocload_pool_format(rocload_pool *pool, const char *format, va_list arguments)
    ROCLOAD_PRINTF(2, 0);
ROCLOAD_PRIVATE void rocload_pool_append(rocload_pool *pool, rocload_list *list, const void *item);
/* Appends a copy of `text`. */
ROCLOAD_PRIVATE void rocload_pool_collect(rocload_pool *pool, rocload_list *list, const char *text);

ROCLOAD_PRIVATE void rocload_pool_free(rocload_pool *pool);

#endif
