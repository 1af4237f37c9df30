#include "image.h"
#include "request.h"

enum pass { CHECK_PASS, LOAD_PASS, LAST_PASS };

/* Is the file at `path` a whole library for this machine? */
static rocload_status inspect_file(rocload_request *request)
{
    rocload_image image;
    rocload_os_file file;
    rocload_block block;
    rocload_cache cache = {&block, 1, UINT64_MAX, 0};

    request->details[0] = rocload_os_open(request->path, &file);
    if (request->details[0])
        return ROCLOAD_UNREADABLE;
    block.owner = 0;
    request->details[0] = rocload_image_open(&image, rocload_os_read, &file, file.size, &cache);
    rocload_os_close(&file);
    if (!request->details[0] && image.program)
        request->details[0] = "a program, not a library";
    if (request->details[0])
        return ROCLOAD_NOT_A_LIBRARY;
    if (image.machine == rocload_os_machine() && image.word == sizeof(void *))
        return ROCLOAD_OK;
    request->details[0] = rocload_machine_name(image.machine);
    request->details[1] = rocload_machine_name(rocload_os_machine());
    if (request->details[0] == request->details[1])
        request->details[0] = "another OS or word size";
    return ROCLOAD_WRONG_MACHINE;
}

/* A dependency may count on its user to bring in what it does not link itself. */
static int may_be_underlinked(const rocload_request *request, unsigned marks)
{
    return !ROCLOAD_OS_WINDOWS && request->failure.cause == ROCLOAD_OS_NO_SYMBOL &&
           (marks & ROCLOAD_DEPENDENCY) && request->library != request->target;
}

rocload_os_copy rocload_find_copy(rocload_request *request)
{
    rocload_state *state = &request->table->states[request->library - request->libraries];

    request->details[0] = request->loaded;
    return rocload_os_find_loaded(request->library->file, (void *)rocload_os_get(&state->handle),
                                  request->path, request->loaded);
}

static rocload_status load_file(rocload_request *request, unsigned number, const char *path,
                                rocload_event event)
{
    static const unsigned char statuses_by_cause[] = {
        ROCLOAD_LOAD_FAILED,    ROCLOAD_MISSING_DEPENDENCY, ROCLOAD_MISSING_SYMBOL,
        ROCLOAD_MISSING_SYMBOL, ROCLOAD_EXECUTABLE_STACK,   ROCLOAD_INIT_FAILED,
        ROCLOAD_BLOCKED};
    unsigned marks = request->marks[number];
    int global = (request->library->flags & ROCLOAD_IS_GLOBAL) ||
                 (request->options->global && (marks & ROCLOAD_ASKED_FOR));
    void *handle;

    while ((handle = rocload_os_load(path, global, event == ROCLOAD_EVENT_LAZY,
                                     &request->failure)) == NULL) {
        request->details[0] = request->failure.words;
        if (event == ROCLOAD_EVENT_LAZY || !may_be_underlinked(request, marks))
            return (rocload_status)statuses_by_cause[request->failure.cause];
        event = ROCLOAD_EVENT_LAZY;
    }
    request->has_loaded |= event != ROCLOAD_EVENT_REUSED;
    /* With no lock held, a thread that names another root may have got in first. */
    if (path == request->path && rocload_find_copy(request) == ROCLOAD_OS_OTHER_FILE)
        return ROCLOAD_CONFLICT;
    rocload_os_set(&request->table->states[number].handle, (uintptr_t)handle);
    rocload_trace(request, event, path);
    return ROCLOAD_OK;
}

/* Whether something that the library in hand cannot do without is absent or was passed over. */
static int lacks_dependency(const rocload_request *request)
{
    const rocload_edge *edge = request->library->edges;

    for (size_t left = request->library->edge_count; left > 0; left--, edge++) {
        unsigned flags = edge->flags | request->libraries[edge->library].flags;
        unsigned fatal = ROCLOAD_PASSED_OVER | (flags & ROCLOAD_IS_OPTIONAL ? 0 : ROCLOAD_ABSENT);

        if (!(flags & ROCLOAD_IS_OPENED) && (request->marks[edge->library] & fatal))
            return 1;
    }
    return 0;
}

