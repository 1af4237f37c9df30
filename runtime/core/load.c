#include "image.h"
#include "request.h"

/* Is the file at `path` a whole library for this machine? */
static rocload_status inspect_file(rocload_request *request, const rocload_library *library)
{
    rocload_block block;
    rocload_cache cache = {&block, 1, UINT64_MAX, 0};
    rocload_image image;
    rocload_os_file file;
    const char *fault = rocload_os_open(request->path, &file);

    if (fault)
        return rocload_fail(request, ROCLOAD_UNREADABLE, library, "cannot read %s: %s",
                            request->path, fault);
    block.owner = 0;
    fault = rocload_image_open(&image, rocload_os_read, &file, file.size, &cache);
    rocload_os_close(&file);
    if (fault)
        return rocload_fail(request, ROCLOAD_NOT_A_LIBRARY, library, "%s is %s", request->path,
                            fault);
    if (image.machine != rocload_os_machine() || image.word != sizeof(void *))
        return rocload_fail(request, ROCLOAD_WRONG_MACHINE, library,
                            "%s is for another machine (%s, %u-bit %s); this process is %s",
                            request->path, rocload_machine_name(image.machine), image.word * 8,
                            image.format == ROCLOAD_PE ? "PE" : "ELF",
                            rocload_machine_name(rocload_os_machine()));
    return ROCLOAD_OK;
}

static rocload_status report_load_failure(rocload_request *request, const rocload_library *library,
                                          const rocload_os_failure *failure)
{
    static const struct {
        unsigned char status;
        char words[38];
    } causes[] = {/* in the order of rocload_os_cause */
                  {ROCLOAD_LOAD_FAILED, "did not load"},
                  {ROCLOAD_MISSING_DEPENDENCY, "needs a library that was not found"},
                  {ROCLOAD_MISSING_SYMBOL, "needs a symbol that is missing"},
                  {ROCLOAD_MISSING_SYMBOL, "needs a missing symbol version"},
                  {ROCLOAD_EXECUTABLE_STACK, "wants an executable stack"},
                  {ROCLOAD_INIT_FAILED, "failed to initialise"},
                  {ROCLOAD_BLOCKED, "is blocked by a security policy"}};
    rocload_status status = (rocload_status)causes[failure->cause].status;
    char loaded[ROCLOAD_OS_PATH];

    if (request->quiet)
        return status;
    rocload_fail(request, status, library, "%s %s (%s)", request->path,
                 causes[failure->cause].words, failure->words);
    request->error->os_code = failure->code;
    for (size_t step = 0; step < request->target->order_count; step++) {
        const rocload_library *other = rocload_step(request, step);

        if ((*rocload_marks(request, other) & ROCLOAD_REUSED) &&
            rocload_os_find_loaded(other->file, request->path, loaded))
            rocload_say(request, "; reused %s", loaded);
    }
    return status;
}

static int is_asked_for(const rocload_request *request, const rocload_library *library)
{
    const rocload_library *target = request->target;

    for (size_t i = 0; !target->file && i < target->edge_count; i++)
        if (&request->table->libraries[target->edges[i].library] == library)
            return 1;
    return library == target;
}

/* A dependency may count on its user to bring in what it does not link itself. */
static int may_be_underlinked(const rocload_request *request, const rocload_library *library)
{
    return !ROCLOAD_OS_WINDOWS && library != request->target &&
           (*rocload_marks(request, library) & ROCLOAD_DEPENDENCY);
}

static rocload_status load_file(rocload_request *request, const rocload_library *library,
                                const char *path, rocload_event event)
{
    rocload_state *state = &request->table->states[library - request->table->libraries];
    unsigned flags = 0;
    rocload_os_failure failure;
    void *handle;

    if ((library->flags & ROCLOAD_IS_GLOBAL) ||
        (request->options->global && is_asked_for(request, library)))
        flags = ROCLOAD_OS_GLOBAL;
    handle = rocload_os_load(path, flags, &failure);
    if (!handle && failure.cause == ROCLOAD_OS_NO_SYMBOL && may_be_underlinked(request, library)) {
        handle = rocload_os_load(path, flags | ROCLOAD_OS_LAZY, &failure);
        event = ROCLOAD_EVENT_LAZY;
    }
    if (!handle)
        return report_load_failure(request, library, &failure);
    rocload_os_set(&state->handle, (uintptr_t)handle);
    rocload_trace(request, event, library, path);
    return ROCLOAD_OK;
}

/* Whether something that it cannot do without is absent or was passed over. */
static int lacks_dependency(const rocload_request *request, const rocload_library *library)
{
    for (size_t i = 0; i < library->edge_count; i++) {
        const rocload_edge *edge = &library->edges[i];
        unsigned marks = request->marks[edge->library];
        unsigned flags = edge->flags | request->table->libraries[edge->library].flags;

        if (!(flags & ROCLOAD_IS_OPENED) &&
            (marks & ROCLOAD_FOUND ? marks & ROCLOAD_PASSED_OVER : !(flags & ROCLOAD_IS_OPTIONAL)))
            return 1;
    }
    return 0;
}

