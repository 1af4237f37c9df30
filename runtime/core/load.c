/* Three passes over the selected files: check them all, load them in order, and try again those
 * that were postponed. */
#include "request.h"

#include <stdio.h>
#include <string.h>

/* What is known of the process, and of the current library's file. */
struct loading {
    rocload_request *request;
    rocload_file_facts facts;
    rocload_os_copy copy;
    unsigned flags;
    rocload_state *state;
    uint32_t *identities;      /* of each step's file as the first pass saw it, cut short */
    uint32_t checked_identity; /* the current step's, or 0 */
    int is_checked;            /* the first pass is over */
    int has_odd_file;          /* one that is faulty, or whose SONAME is not its name */
    rocload_os_census census;
};

static unsigned char *go_to_step(struct loading *loading, size_t step)
{
    rocload_request *request = loading->request;
    unsigned char *flags = rocload_set_current(request, step);

    loading->flags = *flags;
    loading->state = &request->table->states[request->target->order[step]];
    loading->checked_identity = loading->is_checked ? loading->identities[step] : 0;
    return flags;
}

/* Sets `copy` and `loaded_path` to the process's copy of the current library. */
static void find_loaded_copy(struct loading *loading)
{
    rocload_request *request = loading->request;
    const char *name = request->current->file;
    const char *soname = loading->facts.soname[0] ? loading->facts.soname : name;
    rocload_os_query query = {request->path,           name, soname,
                              loading->facts.identity, NULL, request->loaded_path};

    loading->copy = rocload_find_copy(loading->state, &query, &loading->census);
}

/* Sets `facts`. Where the first pass showed that only their names matter, files are read once. */
static rocload_status examine_file(struct loading *loading)
{
    rocload_request *request = loading->request;
    rocload_file_facts *facts = &loading->facts;
    rocload_status status;

    if (loading->is_checked && !loading->has_odd_file && request->identity) {
        facts->identity = request->identity;
        facts->soname[0] = '\0';
        return ROCLOAD_OK;
    }
    status = rocload_finder_of(request) ? rocload_finder_of(request)->inspect(request, facts)
                                        : rocload_inspect(request, facts);
    loading->has_odd_file |=
        status != ROCLOAD_OK || facts->stray_name[0] ||
        (facts->soname[0] && strcmp(facts->soname, request->current->file) != 0);
    return status;
}

/* Whether an upgrade has come between the passes. What is loaded by now may be the old release. */
static int is_replaced(const struct loading *loading)
{
    uint32_t identity = (uint32_t)loading->facts.identity;

    return identity && loading->checked_identity && identity != loading->checked_identity;
}

/* glibc would end the process over it, on an assertion. Until the library's turn, an earlier one
 * may yet import the name; but any member of a cycle loads all the rest. */
static rocload_status check_stray_name(const struct loading *loading)
{
    rocload_request *request = loading->request;

    if (!loading->facts.stray_name[0] ||
        !(loading->is_checked || (request->current->flags & ROCLOAD_IS_IN_CYCLE)))
        return ROCLOAD_OK;
    snprintf(request->failure.words, sizeof request->failure.words,
             "it wants versions of %s, which it does not import", loading->facts.stray_name);
    request->reason = request->failure.words;
    return ROCLOAD_LOAD_FAILED;
}

/* Locates the current library, finds out whether it is loaded, and fails if it must not be. */
static rocload_status check_library(struct loading *loading)
{
    rocload_request *request = loading->request;
    rocload_status status = rocload_locate(request, !loading->is_checked);

    if (status != ROCLOAD_OK)
        return status;
    status = examine_file(loading);
    if (is_replaced(loading)) {
        rocload_path_copy(request->loaded_path, request->path);
        return ROCLOAD_CONFLICT;
    }
    find_loaded_copy(loading);
    if (loading->copy == ROCLOAD_OS_NOT_LOADED) {
        if (!rocload_must_skip(request->table, request->flags, request->current, loading->flags))
            return status == ROCLOAD_OK ? check_stray_name(loading) : status;
        request->reason = "one that was skipped";
        return ROCLOAD_MISSING_DEPENDENCY;
    }
    if (loading->copy == ROCLOAD_OS_SAME_FILE ||
        rocload_may_reuse(request->current, request->options->reuse))
        return ROCLOAD_OK;
    return status == ROCLOAD_UNREADABLE ? status : ROCLOAD_CONFLICT; /* it may be that very file */
}

static int failed_as_underlinked(const struct loading *loading)
{
    const rocload_request *request = loading->request;

    return !ROCLOAD_OS_WINDOWS && request->failure.cause == ROCLOAD_OS_NO_SYMBOL &&
           rocload_may_be_underlinked(request->current, request->target, loading->flags);
}

