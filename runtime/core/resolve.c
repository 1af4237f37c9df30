#include "request.h"

#include <stdlib.h>
#include <string.h>

static int compare_with_library(const void *name, const void *library)
{
    return strcmp((const char *)name, ((const rocload_library *)library)->name);
}

const rocload_library *rocload_find_library(const rocload_table *table, const char *name)
{
    if (!name || table->count == 0)
        return NULL;
    return (const rocload_library *)bsearch(name, table->libraries, table->count,
                                            sizeof *table->libraries, compare_with_library);
}

void rocload_begin_request(rocload_request *request, const rocload_table *table,
                           const rocload_options *options, rocload_error *error,
                           unsigned char *flags)
{
    static const rocload_options defaults = {NULL, NULL, 0, 0, NULL, NULL};

    memset(request, 0, offsetof(rocload_request, path));
    request->reused_paths[0] = '\0';
    request->failure.code = 0;
    request->failure.cause = ROCLOAD_OS_UNEXPLAINED;
    request->table = table;
    request->options = options ? options : &defaults;
    request->error = error;
    request->flags = flags;
    error->request = NULL;
    error->reuse = request->options->reuse;
    error->root[0] = error->family[0] = '\0';
}

rocload_status rocload_resolve(const rocload_table *table, const rocload_library *target,
                               const rocload_options *options, rocload_error *error,
                               rocload_step_visitor *visit, void *context)
{
    rocload_request request;
    unsigned char *flags = ROCLOAD_OS_STACK_BYTES(table->count);

    rocload_begin_request(&request, table, options, error, flags);
    request.target = request.current = target;
    error->request = target->name;
    rocload_describe(&request, rocload_choose_root(&request));
    for (size_t i = 0; error->root[0] && i < target->order_count; i++) {
        rocload_step step;
        rocload_status status;

        step.flags = *rocload_set_current(&request, i);
        if (!(step.flags & ROCLOAD_WANTED))
            continue;
        status = rocload_locate(&request);
        /* Such as a GPU family that is not chosen, which only a load would come to. */
        if (error->status == ROCLOAD_OK && (step.flags & ROCLOAD_FOUND) &&
            (step.flags & ROCLOAD_MUST_LOAD) && status != ROCLOAD_OK)
            rocload_describe(&request, status);
        step.library = request.current;
        step.folder = request.package_status == ROCLOAD_OK ? request.choice.folder : NULL;
        step.path = status == ROCLOAD_OK ? request.path : NULL;
        visit(context, &step);
    }
    return error->status;
}
