/* The public functions. Threads that bind at once store the same values, so none waits. */
#include "call.h"
#include "stub_table.h"
#include "symbols.h"
#include "versions.h"

#include <stdlib.h>
#include <string.h>

enum { LIBRARY_IS_UNBOUND, LIBRARY_IS_BOUND, LIBRARY_IS_SHUT_DOWN };

static rocload_stubbed_library *last_bound; /* the lock guards this list */

static rocload_status refuse_unstubbed(const char *name, rocload_error *error)
{
    char names[512] = "";

    for (const rocload_stubbed_library *each = rocload_stubbed_libraries; each->name; each++)
        snprintf(names + strlen(names), sizeof names - strlen(names), *names ? ", %s" : "%s",
                 each->name);
    rocload_end_early(error, ROCLOAD_UNKNOWN_NAME, "");
    return rocload_set_error(error, ROCLOAD_UNKNOWN_NAME, NULL,
                             "\"%.255s\" has no stubs; they were generated for: %s", name, names);
}

static rocload_status refuse_at_exit(rocload_error *error)
{
    return rocload_end_early(error, ROCLOAD_LOAD_FAILED,
                             "the exit handlers are running, and have unbound the stubs");
}

static void bind_stub(rocload_stub *stub, void *handle)
{
    uintptr_t address = rocload_os_symbol(handle, stub->name);
    uintptr_t flags = rocload_os_get(&stub->flags);

    if (!address)
        return;
    if (!(flags & ROCLOAD_STUB_IS_RELAYED))
        rocload_os_set(&stub->slot.address, address);
    rocload_os_set(&stub->flags, flags | ROCLOAD_STUB_IS_BOUND);
}

/* Exit handlers run newest first. So a library's destructors come before those of the program's
 * older objects, which must no longer reach it; and this, once for each library, before both. */
static void unbind_last_library(void)
{
    rocload_stubbed_library *library;

    rocload_os_hold_forks();
    rocload_os_lock();
    library = last_bound;
    last_bound = library->bound_before;
    rocload_os_set(&library->state, LIBRARY_IS_SHUT_DOWN);
    rocload_os_unlock();
    rocload_os_release_forks();
    for (rocload_stub *stub = library->stubs; stub < library->stubs + library->count; stub++) {
        rocload_os_set(&stub->flags, rocload_os_get(&stub->flags) & ROCLOAD_STUB_IS_RELAYED);
        rocload_os_set(&stub->slot.address, (uintptr_t)stub->unbound);
    }
}

/* Returns 0 if another thread has done so. */
static int mark_as_bound(rocload_stubbed_library *library)
{
    int is_first;

    rocload_os_lock();
    is_first = rocload_os_get(&library->state) == LIBRARY_IS_UNBOUND;
    if (is_first) {
        library->bound_before = last_bound;
        last_bound = library;
        rocload_os_set(&library->state, LIBRARY_IS_BOUND);
    }
    rocload_os_unlock();
    return is_first;
}

static rocload_status bind_library(rocload_stubbed_library *library, void *handle,
                                   rocload_error *error)
{
    rocload_status status = library->prepare ? library->prepare(handle, error) : ROCLOAD_OK;

    if (status != ROCLOAD_OK)
        return status;
    for (size_t i = 0; i < library->count; i++)
        bind_stub(&library->stubs[i], handle);
    if (mark_as_bound(library))
        atexit(unbind_last_library);
    return ROCLOAD_OK;
}

static rocload_stubbed_library *find_stubbed(const char *name)
{
    rocload_stubbed_library *library = rocload_stubbed_libraries;

    while (library->name && strcmp(library->name, name) != 0)
        library++;
    return library->name ? library : NULL;
}

/* The row whose file has its functions, or NULL. A fixed table gives a file only one name. */
static const rocload_library *row_of(const rocload_stubbed_library *library)
{
    const rocload_library *row = rocload_find_library(rocload_get_table(), library->name);

    return row && !row->file && library->host
               ? rocload_find_library(rocload_get_table(), library->host)
               : row;
}

/* A portable table searches for the versions that the stubs are for. A fixed one has only the one
 * file, so this fails if that of a library in the target's order is another. */
