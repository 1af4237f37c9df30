#include "internal.h"

#include <stdlib.h>

rocload_analysis *rocload_analysis_new(uint64_t fuel)
{
    enum { CACHE_BLOCKS = 1024, MEMORY = 56 * 1024 * 1024 }; /* under the header's 64 MiB */
    struct whole {
        rocload_analysis analysis;
        rocload_work work;
        rocload_block blocks[CACHE_BLOCKS];
    } *whole = (struct whole *)calloc(1, sizeof *whole);

    if (!whole)
        return NULL;
    rocload_begin_work(&whole->work, MEMORY, fuel);
    whole->work.cache.blocks = whole->blocks;
    whole->work.cache.count = CACHE_BLOCKS;
    whole->analysis.work = &whole->work;
    return &whole->analysis;
}

void rocload_analysis_free(rocload_analysis *analysis)
{
    rocload_close_files(analysis);
    rocload_end_work(analysis->work);
    free(analysis);
}

void rocload_run_analysis(rocload_analysis *analysis, void (*task)(void *), void *context)
{
    rocload_os_hold_forks();
    rocload_run(analysis->work, task, context);
    rocload_os_release_forks();
    rocload_order_findings(analysis);
}

void rocload_use_host(rocload_analysis *analysis)
{
    analysis->native = 1;
    analysis->format = ROCLOAD_OS_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF;
    analysis->machine = rocload_os_machine();
    analysis->word = sizeof(void *);
}

int rocload_analysis_is_complete(const rocload_analysis *analysis)
{
    return analysis->work->status == ROCLOAD_OK;
}
