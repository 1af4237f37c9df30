#include "request.h"

#include <string.h>

/* Paths pass between the caller's buffers and the OS layer's. */
typedef char rocload_path_limits_agree[ROCLOAD_PATH_MAX == ROCLOAD_OS_PATH ? 1 : -1];

enum call_kind { PRELOAD, OPEN, FIND, FIND_DATA, CHECK_VERSION };

/* The arguments of a public function, and its result. */
struct call {
    enum call_kind kind;
    const char *key;
    char *path;
    size_t size;
    uintptr_t handle;
};

static rocload_status look_up(rocload_request *request, const char *name)
{
    const rocload_library *libraries = request->libraries;
    size_t low = 0;
    size_t high = request->table->count;
    unsigned least = ~0U;

    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strcmp(name, libraries[middle].name);

        if (order == 0) {
            request->target = request->library = &libraries[middle];
            request->error->request = request->target->name;
            return ROCLOAD_OK;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    for (size_t left = request->table->count; left > 0; left--, libraries++) {
        unsigned distance = rocload_distance(name, libraries->name);

        if (distance < least) {
            least = distance;
            request->details[1] = libraries->name;
        }
    }
    return ROCLOAD_UNKNOWN_NAME;
}

static uintptr_t hash_text(uintptr_t hash, const char *text)
{
    while (text && *text)
        hash = (hash ^ (unsigned char)*text++) * (uintptr_t)0x100000001b3;
    return hash;
}

/* Stands for what a call names. It is 1 if that is neither a root nor a family. */
static uintptr_t hash_options(const rocload_options *options)
{
    return hash_text(hash_text(0, options->root) * (options->reuse ? 5 : 3), options->family) | 1;
}

static rocload_status preload(rocload_request *request, struct call *call)
{
    const rocload_options *options = request->options;
    rocload_state *state = &request->table->states[request->target - request->libraries];
    uintptr_t *done = &state->done[options->global != 0];
    uintptr_t before = rocload_os_get(done);
    uintptr_t hash = hash_options(options);
    /* A relative root can mean another folder each time. */
    int repeated =
        hash == 1 ? before != 0
                  : hash == before && (!options->root || rocload_path_is_absolute(options->root));

    if (!repeated) {
        rocload_status status =
            request->target->order_count ? rocload_load_pinned(request) : ROCLOAD_SKIPPED;

        if (status != ROCLOAD_OK)
            return status == ROCLOAD_SKIPPED && call->kind == PRELOAD ? ROCLOAD_OK : status;
        rocload_os_set(done, hash);
    }
    call->handle = rocload_os_get(&state->handle);
    return ROCLOAD_OK;
}

static rocload_status find_data(rocload_request *request, const char *key)
{
    request->details[0] = key;
    for (const rocload_data *data = request->target->data; data && data->key; data++) {
        if (strcmp(data->key, key) != 0)
            continue;
        if (!rocload_path_join(request->path, request->choice.folder, data->path))
            return ROCLOAD_PATH_TOO_LONG;
        return rocload_os_probe(request->path) == ROCLOAD_OS_ABSENT ? ROCLOAD_MISSING_DATA
                                                                    : ROCLOAD_OK;
    }
    return ROCLOAD_UNKNOWN_NAME;
}

/* Looks under the root that a preload would use, even if a dependency is missing there. */
static rocload_status find(rocload_request *request, const struct call *call)
{
    rocload_status status = request->target->file ? rocload_choose_root(request) : ROCLOAD_SKIPPED;

    if (!request->error->root[0] || status == ROCLOAD_PATH_TOO_LONG)
        return status;
    if (status == ROCLOAD_OK && request->found == 0)
        return ROCLOAD_SKIPPED;
    request->library = request->target;
    status = rocload_locate(request);
    if (status == ROCLOAD_OK && call->kind == FIND_DATA)
        status = find_data(request, call->key);
    if (status != ROCLOAD_OK)
        return status;
    if (strlen(request->path) >= call->size)
        return ROCLOAD_BUFFER_TOO_SMALL;
    rocload_path_join(call->path, request->path, "");
    return ROCLOAD_OK;
}

static rocload_status perform(rocload_request *request, const char *name, struct call *call)
{
    rocload_status status;

    request->details[0] = "an argument is NULL";
    if (call->size > 0 && call->path)
        call->path[0] = '\0';
    if (!name || (call->size > 0 && !call->path))
        return ROCLOAD_BAD_ARGUMENT;
    request->details[0] = name;
    if (call->kind == CHECK_VERSION)
        return rocload_match(name, request->table->version, 0) ? ROCLOAD_OK
                                                               : ROCLOAD_VERSION_MISMATCH;
    status = look_up(request, name);
    if (status != ROCLOAD_OK)
        return status;
    request->details[0] = "a list has no file of its own";
    if (call->kind != PRELOAD && (request->target->flags & ROCLOAD_IS_LIST))
        return ROCLOAD_BAD_ARGUMENT;
    return call->kind <= OPEN ? preload(request, call) : find(request, call);
}

static rocload_status serve(const char *name, const rocload_options *options, rocload_error *error,
                            struct call *call)
{
    static const rocload_options defaults = {NULL, NULL, 0, 0, NULL, NULL};
    rocload_request request;
    rocload_error spare;

    memset(&request, 0, offsetof(rocload_request, path)); /* the buffers are too large to clear */
    request.reused[0] = '\0';
    request.failure.code = 0;
    request.failure.cause = ROCLOAD_OS_UNEXPLAINED;
    request.table = rocload_get_table();
    request.libraries = request.table->libraries;
    request.marks = ROCLOAD_OS_STACK_BYTES(request.table->count + 1);
    request.options = options ? options : &defaults;
    request.error = error = error ? error : &spare;
    error->request = NULL;
    error->reuse = request.options->reuse;
    error->root[0] = error->family[0] = '\0';
    return rocload_describe(&request, perform(&request, name, call));
}

rocload_status rocload_preload(const char *name, const rocload_options *options,
                               rocload_error *error)
{
    struct call call = {PRELOAD, NULL, NULL, 0, 0};

    return serve(name, options, error, &call);
}

void *rocload_open(const char *name, const rocload_options *options, rocload_error *error)
{
    struct call call = {OPEN, NULL, NULL, 0, 0};

    serve(name, options, error, &call);
    return (void *)call.handle;
}

rocload_status rocload_find(const char *name, const rocload_options *options, char *path,
                            size_t size, rocload_error *error)
{
    struct call call = {FIND, NULL, path, size, 0};

    return serve(name, options, error, &call);
}

rocload_status rocload_find_data(const char *name, const char *key, const rocload_options *options,
                                 char *path, size_t size, rocload_error *error)
{
    struct call call = {FIND_DATA, key, path, size, 0};

    return serve(key ? name : NULL, options, error, &call);
}

rocload_status rocload_check_version(const char *pattern, rocload_error *error)
{
    struct call call = {CHECK_VERSION, NULL, NULL, 0, 0};

    return serve(pattern, NULL, error, &call);
}
