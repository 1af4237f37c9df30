/* Whether a root that has all its files would load, as far as can be told before any is loaded. */
#include "discovery.h"

/* Another importer's search path may have led to it. */
static int has_file_named(const rocload_attempt *attempt, const char *name)
{
    for (size_t i = 0; i < attempt->needs.count; i++) {
        const rocload_file *file = rocload_need_at(&attempt->needs, i)->file;

        if (file && rocload_same_name(ROCLOAD_HOST_FORMAT, rocload_loader_name(file), name))
            return 1;
    }
    return 0;
}

static rocload_status check_left_to_loader(rocload_discovery *discovery, const rocload_need *need)
{
    if (need->unmatched) {
        discovery->request->wording = rocload_new_text(
            discovery, "%s needs %s, which is not the SONAME of the file of that name",
            need->file->path, need->unmatched);
        return ROCLOAD_MISSING_DEPENDENCY;
    }
    for (size_t i = 0; i < need->left_to_loader.count; i++) {
        const char *name = rocload_text_at(&need->left_to_loader, i);

        rocload_charge(discovery, 5000 + discovery->attempt->needs.count);
        if (!has_file_named(discovery->attempt, name) && !rocload_host_may_find(name)) {
            discovery->request->wording = rocload_new_text(
                discovery, "%s needs %s, which is not installed", need->file->path, name);
            return ROCLOAD_MISSING_DEPENDENCY;
        }
    }
    return ROCLOAD_OK;
}

static rocload_status check_current(rocload_discovery *discovery)
{
    rocload_request *request = discovery->request;
    const rocload_need *need = rocload_current_need(discovery);
    const rocload_file *file = need->file;
    int may_reuse = rocload_may_reuse(request->current, request->options->reuse);
    rocload_status status = rocload_locate(request, 1);
    rocload_os_query query = {request->path, NULL, NULL, 0, NULL, request->loaded_path};
    rocload_os_copy copy;

    if (status != ROCLOAD_OK)
        return status;
    if (!may_reuse && rocload_is_second_version(discovery, need))
        return ROCLOAD_CONFLICT;
    query.name = file->name;
    query.soname = rocload_loader_name(file);
    query.identity = file->identity;
    copy = rocload_find_copy(rocload_state_of(request->table, request->current), &query,
                             &discovery->census);
    request->reason = file->reason;
    if (copy == ROCLOAD_OS_SAME_FILE ||
        (copy == ROCLOAD_OS_OTHER_FILE && rocload_may_reuse(request->current, 0)))
        return ROCLOAD_OK;
    if (file->status != ROCLOAD_OK)
        return file->status;
    if (copy == ROCLOAD_OS_OTHER_FILE && !may_reuse)
        return ROCLOAD_CONFLICT;
    return check_left_to_loader(discovery, need);
}

rocload_status rocload_check_attempt(rocload_discovery *discovery)
{
    rocload_request *request = discovery->request;

    rocload_recall_states(discovery);
    for (size_t step = 0; step < request->target->order_count; step++) {
        unsigned flags = *rocload_set_current(request, step);
        rocload_status status = (flags & ROCLOAD_FOUND) && (flags & ROCLOAD_MUST_LOAD)
                                    ? check_current(discovery)
                                    : ROCLOAD_OK;

        if (status != ROCLOAD_OK)
            return status;
    }
    return ROCLOAD_OK;
}
