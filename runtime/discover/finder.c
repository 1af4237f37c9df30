/* Discovery as the core sees it. */
#include "discovery.h"

static rocload_status choose_found_root(rocload_request *request, const char *root)
{
    return rocload_discover(request, rocload_choose_attempt, root);
}

static rocload_status describe_found(rocload_request *request, rocload_status status)
{
    if (request->discovery && status != ROCLOAD_OK)
        status = rocload_resume(request, rocload_word_failure, &status);
    rocload_describe(request, status);
    if (!request->pool)
        rocload_end_discovery(request);
    return status;
}

const rocload_finder rocload_portable_finder = {choose_found_root, rocload_locate_need,
                                                rocload_inspect_need, rocload_load_found,
                                                describe_found};
