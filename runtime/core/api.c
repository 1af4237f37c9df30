/* The public functions. */
#include "call.h"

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

const rocload_library *rocload_look_up(const rocload_table *table, const char *name,
                                       rocload_error *error)
{
    const rocload_library *library = rocload_find_library(table, name);
    const char *nearest = NULL;

    rocload_end_early(error, name ? ROCLOAD_OK : ROCLOAD_BAD_ARGUMENT,
                      name ? "" : "an argument is NULL");
    error->request = library ? library->name : NULL;
    if (library || !name)
        return library;
    for (size_t i = 0; i < table->count; i++)
        if (!nearest ||
            rocload_distance(name, table->libraries[i].name) < rocload_distance(name, nearest))
            nearest = table->libraries[i].name;
    rocload_set_error(error, ROCLOAD_UNKNOWN_NAME, NULL, "\"%s\" is not in this table%s%s%s%s%s%s",
                      name, *table->version ? " (version " : "", table->version,
                      *table->version ? ")" : "", nearest ? "; the nearest name is \"" : "",
                      nearest ? nearest : "", nearest ? "\"" : "");
    return NULL;
}

/* As rocload_look_up(), for a call that wants a file. */
static const rocload_library *look_up_file(const char *name, rocload_error *error)
{
    const rocload_library *library = rocload_look_up(rocload_get_table(), name, error);

    if (library && (library->flags & ROCLOAD_IS_LIST))
        rocload_set_error(error, ROCLOAD_BAD_ARGUMENT, library->name,
                          "%s: a list has no file of its own", library->name);
    else if (library && !library->file)
        rocload_set_error(error, ROCLOAD_SKIPPED, library->name, "%s: it is not on this platform",
                          library->name);
    return error->status == ROCLOAD_OK ? library : NULL;
}

struct service {
    rocload_work *work;
    const rocload_library *target;
    const rocload_options *options;
    rocload_error *error;
    rocload_task *task;
    void *context;
};

static void perform_task(void *context)
{
    struct service *call = (struct service *)context;

    call->task(rocload_new_request(call->work, rocload_get_table(), call->target, call->options),
               call->error, call->context);
}

rocload_status rocload_serve(const rocload_library *target, const rocload_options *options,
                             rocload_error *error, rocload_task *task, void *context)
{
    uint64_t memory[6 * 1024] = {0}; /* enough for a fixed table's plan of any ROCm library */
    rocload_work work;
    struct service call = {&work, target, options, error, task, context};

    rocload_begin_work(&work, ROCLOAD_SEARCH_MEMORY, ROCLOAD_USUAL_FUEL);
    work.free = (char *)memory;
    work.left = sizeof memory;
    rocload_os_hold_forks();
    if (!rocload_run(&work, perform_task, &call))
        rocload_set_error(error, work.status, error->request, "%s%s%s", target ? target->name : "",
                          target ? ": " : "", work.problem);
    rocload_os_release_forks();
    rocload_end_work(&work);
    return error->status;
}

/* Preloading */

/* A preload that has nothing left to do stores these bits, and a hash of its root and family. */
enum { IS_DONE = 1, NEEDED_REUSE = 2, HASH_SHIFT = 2 };

static uintptr_t hash_options(const rocload_options *options)
{
    return rocload_hash(rocload_hash(0, options->root) * 3, options->family) << HASH_SHIFT;
}

/* Whether the preload that stored `earlier` has done this one's work. */
static int is_repeated(const rocload_options *options, uintptr_t earlier)
{
    uintptr_t hash = hash_options(options);

    if (!earlier || ((earlier & NEEDED_REUSE) && !options->reuse))
        return 0;
    /* A relative root can mean another folder each time. */
    return hash == 0 || (hash >> HASH_SHIFT == earlier >> HASH_SHIFT &&
                         (!options->root || rocload_path_is_absolute(options->root)));
}

/* IS_DONE and NEEDED_REUSE; or 0 if the plan has skipped something that another try might load. */
static uintptr_t bits_of_plan(const rocload_plan *plan)
{
    uintptr_t bits = IS_DONE;

    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps) {
        if (step->status == ROCLOAD_UNREADABLE || step->status == ROCLOAD_LOAD_FAILED)
            return 0;
        if (step->event == ROCLOAD_EVENT_REUSED && !(step->flags & ROCLOAD_IS_REUSABLE))
            bits |= NEEDED_REUSE;
    }
    return bits;
}

