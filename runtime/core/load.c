/* Three passes over the selected files: check them all, load them in order, and try again those
 * that were postponed. */
#include "image.h"
#include "request.h"

static unsigned current_flags(const rocload_request *request)
{
    return request->flags[rocload_index_of(request->table, request->current)];
}

static rocload_state *current_state(const rocload_request *request)
{
    return &request->table->states[rocload_index_of(request->table, request->current)];
}

/* Is the file at `path` a whole library for this machine? */
static rocload_status inspect_file(rocload_request *request)
{
    rocload_image image;
    rocload_os_file file;
    rocload_block block;
    rocload_cache cache = {&block, 1, UINT64_MAX, 0};
    rocload_fault fault;

    request->reason = rocload_os_open(request->path, &file);
    if (request->reason)
        return ROCLOAD_UNREADABLE;
    block.owner = 0;
    fault = rocload_image_open(&image, rocload_os_read, &file, file.size, &cache);
    rocload_os_close(&file);
    if (fault || image.program) {
        request->reason = rocload_fault_text(fault ? fault : ROCLOAD_FAULT_PROGRAM);
        return ROCLOAD_NOT_A_LIBRARY;
    }
    if (image.machine == rocload_os_machine() && image.word == sizeof(void *))
        return ROCLOAD_OK;
    request->reason = rocload_machine_name(image.machine);
    if (request->reason == rocload_machine_name(rocload_os_machine()))
        request->reason = "another OS or word size";
    return ROCLOAD_WRONG_MACHINE;
}

/* Sets `loaded_path` to the process's copy of the current library, and compares it with `path`. */
static rocload_os_copy find_loaded_copy(rocload_request *request)
{
    void *handle = (void *)rocload_os_get(&current_state(request)->handle);

    return rocload_os_find_loaded(request->current->file, handle, request->path,
                                  request->loaded_path);
}

/* Locates the current library, says in `*copy` whether it is loaded, and fails if it must not be.
 */
static rocload_status prepare_library(rocload_request *request, rocload_os_copy *copy)
{
    rocload_status status = rocload_locate(request);

    if (status != ROCLOAD_OK)
        return status;
    *copy = find_loaded_copy(request);
    if (*copy == ROCLOAD_OS_OTHER_FILE &&
        !rocload_may_reuse(request->current, request->options->reuse))
        return ROCLOAD_CONFLICT;
    if (*copy == ROCLOAD_OS_NOT_LOADED &&
        rocload_must_skip(request->table, request->flags, request->current)) {
        request->reason = "one that was skipped";
        return ROCLOAD_MISSING_DEPENDENCY;
    }
    return ROCLOAD_OK;
}

static rocload_status check_library(rocload_request *request)
{
    rocload_os_copy copy = ROCLOAD_OS_NOT_LOADED;
    rocload_status status = prepare_library(request, &copy);

    return status == ROCLOAD_OK && copy == ROCLOAD_OS_NOT_LOADED ? inspect_file(request) : status;
}

static int failed_as_underlinked(const rocload_request *request)
{
    return !ROCLOAD_OS_WINDOWS && request->failure.cause == ROCLOAD_OS_NO_SYMBOL &&
           rocload_may_be_underlinked(request->current, request->target, current_flags(request));
}

static rocload_status status_of_cause(rocload_os_cause cause)
{
    switch (cause) {
    case ROCLOAD_OS_NO_DEPENDENCY:
        return ROCLOAD_MISSING_DEPENDENCY;
    case ROCLOAD_OS_NO_SYMBOL:
    case ROCLOAD_OS_NO_VERSION:
        return ROCLOAD_MISSING_SYMBOL;
    case ROCLOAD_OS_EXECUTABLE_STACK:
        return ROCLOAD_EXECUTABLE_STACK;
    case ROCLOAD_OS_INIT_FAILED:
        return ROCLOAD_INIT_FAILED;
    case ROCLOAD_OS_BLOCKED:
        return ROCLOAD_BLOCKED;
    default:
        return ROCLOAD_LOAD_FAILED;
    }
}

/* Has the OS load the current library's own file, or take a reference on the copy that it has. */
static rocload_status load_file(rocload_request *request, rocload_event event)
{
    int is_new = event == ROCLOAD_EVENT_LOADED;
    const char *path = is_new ? request->path : request->loaded_path;
    int global = (request->current->flags & ROCLOAD_IS_GLOBAL) ||
                 (request->options->global && (current_flags(request) & ROCLOAD_ASKED_FOR));
    void *handle = rocload_os_load(path, global, 0, &request->failure);

    if (!handle && failed_as_underlinked(request)) {
        event = ROCLOAD_EVENT_LAZY;
        handle = rocload_os_load(path, global, 1, &request->failure);
    }
    if (!handle) {
        request->reason = request->failure.words;
        return status_of_cause(request->failure.cause);
    }
    request->has_loaded |= event != ROCLOAD_EVENT_REUSED;
    /* With no lock held, a thread that names another root may have got in first. */
    if (is_new && find_loaded_copy(request) == ROCLOAD_OS_OTHER_FILE)
        return ROCLOAD_CONFLICT;
    rocload_os_set(&current_state(request)->handle, (uintptr_t)handle);
    rocload_trace(request, event, path);
    return ROCLOAD_OK;
}

