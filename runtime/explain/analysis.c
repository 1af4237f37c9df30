#include "internal.h"

#include <stdlib.h>

enum {
    CACHE_BLOCKS = 1024,
    MEMORY_LIMIT = 56 * 1024 * 1024 /* with the cache, under the 64 MiB that the header states */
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
    analysis->pool.room = MEMORY_LIMIT;
    analysis->cache.blocks = blocks;
    analysis->cache.count = CACHE_BLOCKS;
    analysis->cache.fuel = fuel;
    return analysis;
}

void rocload_analysis_free(rocload_analysis *analysis)
{
    rocload_close_files(analysis);
    rocload_pool_free(&analysis->pool);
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
    if (analysis->stopped || analysis->pool.is_exhausted ||
        analysis->cache.fuel <= (uint64_t)fuel + ROCLOAD_BLOCK_SIZE) {
        analysis->stopped = 1;
        longjmp(*analysis->stop, 1);
    }
    analysis->cache.fuel -= fuel;
}

void *rocload_allocate(rocload_analysis *analysis, size_t size)
{
    void *memory = rocload_pool_allocate(&analysis->pool, size);

    rocload_spend(analysis, 1);
    return memory;
}

char *rocload_asprintf(rocload_analysis *analysis, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    text = rocload_pool_format(&analysis->pool, format, arguments);
    va_end(arguments);
    rocload_spend(analysis, 1);
    return text;
}

void rocload_append(rocload_analysis *analysis, rocload_list *list, const void *item)
{
    rocload_pool_append(&analysis->pool, list, item);
    rocload_spend(analysis, 1);
}

void rocload_collect(rocload_analysis *analysis, rocload_list *list, const char *text)
{
    rocload_pool_collect(&analysis->pool, list, text);
    analysis->stopped |= analysis->pool.is_exhausted;
}

int rocload_analysis_is_complete(const rocload_analysis *analysis)
{
    return !analysis->stopped;
}