struct preloading {
    const char *file;
    int is_for_stubs;
    void *handle;
    int must_wait; /* for other threads, and then choose again */
    uintptr_t done;
};

static void try_to_load(rocload_plan *plan, void *context)
{
    struct preloading *preload = (struct preloading *)context;
    int has_succeeded;

    preload->must_wait = !rocload_begin_load(plan);
    if (preload->must_wait) {
        plan->status = ROCLOAD_CONFLICT;
        plan->problem = "another call is still loading from another root or family";
        plan->is_final = 1;
        return;
    }
    has_succeeded = rocload_run(plan->work, rocload_load_plan, plan) && plan->status == ROCLOAD_OK;
    rocload_end_load(plan, has_succeeded || plan->has_loaded);
    rocload_spend(plan->work, 0);
}

static void search_and_load(rocload_request *request, rocload_error *error, void *context)
{
    struct preloading *preload = (struct preloading *)context;
    const rocload_plan *plan;

    if (preload->file)
        rocload_aim_at_file(request, preload->file);
    request->is_for_stubs = preload->is_for_stubs;
    request->is_traced = 1;
    plan = rocload_search_roots(request, try_to_load, preload);
    rocload_conclude(plan, error);
    preload->handle = plan->status == ROCLOAD_OK ? plan->target->handle : NULL;
    preload->done = plan->status == ROCLOAD_OK ? bits_of_plan(plan) : 0;
    preload->must_wait |= plan->status != ROCLOAD_OK && request->source == ROCLOAD_BY_OTHER_THREAD;
}

void *rocload_load(const rocload_library *target, const char *file, int is_for_stubs,
                   const rocload_options *options, rocload_error *error)
{
    static const rocload_options defaults = {NULL, NULL, 0, 0, NULL, NULL};
    rocload_state *state = rocload_state_of(rocload_get_table(), target);
    uintptr_t *done = state ? &state->done[options && options->global] : NULL;

    options = options ? options : &defaults;
    error->reuse = options->reuse;
    /* An earlier preload may have taken another version than the stubs are for, and somebody else
     * may have brought in a second HIP since. */
    if (done && !is_for_stubs && is_repeated(options, rocload_os_get(done)) &&
        !rocload_has_two_singletons())
        return (void *)rocload_os_get(&state->handle);
    for (int pauses = 0;; pauses++) {
        struct preloading preload = {file, is_for_stubs, NULL, 0, 0};

        rocload_serve(target, options, error, search_and_load, &preload);
        if (!options->reuse) /* then ROCLOAD_REUSE has allowed it, and will again */
            preload.done &= ~(uintptr_t)NEEDED_REUSE;
        if (done && preload.done)
            rocload_os_set(done, hash_options(options) | preload.done);
        if (!preload.must_wait || pauses == ROCLOAD_OS_MOST_PAUSES)
            return error->status == ROCLOAD_OK ? preload.handle : NULL;
        rocload_os_hold_forks();
        rocload_os_pause();
        rocload_os_release_forks();
    }
}

rocload_status rocload_preload(const char *name, const rocload_options *options,
                               rocload_error *error)
{
    rocload_error spare;
    const rocload_library *target =
        rocload_look_up(rocload_get_table(), name, error = error ? error : &spare);

    if (target && target->order_count)
        rocload_load(target, NULL, 0, options, error);
    return error->status == ROCLOAD_SKIPPED ? rocload_set_error(error, ROCLOAD_OK, NULL, "%s", "")
                                            : error->status;
}

void *rocload_open(const char *name, const rocload_options *options, rocload_error *error)
{
    rocload_error spare;
    const rocload_library *target = look_up_file(name, error = error ? error : &spare);

    return target ? rocload_load(target, NULL, 0, options, error) : NULL;
}

/* Finding */

rocload_plan *rocload_find_plan(rocload_request *request)
{
    return rocload_search_roots(
        request, request->source == ROCLOAD_BY_SEARCH ? rocload_check_plan : NULL, NULL);
}

struct path_query {
    const char *key; /* of the data, or NULL */
    char *path;
    size_t size;
};

