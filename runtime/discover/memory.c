/* A discovery's life, and its limits. */
#include "discovery.h"

enum { DISCOVERY_FUEL = 300 * 1000 * 1000 }; /* at roughly 10 ns a unit */

static void use_portable_table(rocload_request *request)
{
    rocload_discovery *discovery = request->discovery;

    discovery->attempt = NULL;
    request->table = &discovery->portable->table;
    request->target = request->current = discovery->target;
    request->flags = discovery->flags;
    request->wording = request->roots_tried = NULL;
    request->passed_over = NULL;
}

void rocload_end_discovery(rocload_request *request)
{
    rocload_pool pool;

    if (!request->discovery)
        return;
    use_portable_table(request);
    pool = request->discovery->own_pool; /* which holds the discovery itself */
    request->discovery = NULL;
    rocload_pool_free(&pool);
}

static rocload_status give_up(rocload_request *request)
{
    if (request->discovery)
        use_portable_table(request);
    request->error->root[0] = '\0';
    request->wording = "the search for it has run out of memory, or has reached its limits";
    return ROCLOAD_LOAD_FAILED;
}

rocload_status rocload_resume(rocload_request *request, rocload_work *work, const void *argument)
{
    jmp_buf stop;

    request->discovery->stop = &stop;
#ifdef _MSC_VER
#pragma warning(suppress : 4611) /* compiled as C++, there is still no destructor to skip */
#endif
    if (setjmp(stop) != 0)
        return give_up(request);
    return work(request->discovery, argument);
}

rocload_status rocload_discover(rocload_request *request, rocload_work *work, const void *argument)
{
    rocload_pool own_pool = {ROCLOAD_SEARCH_MEMORY, 0, NULL};
    rocload_discovery *discovery;

    rocload_end_discovery(request);
    discovery = (rocload_discovery *)rocload_pool_allocate(
        request->pool ? request->pool : &own_pool, sizeof *discovery);
    if (!discovery)
        return give_up(request);
    discovery->request = request;
    discovery->portable = (const rocload_portable_table *)request->table;
    discovery->target = request->target;
    discovery->flags = request->flags;
    discovery->own_pool = own_pool;
    discovery->pool = request->pool ? request->pool : &discovery->own_pool;
    discovery->cache.blocks = discovery->blocks;
    discovery->cache.count = ROCLOAD_COUNT(discovery->blocks);
    discovery->cache.fuel = DISCOVERY_FUEL;
    request->discovery = discovery;
    return rocload_resume(request, work, argument);
}

void rocload_charge(rocload_discovery *discovery, size_t fuel)
{
    /* Reads start to fail below this, and that must not be taken for damage. */
    if (discovery->pool->is_exhausted ||
        discovery->cache.fuel <= (uint64_t)fuel + ROCLOAD_BLOCK_SIZE)
        longjmp(*discovery->stop, 1);
    discovery->cache.fuel -= fuel;
}

void *rocload_new_memory(rocload_discovery *discovery, size_t size)
{
    void *memory = rocload_pool_allocate(discovery->pool, size);

    rocload_charge(discovery, 1);
    return memory;
}

char *rocload_copy_text(rocload_discovery *discovery, const char *text)
{
    char *copy = rocload_pool_copy(discovery->pool, text);

    rocload_charge(discovery, 1);
    return copy;
}

char *rocload_new_text(rocload_discovery *discovery, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    text = rocload_pool_format(discovery->pool, format, arguments);
    va_end(arguments);
    rocload_charge(discovery, 1);
    return text;
}

void rocload_push(rocload_discovery *discovery, rocload_list *list, const void *item)
{
    rocload_pool_append(discovery->pool, list, item);
    rocload_charge(discovery, 1);
}

char *rocload_slurp(rocload_discovery *discovery, const char *path, size_t limit, size_t *size)
{
    rocload_os_file file;
    char *text;

    *size = 0;
    if (rocload_os_open(path, &file))
        return ROCLOAD_NEW(discovery, char, 1);
    limit = file.size < limit ? (size_t)file.size : limit;
    text = (char *)rocload_pool_allocate(discovery->pool, limit + 1); /* no jump while it is open */
    if (text)
        *size = rocload_os_read(&file, 0, text, limit);
    rocload_os_close(&file);
    rocload_charge(discovery, 1);
    return text;
}