static rocload_status status_of_cause(rocload_os_cause cause)
{
    switch (cause) {
    case ROCLOAD_OS_UNREADABLE:
        return ROCLOAD_UNREADABLE;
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
static rocload_status load_file(const struct loading *loading, rocload_event event)
{
    rocload_request *request = loading->request;
    const char *path = event == ROCLOAD_EVENT_LOADED ? request->path : request->loaded_path;
    int global = (request->current->flags & ROCLOAD_IS_GLOBAL) ||
                 (request->options->global && (loading->flags & ROCLOAD_ASKED_FOR));
    void *handle = rocload_os_load(path, global, 0, &request->failure);

    if (!handle && failed_as_underlinked(loading)) {
        event = ROCLOAD_EVENT_LAZY;
        handle = rocload_os_load(path, global, 1, &request->failure);
    }
    if (!handle) {
        request->reason = request->failure.words;
        return status_of_cause(request->failure.cause);
    }
    request->has_loaded |= event != ROCLOAD_EVENT_REUSED;
    if (ROCLOAD_OS_WINDOWS && event != ROCLOAD_EVENT_REUSED)
        rocload_os_set(&loading->state->identity, loading->facts.identity);
    rocload_os_set(&loading->state->handle, (uintptr_t)handle);
    rocload_trace(request, event, path);
    return ROCLOAD_OK;
}

static rocload_status load_library(struct loading *loading)
{
    rocload_request *request = loading->request;
    rocload_status status = check_library(loading);

    request->failure.cause = ROCLOAD_OS_UNEXPLAINED;
    if (status != ROCLOAD_OK)
        return status;
    if (loading->copy == ROCLOAD_OS_SAME_FILE)
        return load_file(loading, ROCLOAD_EVENT_PRESENT);
    if (loading->copy == ROCLOAD_OS_NOT_LOADED)
        return load_file(loading, ROCLOAD_EVENT_LOADED);
    request->needed_reuse |= !rocload_may_reuse(request->current, 0);
    rocload_add_item(request->reused_paths, sizeof request->reused_paths, request->loaded_path);
    return load_file(loading, ROCLOAD_EVENT_REUSED);
}

/* No order suits an import cycle, so Windows is told where the later members are. */
static rocload_status load_cycle_member(struct loading *loading, size_t step)
{
    rocload_request *request = loading->request;
    void *cookies[64];
    size_t count = 0;
    rocload_status status;

    for (size_t next = step + 1;
         next < request->target->order_count && count < ROCLOAD_COUNT(cookies); next++) {
        rocload_set_current(request, next);
        if (!(request->current->flags & ROCLOAD_IS_IN_CYCLE))
            break;
        if (rocload_locate(request, 0) == ROCLOAD_OK) {
            rocload_path_up(request->path);
            cookies[count++] = rocload_os_add_folder(request->path);
        }
    }
    rocload_set_current(request, step);
    status = load_library(loading);
    while (count > 0)
        rocload_os_remove_folder(cookies[--count]);
    return status;
}

/* A library that only a run-time load wants may fail, but for a conflict. */
static int try_to_skip(const struct loading *loading, rocload_status status)
{
    rocload_request *request = loading->request;

    if (status == ROCLOAD_CONFLICT || (loading->flags & ROCLOAD_MUST_LOAD))
        return 0;
    /* These say more of the process, such as its descriptors or its memory, than of the file. */
    request->may_do_more |= status == ROCLOAD_UNREADABLE || status == ROCLOAD_LOAD_FAILED;
    rocload_describe(request, status);
    rocload_trace(request, ROCLOAD_EVENT_SKIPPED, request->error->message);
    return 1;
}

static int can_postpone(const struct loading *loading, rocload_status status)
{
    const rocload_request *request = loading->request;

    return !ROCLOAD_OS_WINDOWS && status != ROCLOAD_CONFLICT &&
           rocload_may_postpone(request->table, request->flags, request->current, loading->flags,
                                failed_as_underlinked(loading), request->path);
}

static rocload_status check_all(struct loading *loading)
{
    rocload_request *request = loading->request;

    for (size_t step = 0; step < request->target->order_count; step++) {
        unsigned char *flags = go_to_step(loading, step);
        rocload_status status = *flags & ROCLOAD_FOUND ? check_library(loading) : ROCLOAD_OK;

        loading->identities[step] = (uint32_t)loading->facts.identity;
        if (status == ROCLOAD_OK)
            continue;
        if (!try_to_skip(loading, status))
            return status;
        *flags |= ROCLOAD_FAILED;
    }
    return ROCLOAD_OK;
}

static rocload_status load_all(struct loading *loading)
{
    rocload_request *request = loading->request;

    for (size_t step = 0; step < request->target->order_count; step++) {
        unsigned char *flags = go_to_step(loading, step);
        rocload_status status;

        if (*flags & ROCLOAD_ABSENT)
            rocload_trace(request, ROCLOAD_EVENT_SKIPPED, "it is not installed");
        if (!(*flags & ROCLOAD_FOUND) || (*flags & ROCLOAD_FAILED))
            continue;
        if (ROCLOAD_OS_WINDOWS && (request->current->flags & ROCLOAD_IS_IN_CYCLE))
            status = load_cycle_member(loading, step);
        else
            status = load_library(loading);
        if (status == ROCLOAD_OK)
            continue;
        if (!try_to_skip(loading, status) && !can_postpone(loading, status))
            return status;
        *flags |= ROCLOAD_FAILED;
    }
    return ROCLOAD_OK;
}

/* By now an importer has loaded each, or a global library has its symbols, or it fails for good. */
static rocload_status load_postponed(struct loading *loading)
{
    rocload_request *request = loading->request;
    rocload_status status = ROCLOAD_OK;

    for (size_t step = 0; status == ROCLOAD_OK && step < request->target->order_count; step++) {
        unsigned flags = *go_to_step(loading, step);

        if ((flags & ROCLOAD_FAILED) && (flags & ROCLOAD_MUST_LOAD))
            status = load_library(loading);
    }
    return status;
}

rocload_status rocload_load(rocload_request *request)
{
    struct loading loading;
    rocload_status status;

    memset(&loading, 0, sizeof loading);
    loading.request = request;
    loading.identities =
        (uint32_t *)ROCLOAD_OS_STACK(request->target->order_count * sizeof(uint32_t));
    status = check_all(&loading);
    loading.is_checked = 1;
    if (status == ROCLOAD_OK)
        status = load_all(&loading);
    return status == ROCLOAD_OK ? load_postponed(&loading) : status;
}
