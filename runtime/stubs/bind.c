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

/* A portable table searches for the version. A fixed one has only the one file. */
static void *open_version(const char *name, const char *major, const rocload_options *options,
                          rocload_error *error)
{
    const rocload_table *table = rocload_get_table();
    const rocload_library *library = rocload_look_up(table, name, error);

    if (table->finder || !library || !library->file ||
        !rocload_has_other_major(library->file, major))
        return rocload_open_major(name, table->finder ? major : NULL, options, error);
    rocload_set_error(error, ROCLOAD_VERSION_MISMATCH, library->name,
                      "%s: this table has %s, but the stubs are for version %s", name,
                      library->file, major);
    return NULL;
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

rocload_status rocload_bind(const char *name, const rocload_options *options, rocload_error *error)
{
    rocload_stubbed_library *library = rocload_stubbed_libraries;
    rocload_error spare;
    rocload_status status;
    const char *major;
    void *handle;

    if (!name)
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT, "an argument is NULL");
    while (library->name && strcmp(library->name, name) != 0)
        library++;
    if (!library->name)
        return refuse_unstubbed(name, error);
    if (rocload_os_get(&library->state) == LIBRARY_IS_SHUT_DOWN)
        return rocload_end_early(error, ROCLOAD_LOAD_FAILED,
                                 "the exit handlers are running, and have unbound the stubs");
    error = error ? error : &spare;
    major = rocload_os_get(&library->state) == LIBRARY_IS_UNBOUND
                ? library->majors[ROCLOAD_OS_WINDOWS]
                : NULL;
    handle = open_version(name, major, options, error);
    if (error->status == ROCLOAD_SKIPPED && library->host) /* a fixed table gives a file one name */
        handle = open_version(library->host, major, options, error);
    if (!handle || rocload_os_get(&library->state) != LIBRARY_IS_UNBOUND)
        return error->status;
    rocload_os_hold_forks();
    status = bind_library(library, handle, error);
    rocload_os_release_forks();
    return status;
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
