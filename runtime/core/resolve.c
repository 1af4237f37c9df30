/* No load needs this, so the generated folder has it with the explainer or the GPU check. */
#include "request.h"

static void describe(rocload_request *request, rocload_status status)
{
    if (rocload_finder_of(request))
        rocload_finder_of(request)->describe(request, status);
    else
        rocload_describe(request, status);
}

int rocload_begin_resolving(rocload_request *request, const rocload_library *target)
{
    request->target = request->current = target;
    request->error->request = target->name;
    request->major = (const char *)rocload_os_get(&rocload_state_of(request->table, target)->major);
    describe(request, rocload_choose_root(request));
    return request->error->root[0] || request->error->status == ROCLOAD_OK;
}

void rocload_visit_steps(rocload_request *request, rocload_step_visitor *visit, void *context)
{
    for (size_t i = 0; i < request->target->order_count; i++) {
        rocload_step step;
        rocload_status status;

        step.flags = *rocload_set_current(request, i) & ~(unsigned)ROCLOAD_FAILED;
        if (!(step.flags & ROCLOAD_WANTED))
            continue;
        status = rocload_locate(request, (step.flags & ROCLOAD_FOUND) != 0);
        /* Such as a GPU family that is not chosen, which only a load would come to. */
        if (request->error->status == ROCLOAD_OK && (step.flags & ROCLOAD_FOUND) &&
            (step.flags & ROCLOAD_MUST_LOAD) && status != ROCLOAD_OK)
            describe(request, status);
        step.library = request->current;
        step.folder = request->package_status == ROCLOAD_OK ? request->choice.folder : NULL;
        step.path = status == ROCLOAD_OK ? request->path : NULL;
        visit(context, &step);
    }
}

rocload_status rocload_resolve(const rocload_table *table, const rocload_library *target,
                               const rocload_options *options, rocload_error *error,
                               rocload_step_visitor *visit, void *context)
{
    rocload_request request;
    unsigned char *flags = (unsigned char *)ROCLOAD_OS_STACK(table->count);

    rocload_begin_request(&request, table, options, error, flags);
    if (rocload_begin_resolving(&request, target))
        rocload_visit_steps(&request, visit, context);
    return error->status;
}
