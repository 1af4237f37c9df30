#include "message.h"
#include "request.h"

#include <string.h>

/* Paths pass between the caller's buffers and the OS layer's. */
typedef char rocload_path_limits_agree[ROCLOAD_PATH_MAX == ROCLOAD_OS_PATH ? 1 : -1];

enum call_kind { PRELOAD, OPEN, FIND, FIND_DATA, CHECK_VERSION };

/* The arguments of a public function, and where its result goes. */
struct call {
    enum call_kind kind;
    const char *key, *major;
    char *path;
    size_t size;
    void **handle;
};

static const char *find_nearest_name(const rocload_table *table, const char *name)
{
    const char *nearest = NULL;
    unsigned least = 0;

    for (size_t i = 0; i < table->count; i++) {
        unsigned distance = rocload_distance(name, table->libraries[i].name);

        if (!nearest || distance < least) {
            least = distance;
            nearest = table->libraries[i].name;
        }
    }
    return nearest;
}

static rocload_status look_up(rocload_request *request, const char *name)
{
    request->target = request->current = rocload_find_library(request->table, name);
    if (!request->target) {
        request->not_found = name;
        request->nearest_name = find_nearest_name(request->table, name);
        return ROCLOAD_UNKNOWN_NAME;
    }
    request->error->request = request->target->name;
    return ROCLOAD_OK;
}

/* A preload that has done all its work leaves a word: these bits, and a hash of its root and
 * family. */
enum { IS_DONE = 1, NEEDED_REUSE = 2, HASH_SHIFT = 2 };

static uintptr_t hash_options(const rocload_options *options)
{
    return rocload_hash(rocload_hash(0, options->root) * 3, options->family) << HASH_SHIFT;
}

/* Whether the preload that left the word `earlier` has done this one's work. */
static int is_repeated(const rocload_options *options, uintptr_t earlier)
{
    uintptr_t hash = hash_options(options);

    if (!earlier || ((earlier & NEEDED_REUSE) && !options->reuse))
        return 0;
    /* A relative root can mean another folder each time. */
    return hash == 0 || (hash >> HASH_SHIFT == earlier >> HASH_SHIFT &&
                         (!options->root || rocload_path_is_absolute(options->root)));
}

static rocload_status preload(rocload_request *request, const struct call *call)
{
    const rocload_options *options = request->options;
    rocload_state *state = rocload_state_of(request->table, request->target);
    uintptr_t *done = &state->done[options->global != 0];

    request->major = call->major;
    if (request->target->file && !rocload_finder_of(request) &&
        rocload_has_other_major(request->target->file, call->major))
        return ROCLOAD_VERSION_MISMATCH;
    /* An earlier preload from a portable table may have taken any version. */
    if ((call->major && rocload_finder_of(request)) ||
        !is_repeated(options, rocload_os_get(done))) {
        rocload_status status;

        rocload_os_set(&state->major, (uintptr_t)call->major);
        rocload_os_hold_forks();
        status = request->target->order_count ? rocload_load_pinned(request) : ROCLOAD_SKIPPED;
        rocload_os_release_forks();
        if (status != ROCLOAD_OK)
            return status == ROCLOAD_SKIPPED && call->kind == PRELOAD ? ROCLOAD_OK : status;
        if (!request->may_do_more)
            rocload_os_set(done, hash_options(options) | IS_DONE |
                                     (request->needed_reuse ? NEEDED_REUSE : 0));
    }
    if (call->kind == OPEN)
        *call->handle = (void *)rocload_os_get(&state->handle);
    return ROCLOAD_OK;
}

static rocload_status find_data(rocload_request *request, const char *key)
{
    for (const rocload_data *data = request->target->data; data && data->key; data++) {
        if (strcmp(data->key, key) != 0)
            continue;
        if (!rocload_path_join(request->path, request->choice.folder, data->path))
            return ROCLOAD_PATH_TOO_LONG;
        return rocload_probe(request, ROCLOAD_MISSING_DATA);
    }
    request->not_found = key;
    return ROCLOAD_UNKNOWN_NAME;
}