static rocload_status load_library(rocload_request *request)
{
    rocload_os_copy copy = ROCLOAD_OS_NOT_LOADED;
    rocload_status status = prepare_library(request, &copy);

    if (status != ROCLOAD_OK)
        return status;
    if (copy != ROCLOAD_OS_OTHER_FILE)
        return load_file(request, copy == ROCLOAD_OS_SAME_FILE ? ROCLOAD_EVENT_PRESENT
                                                               : ROCLOAD_EVENT_LOADED);
    rocload_add_item(request->reused_paths, sizeof request->reused_paths, request->loaded_path);
    return load_file(request, ROCLOAD_EVENT_REUSED);
}

/* No order suits an import cycle, so Windows is told where the later members are. */
static rocload_status load_cycle_member(rocload_request *request, size_t step)
{
    void *cookies[64];
    size_t count = 0;
    rocload_status status;

    for (size_t next = step + 1;
         next < request->target->order_count && count < ROCLOAD_COUNT(cookies); next++) {
        rocload_set_current(request, next);
        if (!(request->current->flags & ROCLOAD_IS_IN_CYCLE))
            break;
        if (rocload_locate(request) == ROCLOAD_OK) {
            rocload_path_up(request->path);
            cookies[count++] = rocload_os_add_folder(request->path);
        }
    }
    rocload_set_current(request, step);
    status = load_library(request);
    while (count > 0)
        rocload_os_remove_folder(cookies[--count]);
    return status;
}

/* A library that only a run-time load wants may fail, but for a conflict. */
static int try_to_skip(rocload_request *request, rocload_status status)
{
    if (status == ROCLOAD_CONFLICT || (current_flags(request) & ROCLOAD_MUST_LOAD))
        return 0;
    rocload_describe(request, status);
    rocload_trace(request, ROCLOAD_EVENT_SKIPPED, request->error->message);
    return 1;
}

static int can_postpone(const rocload_request *request, rocload_status status)
{
    return !ROCLOAD_OS_WINDOWS && status != ROCLOAD_CONFLICT &&
           rocload_may_postpone(request->table, request->flags, request->current,
                                failed_as_underlinked(request), request->path);
}

static rocload_status check_all(rocload_request *request)
{
    for (size_t step = 0; step < request->target->order_count; step++) {
        unsigned char *flags = rocload_set_current(request, step);
        rocload_status status = *flags & ROCLOAD_FOUND ? check_library(request) : ROCLOAD_OK;

        if (status == ROCLOAD_OK)
            continue;
        if (!try_to_skip(request, status))
            return status;
        *flags |= ROCLOAD_FAILED;
    }
    return ROCLOAD_OK;
}

static rocload_status load_all(rocload_request *request)
{
    for (size_t step = 0; step < request->target->order_count; step++) {
        unsigned char *flags = rocload_set_current(request, step);
        rocload_status status;

        if (*flags & ROCLOAD_ABSENT)
            rocload_trace(request, ROCLOAD_EVENT_SKIPPED, "it is not installed");
        if (!(*flags & ROCLOAD_FOUND) || (*flags & ROCLOAD_FAILED))
            continue;
        if (ROCLOAD_OS_WINDOWS && (request->current->flags & ROCLOAD_IS_IN_CYCLE))
            status = load_cycle_member(request, step);
        else
            status = load_library(request);
        if (status == ROCLOAD_OK)
            continue;
        if (!try_to_skip(request, status) && !can_postpone(request, status))
            return status;
        *flags |= ROCLOAD_FAILED;
    }
    return ROCLOAD_OK;
}

/* By now an importer has loaded each, or a global library has its symbols, or it fails for good. */
static rocload_status load_postponed(rocload_request *request)
{
    rocload_status status = ROCLOAD_OK;

    for (size_t step = 0; status == ROCLOAD_OK && step < request->target->order_count; step++) {
        unsigned flags = *rocload_set_current(request, step);

        if ((flags & ROCLOAD_FAILED) && (flags & ROCLOAD_MUST_LOAD))
            status = load_library(request);
    }
    return status;
}

rocload_status rocload_load(rocload_request *request)
{
    rocload_status status = check_all(request);

    if (status == ROCLOAD_OK)
        status = load_all(request);
    return status == ROCLOAD_OK ? load_postponed(request) : status;
}
