#include "request.h"

#include <string.h>

/* Paths pass between the caller's buffers and the OS layer's. */
typedef char rocload_path_limits_agree[ROCLOAD_PATH_MAX == ROCLOAD_OS_PATH ? 1 : -1];

static rocload_status clear_error(rocload_error *error)
{
    error->message[0] = '\0';
    error->library = NULL;
    error->os_code = 0;
    return error->status = ROCLOAD_OK;
}

static void begin_request(rocload_request *request, const rocload_options *options,
                          rocload_error *error)
{
    static const rocload_options defaults = {NULL, NULL, 0, 0, NULL, NULL};

    request->table = rocload_get_table();
    request->target = NULL;
    request->options = options ? options : &defaults;
    request->error = error;
    request->quiet = 0;
    clear_error(error);
    error->request = NULL;
    error->reuse = request->options->reuse;
    error->root[0] = error->family[0] = '\0';
}

static const char *table_version(const rocload_table *table)
{
    return table->version[0] ? table->version : "unknown";
}

static rocload_status report_unknown(rocload_request *request, const char *name)
{
    const rocload_table *table = request->table;
    const char *nearest = NULL;
    unsigned least = 0;

    for (size_t i = 0; i < table->count; i++) {
        unsigned distance = rocload_distance(name, table->libraries[i].name);

        if (!nearest || distance < least) {
            nearest = table->libraries[i].name;
            least = distance;
        }
    }
    rocload_fail(request, ROCLOAD_UNKNOWN_NAME, NULL,
                 "\"%.255s\" is not in this table (version %s)", name, table_version(table));
    if (nearest)
        rocload_say(request, "; the nearest name is \"%s\"", nearest);
    return ROCLOAD_UNKNOWN_NAME;
}

/* Sets the request's target. With `single`, it must be one library that this platform has. */
static rocload_status look_up(rocload_request *request, const char *name, int single)
{
    size_t low = 0;
    size_t high = request->table->count;

    if (!name)
        return rocload_fail(request, ROCLOAD_BAD_ARGUMENT, NULL, "an argument is NULL");
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const rocload_library *library = &request->table->libraries[middle];
        int order = strcmp(name, library->name);

        if (order < 0) {
            high = middle;
        } else if (order > 0) {
            low = middle + 1;
        } else {
            request->target = library;
            request->error->request = library->name;
            if (!single || library->file)
                return ROCLOAD_OK;
            if (library->flags & ROCLOAD_IS_LIST)
                return rocload_fail(request, ROCLOAD_BAD_ARGUMENT, library, "a list has no file");
            return rocload_fail(request, ROCLOAD_SKIPPED, library, "it is not on this platform");
        }
    }
    return report_unknown(request, name);
}

/* Stands for the root and family that a call names: 1 if it names neither, and 0 for a relative
 * root, whose meaning can change between calls. */
static uintptr_t hash_options(const rocload_options *options)
{
    const char *texts[2] = {options->root, options->family};
    uintptr_t hash = 0;

    if (options->root && options->root[0] && !rocload_path_is_absolute(options->root))
        return 0;
    for (int i = 0; i < 2; i++)
        for (const char *c = texts[i]; c && *c; c++)
            hash = (hash ^ ((unsigned char)*c + 256U * (unsigned)i)) * (uintptr_t)0x100000001b3;
    return hash * 2 + 1;
}

/* Returns SKIPPED if none of the files is there and none has to be. */
static rocload_status load_pinned(rocload_request *request)
{
    const char *named = request->options->root;
    rocload_status status;
    int pinned;
    int any = 0;

    do { /* again if another thread has pinned a different root meanwhile */
        status = rocload_choose_root(request);
        if (status != ROCLOAD_OK)
            return status;
        pinned = rocload_pin_root(request);
    } while (!pinned && !(named && named[0]));

    status = rocload_load(request);
    for (size_t step = 0; step < request->target->order_count; step++)
        any |= *rocload_marks(request, rocload_step(request, step)) & ROCLOAD_FOUND;
    if (status == ROCLOAD_OK && !any)
        status = ROCLOAD_SKIPPED;
    if (status != ROCLOAD_OK && pinned)
        rocload_unpin_root();
    return status;
}

static rocload_state *target_state(const rocload_request *request)
{
    return &request->table->states[request->target - request->table->libraries];
}

static rocload_status preload_target(rocload_request *request)
{
    rocload_state *state = target_state(request);
    uintptr_t *done = &state->done[request->options->global != 0];
    uintptr_t before = rocload_os_get(done);
    uintptr_t hash = hash_options(request->options);
    rocload_status status;

    if (request->target->order_count == 0 || (before && (before == hash || hash == 1)))
        return ROCLOAD_OK;
    request->marks = ROCLOAD_OS_STACK_BYTES(request->table->count);
    status = load_pinned(request);
    if (status == ROCLOAD_OK) {
        rocload_os_set(&state->done[0], hash ? hash : 1);
        rocload_os_set(done, hash ? hash : 1);
        clear_error(request->error);
    }
    request->marks = NULL;
    return status;
}