/* Returns its path, or else gives the target the problem. */
static const char *find_data(rocload_plan *plan, rocload_step *target, const char *key)
{
    const rocload_data *data = target->data;
    const char *path;

    while (data && data->key && strcmp(data->key, key) != 0)
        data++;
    if (!data || !data->key) {
        target->status = ROCLOAD_UNKNOWN_NAME;
        target->problem = rocload_asprintf(plan->work, "\"%s\" is not in this table", key);
        return NULL;
    }
    path = rocload_path_is_absolute(data->path)
               ? data->path
               : rocload_join(plan->work, target->folder, data->path);
    if (rocload_probe(plan->work, path, &target->problem) == ROCLOAD_OS_ABSENT) {
        target->status = ROCLOAD_MISSING_DATA;
        target->problem = rocload_asprintf(plan->work, "%s does not exist", path);
    } else if (target->problem ||
               (target->problem = rocload_distrust(plan->work, *plan->pin ? plan->root->trust : 0,
                                                   plan->root->path, path)) != NULL) {
        target->status = ROCLOAD_UNREADABLE;
    }
    return path;
}

/* Looks under the root that a preload would try, even if something else is wrong there. */
static void find_path(rocload_request *request, rocload_error *error, void *context)
{
    const struct path_query *query = (const struct path_query *)context;
    rocload_plan *plan;
    rocload_step *target;

    request->wants_data = query->key != NULL;
    plan = rocload_find_plan(request);
    target = plan->target;
    if (target && target->path) {
        const char *path = target->path;

        target->status = ROCLOAD_OK;
        target->problem = NULL;
        path = query->key ? find_data(plan, target, query->key) : path;
        if (target->status == ROCLOAD_OK && strlen(path) >= query->size) {
            target->status = ROCLOAD_BUFFER_TOO_SMALL;
            target->problem = rocload_asprintf(plan->work, "the buffer is too small for %s", path);
        } else if (target->status == ROCLOAD_OK) {
            rocload_path_copy(query->path, path);
        }
        rocload_fail_plan(plan, target);
    }
    rocload_conclude(plan, error);
}

static rocload_status find(const char *name, const rocload_options *options,
                           struct path_query *query, rocload_error *error)
{
    rocload_error spare;
    const rocload_library *target =
        look_up_file(query->size > 0 && !query->path ? NULL : name, error = error ? error : &spare);

    if (query->size > 0 && query->path)
        query->path[0] = '\0';
    return target ? rocload_serve(target, options, error, find_path, query) : error->status;
}

rocload_status rocload_find(const char *name, const rocload_options *options, char *path,
                            size_t size, rocload_error *error)
{
    struct path_query query = {NULL, path, size};

    return find(name, options, &query, error);
}

rocload_status rocload_find_data(const char *name, const char *key, const rocload_options *options,
                                 char *path, size_t size, rocload_error *error)
{
    struct path_query query = {key, path, size};

    return find(key ? name : NULL, options, &query, error);
}

rocload_status rocload_check_version(const char *pattern, rocload_error *error)
{
    const char *version = rocload_get_table()->version;

    if (!pattern)
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT, "an argument is NULL");
    rocload_end_early(error, ROCLOAD_OK, "");
    if (rocload_match(pattern, version, 0))
        return ROCLOAD_OK;
    return rocload_set_error(error, ROCLOAD_VERSION_MISMATCH, NULL,
                             "this table is not for version %s%s%s", pattern,
                             *version ? ", but for version " : "", version);
}

const char *rocload_status_name(rocload_status status)
{
    /* clang-format off */
    static const char *const names[] = {
        "OK", "SKIPPED", "BAD_ARGUMENT", "UNKNOWN_NAME", "VERSION_MISMATCH", "PATH_TOO_LONG",
        "BUFFER_TOO_SMALL", "NO_ROOT", "MISSING_PACKAGE", "AMBIGUOUS_FAMILY", "MISSING_FILE",
        "MISSING_DATA", "UNREADABLE", "NOT_A_LIBRARY", "WRONG_MACHINE", "CONFLICT",
        "MISSING_DEPENDENCY", "MISSING_SYMBOL", "EXECUTABLE_STACK", "INIT_FAILED", "BLOCKED",
        "LOAD_FAILED", "UNSUPPORTED_GPU", "NO_GPU", "CANNOT_TELL"};
    /* clang-format on */

    return (size_t)status < ROCLOAD_COUNT(names) ? names[status] : "?";
}