/* Looks under the root that a preload would use, even if a dependency is missing there. */
static rocload_status find(rocload_request *request, const struct call *call)
{
    rocload_status status;

    if (!request->target->file)
        return ROCLOAD_SKIPPED;
    rocload_os_hold_forks();
    status = rocload_choose_root(request);
    rocload_os_release_forks();
    if ((status != ROCLOAD_OK && !request->error->root[0]) || status == ROCLOAD_PATH_TOO_LONG)
        return status;
    if (status == ROCLOAD_OK && request->found == 0)
        return ROCLOAD_SKIPPED;
    request->current = request->target;
    status = rocload_locate(request, 0);
    if (status == ROCLOAD_OK && call->kind == FIND_DATA)
        status = find_data(request, call->key);
    if (status != ROCLOAD_OK)
        return status;
    if (strlen(request->path) >= call->size)
        return ROCLOAD_BUFFER_TOO_SMALL;
    rocload_path_copy(call->path, request->path);
    return ROCLOAD_OK;
}

static rocload_status refuse_argument(rocload_request *request, const char *reason)
{
    request->reason = reason;
    return ROCLOAD_BAD_ARGUMENT;
}

static rocload_status check_version(rocload_request *request, const char *pattern)
{
    request->not_found = pattern;
    return rocload_match(pattern, request->table->version, 0) ? ROCLOAD_OK
                                                              : ROCLOAD_VERSION_MISMATCH;
}

static rocload_status perform(rocload_request *request, const char *name, const struct call *call)
{
    rocload_status status;

    if (call->size > 0 && call->path)
        call->path[0] = '\0';
    if (!name || (call->size > 0 && !call->path))
        return refuse_argument(request, "an argument is NULL");
    if (call->kind == CHECK_VERSION)
        return check_version(request, name);
    status = look_up(request, name);
    if (status != ROCLOAD_OK)
        return status;
    if (call->kind != PRELOAD && (request->target->flags & ROCLOAD_IS_LIST))
        return refuse_argument(request, "a list has no file of its own");
    return call->kind == PRELOAD || call->kind == OPEN ? preload(request, call)
                                                       : find(request, call);
}

static rocload_status serve(const char *name, const rocload_options *options, rocload_error *error,
                            const struct call *call)
{
    const rocload_table *table = rocload_get_table();
    unsigned char *flags = (unsigned char *)ROCLOAD_OS_STACK(table->count + 1);
    rocload_request request;
    rocload_error spare;
    rocload_status status;

    rocload_begin_request(&request, table, options, error ? error : &spare, flags);
    status = perform(&request, name, call);
    return rocload_finder_of(&request) ? rocload_finder_of(&request)->describe(&request, status)
                                       : rocload_describe(&request, status);
}

rocload_status rocload_preload(const char *name, const rocload_options *options,
                               rocload_error *error)
{
    static const struct call call = {PRELOAD, NULL, NULL, NULL, 0, NULL};

    return serve(name, options, error, &call);
}

void *rocload_open_major(const char *name, const char *major, const rocload_options *options,
                         rocload_error *error)
{
    void *handle = NULL;
    const struct call call = {OPEN, NULL, major, NULL, 0, &handle};

    serve(name, options, error, &call);
    return handle;
}

void *rocload_open(const char *name, const rocload_options *options, rocload_error *error)
{
    return rocload_open_major(name, NULL, options, error);
}

rocload_status rocload_find(const char *name, const rocload_options *options, char *path,
                            size_t size, rocload_error *error)
{
    const struct call call = {FIND, NULL, NULL, path, size, NULL};

    return serve(name, options, error, &call);
}

rocload_status rocload_find_data(const char *name, const char *key, const rocload_options *options,
                                 char *path, size_t size, rocload_error *error)
{
    const struct call call = {FIND_DATA, key, NULL, path, size, NULL};

    return serve(key ? name : NULL, options, error, &call);
}

rocload_status rocload_check_version(const char *pattern, rocload_error *error)
{
    static const struct call call = {CHECK_VERSION, NULL, NULL, NULL, 0, NULL};

    return serve(pattern, NULL, error, &call);
}