rocload_status rocload_preload(const char *name, const rocload_options *options,
                               rocload_error *error)
{
    rocload_error spare;
    rocload_request request;
    rocload_status status;

    begin_request(&request, options, error ? error : &spare);
    status = look_up(&request, name, 0);
    if (status == ROCLOAD_OK)
        status = preload_target(&request);
    return status == ROCLOAD_SKIPPED ? clear_error(request.error) : status;
}

static rocload_status report_absent(rocload_request *request)
{
    return rocload_fail(request, ROCLOAD_SKIPPED, request->target,
                        "it is optional and not installed");
}

void *rocload_open(const char *name, const rocload_options *options, rocload_error *error)
{
    rocload_error spare;
    rocload_request request;
    rocload_status status;

    begin_request(&request, options, error ? error : &spare);
    if (look_up(&request, name, 1) != ROCLOAD_OK)
        return NULL;
    status = preload_target(&request);
    if (status == ROCLOAD_SKIPPED)
        report_absent(&request);
    return status == ROCLOAD_OK ? (void *)rocload_os_get(&target_state(&request)->handle) : NULL;
}

/* Locates the target under the root that a preload would use, even if a dependency is missing. */
static rocload_status find_target(rocload_request *request)
{
    rocload_status status = rocload_choose_root(request);

    if (!request->error->root[0] || status == ROCLOAD_PATH_TOO_LONG)
        return status;
    if (!(*rocload_marks(request, request->target) & (ROCLOAD_FOUND | ROCLOAD_REQUIRED)))
        return report_absent(request);
    return rocload_locate(request, request->target);
}

static rocload_status find_data(rocload_request *request, const char *key)
{
    const rocload_library *library = request->target;
    const rocload_data *data = library->data;

    while (data && data->key && strcmp(data->key, key) != 0)
        data++;
    if (!data || !data->key)
        return rocload_fail(request, ROCLOAD_UNKNOWN_NAME, library, "it has no data \"%.255s\"",
                            key);
    if (!rocload_path_join(request->path, request->choice.folder, data->path))
        return rocload_fail(request, ROCLOAD_PATH_TOO_LONG, library,
                            "the path to %s is too long, under %s", data->path,
                            request->error->root);
    if (rocload_os_probe(request->path) == ROCLOAD_OS_ABSENT)
        return rocload_fail(request, ROCLOAD_MISSING_DATA, library, "%s does not exist",
                            request->path);
    return ROCLOAD_OK;
}

/* Finds the library itself if `key` is NULL. */
static rocload_status find_path(const char *name, const char *key, const rocload_options *options,
                                char *path, size_t size, rocload_error *error)
{
    rocload_error spare;
    rocload_request request;
    rocload_status status;

    begin_request(&request, options, error ? error : &spare);
    request.marks = ROCLOAD_OS_STACK_BYTES(request.table->count + 1);
    if (path && size > 0)
        path[0] = '\0';
    status = look_up(&request, path ? name : NULL, 1);
    if (status == ROCLOAD_OK)
        status = find_target(&request);
    if (status == ROCLOAD_OK && key)
        status = find_data(&request, key);
    if (status != ROCLOAD_OK || !path)
        return status;
    if (strlen(request.path) >= size)
        return rocload_fail(&request, ROCLOAD_BUFFER_TOO_SMALL, request.target,
                            "the buffer is too small for %s", request.path);
    memcpy(path, request.path, strlen(request.path) + 1);
    return clear_error(request.error);
}

rocload_status rocload_find(const char *name, const rocload_options *options, char *path,
                            size_t size, rocload_error *error)
{
    return find_path(name, NULL, options, path, size, error);
}

rocload_status rocload_find_data(const char *name, const char *key, const rocload_options *options,
                                 char *path, size_t size, rocload_error *error)
{
    return find_path(key ? name : NULL, key, options, path, size, error);
}

rocload_status rocload_check_version(const char *pattern, rocload_error *error)
{
    rocload_error spare;
    rocload_request request;

    begin_request(&request, NULL, error ? error : &spare);
    if (!pattern)
        return look_up(&request, NULL, 0);
    if (rocload_match(pattern, request.table->version, 0))
        return ROCLOAD_OK;
    return rocload_fail(&request, ROCLOAD_VERSION_MISMATCH, NULL,
                        "version %.255s was asked for, but this table is for version %s", pattern,
                        table_version(request.table));
}