enum pass { CHECK_PASS, LOAD_PASS, LAST_PASS };

static rocload_status visit_library(rocload_request *request, const rocload_library *library,
                                    enum pass pass)
{
    unsigned char *marks = rocload_marks(request, library);
    rocload_status status = rocload_locate(request, library);
    char loaded[ROCLOAD_OS_PATH];
    rocload_os_copy copy;

    if (status != ROCLOAD_OK)
        return status;
    copy = rocload_os_find_loaded(library->file, request->path, loaded);
    if (copy == ROCLOAD_OS_OTHER_FILE) {
        if (!(library->flags & ROCLOAD_IS_REUSABLE) && !request->options->reuse)
            return rocload_fail(request, ROCLOAD_CONFLICT, library,
                                "%s conflicts with %s, which is already loaded", request->path,
                                loaded);
        *marks |= ROCLOAD_REUSED;
    }
    if (copy != ROCLOAD_OS_NOT_LOADED)
        return pass == CHECK_PASS ? ROCLOAD_OK
                                  : load_file(request, library, loaded,
                                              *marks & ROCLOAD_REUSED ? ROCLOAD_EVENT_REUSED
                                                                      : ROCLOAD_EVENT_PRESENT);
    /* The loader might find the damaged file, or a stranger's, in place of what was passed over. */
    if (!(*marks & ROCLOAD_VITAL) && lacks_dependency(request, library))
        return rocload_fail(request, ROCLOAD_MISSING_DEPENDENCY, library,
                            "it needs a library that was skipped");
    return pass == CHECK_PASS ? inspect_file(request, library)
                              : load_file(request, library, request->path, ROCLOAD_EVENT_LOADED);
}

/* No order suits an import cycle, so Windows is told where the later members are. */
static rocload_status visit_cycle(rocload_request *request, size_t step, enum pass pass)
{
    void *cookies[64];
    size_t count = 0;
    rocload_status status;

    for (size_t next = step + 1;
         next < request->target->order_count && count < ROCLOAD_COUNT(cookies) &&
         (rocload_step(request, next)->flags & ROCLOAD_IS_IN_CYCLE);
         next++) {
        if (rocload_locate(request, rocload_step(request, next)) == ROCLOAD_OK) {
            rocload_path_up(request->path);
            cookies[count++] = rocload_os_add_folder(request->path);
        }
    }
    status = visit_library(request, rocload_step(request, step), pass);
    while (count > 0)
        rocload_os_remove_folder(cookies[--count]);
    return status;
}

static rocload_status run_pass(rocload_request *request, enum pass pass)
{
    for (size_t step = 0; step < request->target->order_count; step++) {
        const rocload_library *library = rocload_step(request, step);
        unsigned char *marks = rocload_marks(request, library);
        int vital = (*marks & ROCLOAD_VITAL) != 0;
        int passed_over = (*marks & ROCLOAD_PASSED_OVER) != 0;
        rocload_status status;

        if (pass == LOAD_PASS && (*marks & (ROCLOAD_WANTED | ROCLOAD_FOUND)) == ROCLOAD_WANTED)
            rocload_trace(request, ROCLOAD_EVENT_SKIPPED, library, "it is not installed");
        if (!(*marks & ROCLOAD_FOUND) ||
            (pass == LAST_PASS ? !(vital && passed_over) : passed_over))
            continue;
        status = ROCLOAD_OS_WINDOWS && pass == LOAD_PASS && (library->flags & ROCLOAD_IS_IN_CYCLE)
                     ? visit_cycle(request, step, pass)
                     : visit_library(request, library, pass);
        if (status == ROCLOAD_OK)
            continue;
        *marks |= ROCLOAD_PASSED_OVER;
        if (!vital && status != ROCLOAD_CONFLICT)
            rocload_trace(request, ROCLOAD_EVENT_SKIPPED, library, request->error->message);
        /* Lazy binding cannot put off data symbols or -z now, but the library's user may still load
         * it by its own search path. The last pass sees whether it did, and keeps this message. */
        else if (pass == LOAD_PASS && (request->quiet || (status == ROCLOAD_MISSING_SYMBOL &&
                                                          may_be_underlinked(request, library))))
            request->quiet = 1;
        else
            return request->error->status;
    }
    return ROCLOAD_OK;
}

rocload_status rocload_load(rocload_request *request)
{
    rocload_status status = run_pass(request, CHECK_PASS);

    if (status == ROCLOAD_OK)
        status = run_pass(request, LOAD_PASS);
    if (status == ROCLOAD_OK && request->quiet)
        status = run_pass(request, LAST_PASS);
    request->quiet = 0;
    return status;
}