static rocload_status visit_library(rocload_request *request, unsigned number, enum pass pass)
{
    rocload_status status = rocload_locate(request);
    rocload_event event = ROCLOAD_EVENT_PRESENT;
    const char *path = request->loaded;
    rocload_os_copy copy;

    if (status != ROCLOAD_OK)
        return status;
    copy = rocload_find_copy(request);
    if (copy == ROCLOAD_OS_OTHER_FILE) {
        if (!(request->library->flags & ROCLOAD_IS_REUSABLE) && !request->options->reuse)
            return ROCLOAD_CONFLICT;
        if (pass == LOAD_PASS)
            rocload_add_item(request->reused, sizeof request->reused, path);
        event = ROCLOAD_EVENT_REUSED;
    } else if (copy == ROCLOAD_OS_NOT_LOADED) {
        /* The loader might find the damaged file, or a stranger's, for what was passed over. */
        request->details[0] = "one that was skipped";
        if (!(request->marks[number] & ROCLOAD_VITAL) && lacks_dependency(request))
            return ROCLOAD_MISSING_DEPENDENCY;
        if (pass == CHECK_PASS)
            return inspect_file(request);
        event = ROCLOAD_EVENT_LOADED;
        path = request->path;
    }
    return pass == CHECK_PASS ? ROCLOAD_OK : load_file(request, number, path, event);
}

/* No order suits an import cycle, so Windows is told where the later members are. */
static rocload_status visit_cycle(rocload_request *request, size_t step)
{
    const rocload_library *target = request->target;
    void *cookies[64];
    size_t count = 0;
    rocload_status status;

    for (size_t next = step + 1; next < target->order_count && count < ROCLOAD_COUNT(cookies);
         next++) {
        rocload_take(request, target->order[next]);
        if (!(request->library->flags & ROCLOAD_IS_IN_CYCLE))
            break;
        if (rocload_locate(request) == ROCLOAD_OK) {
            rocload_path_up(request->path);
            cookies[count++] = rocload_os_add_folder(request->path);
        }
    }
    rocload_take(request, target->order[step]);
    status = visit_library(request, target->order[step], LOAD_PASS);
    while (count > 0)
        rocload_os_remove_folder(cookies[--count]);
    return status;
}

/* Returns whether the request can go on without the library in hand. */
static int pass_over(rocload_request *request, unsigned marks, rocload_status status,
                     enum pass pass)
{
    if (status == ROCLOAD_CONFLICT)
        return 0;
    if (!(marks & ROCLOAD_VITAL)) {
        rocload_describe(request, status);
        rocload_trace(request, ROCLOAD_EVENT_SKIPPED, request->error->message);
        return 1;
    }
    /* Lazy binding cannot put off data symbols or -z now, but the library's user may load it by its
     * own search path; the last pass sees whether it did. That is not tried if the search is sure
     * to find another file. */
    return !ROCLOAD_OS_WINDOWS && pass == LOAD_PASS &&
           (may_be_underlinked(request, marks) || lacks_dependency(request)) &&
           !rocload_os_is_shadowed(request->library->file, request->path);
}

rocload_status rocload_load(rocload_request *request)
{
    const rocload_library *target = request->target;

    for (enum pass pass = CHECK_PASS; pass <= LAST_PASS; pass = (enum pass)(pass + 1)) {
        unsigned mask = ROCLOAD_PASSED_OVER | (pass == LAST_PASS ? ROCLOAD_VITAL : ROCLOAD_FOUND);
        unsigned due = pass == LAST_PASS ? mask : (unsigned)ROCLOAD_FOUND;

        for (size_t step = 0; step < target->order_count; step++) {
            unsigned char *marks = rocload_take(request, target->order[step]);
            rocload_status status;

            if (pass == LOAD_PASS && (*marks & ROCLOAD_ABSENT))
                rocload_trace(request, ROCLOAD_EVENT_SKIPPED, "it is not installed");
            if ((*marks & mask) != due)
                continue;
            status = ROCLOAD_OS_WINDOWS && pass == LOAD_PASS &&
                             (request->library->flags & ROCLOAD_IS_IN_CYCLE)
                         ? visit_cycle(request, step)
                         : visit_library(request, target->order[step], pass);
            if (status == ROCLOAD_OK)
                continue;
            if (!pass_over(request, *marks, status, pass))
                return status;
            *marks |= ROCLOAD_PASSED_OVER;
        }
    }
    return ROCLOAD_OK;
}