static rocload_status insist_on_versions(const rocload_library *target, rocload_error *error)
{
    const rocload_table *table = rocload_get_table();

    for (const rocload_stubbed_library *each = rocload_stubbed_libraries; each->name; each++) {
        const rocload_library *row = row_of(each);
        const char *major = each->majors[ROCLOAD_OS_WINDOWS];

        if (row && table->finder)
            rocload_os_set(&rocload_state_of(table, row)->major, (uintptr_t)major);
        for (size_t i = 0; !table->finder && i < target->order_count; i++)
            if (row == &table->libraries[target->order[i]] &&
                rocload_has_other_major(row->file, major))
                return rocload_set_error(error, ROCLOAD_VERSION_MISMATCH, row->name,
                                         "%s: this table has %s, but the stubs are for version %s",
                                         row->name, row->file, major);
    }
    return ROCLOAD_OK;
}

struct listener {
    const rocload_options *callers;
    int is_shut_down; /* a library of the plan is */
};

/* The trace tells which libraries the plan has. */
static void note_loaded(void *context, rocload_event event, const char *name, const char *detail)
{
    struct listener *listener = (struct listener *)context;

    for (rocload_stubbed_library *each = rocload_stubbed_libraries; each->name; each++) {
        const rocload_library *row = row_of(each);

        if (event != ROCLOAD_EVENT_SKIPPED && row && strcmp(row->name, name) == 0) {
            rocload_os_set(&each->is_loaded, 1);
            listener->is_shut_down |= rocload_os_get(&each->state) == LIBRARY_IS_SHUT_DOWN;
        }
    }
    if (listener->callers && listener->callers->trace)
        listener->callers->trace(listener->callers->trace_context, event, name, detail);
}

static void bind_loaded(rocload_error *error)
{
    rocload_status status = ROCLOAD_OK;

    rocload_os_hold_forks();
    for (rocload_stubbed_library *each = rocload_stubbed_libraries;
         each->name && status == ROCLOAD_OK; each++)
        if (rocload_os_get(&each->is_loaded) && rocload_os_get(&each->state) == LIBRARY_IS_UNBOUND)
            status = bind_library(each,
                                  (void *)rocload_os_get(
                                      &rocload_state_of(rocload_get_table(), row_of(each))->handle),
                                  error);
    rocload_os_release_forks();
}

static void load_and_bind(const rocload_library *target, const rocload_options *options,
                          rocload_error *error)
{
    struct listener listener = {options, 0};
    rocload_options own = {NULL, NULL, 0, 0, NULL, NULL};

    own = options ? *options : own;
    own.trace = note_loaded;
    own.trace_context = &listener;
    if (target->order_count && insist_on_versions(target, error) == ROCLOAD_OK)
        rocload_load(target, NULL, 1, &own, error);
    if (error->status == ROCLOAD_OK && listener.is_shut_down)
        refuse_at_exit(error);
    else if (error->status == ROCLOAD_OK)
        bind_loaded(error);
}

rocload_status rocload_bind(const char *name, const rocload_options *options, rocload_error *error)
{
    rocload_stubbed_library *library = name ? find_stubbed(name) : NULL;
    rocload_error spare;
    const rocload_library *target =
        rocload_look_up(rocload_get_table(), name, error = error ? error : &spare);

    if (name && !library && !(target && (target->flags & ROCLOAD_IS_LIST)))
        return refuse_unstubbed(name, error);
    if (library && rocload_os_get(&library->state) == LIBRARY_IS_SHUT_DOWN)
        return refuse_at_exit(error);
    if (target && library && row_of(library))
        target = row_of(library);
    if (target && library && (!target->file || rocload_os_get(&library->state) == LIBRARY_IS_BOUND))
        rocload_open(target->name, options, error);
    else if (target)
        load_and_bind(target, options, error);
    return error->status;
}

static int compare_with_stub(const void *name, const void *stub)
{
    return strcmp((const char *)name, ((const rocload_stub *)stub)->name);
}

int rocload_has(const char *function)
{
    for (const rocload_stubbed_library *each = rocload_stubbed_libraries; function && each->name;
         each++) {
        rocload_stub *stub = (rocload_stub *)bsearch(function, each->stubs, each->count,
                                                     sizeof *stub, compare_with_stub);

        if (stub)
            return (rocload_os_get(&stub->flags) & ROCLOAD_STUB_IS_BOUND) != 0;
    }
    return 0;
}
