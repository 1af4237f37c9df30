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

static rocload_status check_attempt_work(rocload_discovery *discovery, const void *unused)
{
    (void)unused;
    return rocload_check_attempt(discovery);
}

static rocload_status check_found(rocload_request *request)
{
    return rocload_resume(request, check_attempt_work, NULL);
}

const rocload_finder rocload_portable_finder = {
    choose_found_root, rocload_locate_need,         rocload_inspect_need, rocload_load_found,
    describe_found,    rocload_visit_installations, check_found,          rocload_read_version};
