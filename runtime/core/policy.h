/* The decisions of a preload. The core acts on them, and the explainer and the scan foresee them.
 * `flags` has a byte of ROCLOAD_WANTED and so on for each library in the table. */
#ifndef ROCLOAD_POLICY_H
#define ROCLOAD_POLICY_H

#include "resolve.h"

/* The folders of its package where a library is looked for, in order; NULL past the last. `own` is
 * its "directory" or NULL, and `usual` is the platform's. */
ROCLOAD_INLINE const char *rocload_directory_at(const char *own, const char *usual, size_t index)
{
    if (index == 0)
        return own ? own : usual;
    return index == 1 && !own ? "." : NULL;
}

/* Whether a loaded copy from another file may stand in. `reuse` is the caller's option. */
ROCLOAD_INLINE int rocload_may_reuse(const rocload_library *library, int reuse)
{
    return reuse || (library->flags & ROCLOAD_IS_REUSABLE);
}

/* Finds the process's copy of a library, and compares it with the query's file. Unlike glibc,
 * Windows does not remember which file that was. */
ROCLOAD_INLINE rocload_os_copy rocload_find_copy(rocload_state *state, rocload_os_query *query,
                                                 rocload_os_census *census)
{
    uintptr_t identity = ROCLOAD_OS_WINDOWS ? rocload_os_get(&state->identity) : 0;
    rocload_os_copy copy;

    query->known = (void *)rocload_os_get(&state->handle);
    copy = rocload_os_find_loaded(query, census);
    return copy == ROCLOAD_OS_SAME_FILE && identity && identity != query->identity
               ? ROCLOAD_OS_OTHER_FILE
               : copy;
}

/* An edge's own flags, and those of the library that it leads to. */
ROCLOAD_INLINE unsigned rocload_edge_flags(const rocload_table *table, const rocload_edge *edge)
{
    return edge->flags | table->libraries[edge->library].flags;
}

/* Whether something that the library cannot do without is absent or has failed. */
ROCLOAD_INLINE int rocload_lacks_dependency(const rocload_table *table, const unsigned char *flags,
                                            const rocload_library *library)
{
    for (size_t i = 0; i < library->edge_count; i++) {
        const rocload_edge *edge = &library->edges[i];
        unsigned edge_flags = rocload_edge_flags(table, edge);

        if (edge_flags & ROCLOAD_IS_OPENED)
            continue;
        if ((flags[edge->library] & ROCLOAD_FAILED) ||
            ((flags[edge->library] & ROCLOAD_ABSENT) && !(edge_flags & ROCLOAD_IS_OPTIONAL)))
            return 1;
    }
    return 0;
}

/* Whether a library that is not in the process yet, and need not load, is left out untried. The
 * loader might find a damaged file, or a foreign one, for what it lacks. */
ROCLOAD_INLINE int rocload_must_skip(const rocload_table *table, const unsigned char *flags,
                                     const rocload_library *library, unsigned own_flags)
{
    return !(own_flags & ROCLOAD_MUST_LOAD) && rocload_lacks_dependency(table, flags, library);
}

/* An ELF dependency may count on its importers for symbols that it does not link itself. If it has
 * undefined ones, a preload binds it lazily, or else postpones it. */
ROCLOAD_INLINE int rocload_may_be_underlinked(const rocload_library *library,
                                              const rocload_library *target, unsigned own_flags)
{
    return (own_flags & ROCLOAD_DEPENDENCY) && library != target;
}

/* Whether an ELF library that has failed is tried again after the others. Lazy binding cannot put
 * off data symbols or -z now, but an importer may load the library by its own search path. That is
 * not tried if this process's search is sure to find another file than `path`; NULL: there is no
 * such process. */
ROCLOAD_INLINE int rocload_may_postpone(const rocload_table *table, const unsigned char *flags,
                                        const rocload_library *library, unsigned own_flags,
                                        int is_underlinked, const char *path)
{
    return (own_flags & ROCLOAD_MUST_LOAD) &&
           (is_underlinked || rocload_lacks_dependency(table, flags, library)) &&
           !(path && rocload_os_is_shadowed(library->file, path));
}

#endif
