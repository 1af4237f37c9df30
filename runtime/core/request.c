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
    request->table = table;
    request->options = options ? options : &defaults;
    request->error = error;
    request->flags = flags;
    error->request = NULL;
    error->reuse = request->options->reuse;
    error->trust = ROCLOAD_TRUST_ALL;
    error->root[0] = error->family[0] = '\0';
}
