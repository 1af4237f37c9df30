/* What one call leaves for the next: which file each entry has been loaded from, and its handle. */
#include "discovery.h"

#include <string.h>

const char *rocload_intern(const char *name)
{
    static char names[16 * 1024];
    size_t size = strlen(name) + 1;
    char *at = names;
    int fits;

    rocload_os_hold_forks();
    rocload_os_lock();
    while (*at && strcmp(at, name) != 0)
        at += strlen(at) + 1;
    fits = *at || size < (size_t)(names + sizeof names - at);
    if (!*at && fits)
        memcpy(at, name, size);
    rocload_os_unlock();
    rocload_os_release_forks();
    return fits && *name ? at : NULL;
}

static uintptr_t *record_of(const rocload_discovery *discovery, const rocload_library *library)
{
    return &discovery->portable
                ->loaded_names[rocload_index_of(&discovery->portable->table, library)];
}

static int is_in_process(rocload_discovery *discovery, const char *name)
{
    rocload_os_query query = {"/", name, name, 0, NULL, discovery->scratch.loaded_path};

    return rocload_os_find_loaded(&query, &discovery->census) != ROCLOAD_OS_NOT_LOADED;
}

/* The program may link HIP itself, or be a plugin of one that does. */
const char *rocload_loaded_name(rocload_discovery *discovery, const rocload_library *library)
{
    const rocload_entry *entry = rocload_entry_of(discovery, library);
    const char *name = (const char *)rocload_os_get(record_of(discovery, library));

    if (name || !(entry->flags & ROCLOAD_IS_STRICT))
        return name;
    for (const char *const *each = entry->accept; *each; each++)
        if (!strchr(*each, '*') && rocload_has_stem(entry, *each) &&
            is_in_process(discovery, *each))
            return *each;
    return NULL;
}

/* Whether the need's file is the one that its entry has been loaded from. */
static int is_as_loaded(rocload_discovery *discovery, const rocload_need *need)
{
    const char *name =
        need->library && need->file ? rocload_loaded_name(discovery, need->library) : NULL;

    return name && rocload_same_name(ROCLOAD_HOST_FORMAT, name, rocload_loader_name(need->file));
}

static void copy_state(rocload_state *to, rocload_state *from)
{
    rocload_os_set(&to->identity, rocload_os_get(&from->identity));
    rocload_os_set(&to->handle, rocload_os_get(&from->handle));
}

void rocload_recall_states(rocload_discovery *discovery)
{
    const rocload_attempt *attempt = discovery->attempt;

    for (size_t i = 0; i < attempt->needs.count; i++) {
        const rocload_need *need = rocload_need_at(&attempt->needs, i);

        if (is_as_loaded(discovery, need))
            copy_state(&attempt->table.states[i],
                       rocload_state_of(&discovery->portable->table, need->library));
    }
}

/* A process has one version of an entry that is asked for or that has an `accept`. What only an
 * optional edge leads to does not count: the Windows driver has a comgr beside the SDK's. */
static int stands_for_entry(const rocload_discovery *discovery, const rocload_need *need)
{
    unsigned flags = discovery->attempt->flags[need->row];

    return need->library && need->file &&
           ((flags & ROCLOAD_ASKED_FOR) ||
            ((flags & ROCLOAD_MUST_EXIST) &&
             rocload_accepts_file(rocload_entry_of(discovery, need->library), need->file)));
}

int rocload_is_second_version(rocload_discovery *discovery, const rocload_need *need)
{
    rocload_request *request = discovery->request;
    const char *name =
        stands_for_entry(discovery, need) ? rocload_loaded_name(discovery, need->library) : NULL;
    rocload_os_query query = {name, name, name, 0, NULL, request->loaded_path};

    if (!name || is_as_loaded(discovery, need) ||
        !((request->flags[need->row] & ROCLOAD_ASKED_FOR) ||
          (rocload_entry_of(discovery, need->library)->flags & ROCLOAD_IS_STRICT)))
        return 0;
    query.path = need->file->path;
    rocload_path_copy(request->path, query.path);
    return rocload_find_copy(rocload_state_of(&discovery->portable->table, need->library), &query,
                             &discovery->census) != ROCLOAD_OS_NOT_LOADED;
}

static void record_states(rocload_discovery *discovery)
{
    const rocload_attempt *attempt = discovery->attempt;

    for (size_t i = 0; i < attempt->needs.count; i++) {
        const rocload_need *need = rocload_need_at(&attempt->needs, i);

        if (!attempt->table.states[i].handle || !stands_for_entry(discovery, need) ||
            (rocload_loaded_name(discovery, need->library) && !is_as_loaded(discovery, need)))
            continue;
        copy_state(rocload_state_of(&discovery->portable->table, need->library),
                   &attempt->table.states[i]);
        rocload_os_set(record_of(discovery, need->library),
                       (uintptr_t)rocload_intern(rocload_loader_name(need->file)));
    }
}

/* The core knows a copy by its file's name, and so would load a second version beside the first. */
static rocload_status leave_out_second_versions(rocload_request *request)
{
    for (size_t step = 0; step < request->target->order_count; step++) {
        unsigned char *flags = rocload_set_current(request, step);

        if (!rocload_is_second_version(request->discovery,
                                       rocload_current_need(request->discovery)))
            continue;
        if (!rocload_may_reuse(request->current, request->options->reuse))
            return ROCLOAD_CONFLICT;
        request->needed_reuse |= !rocload_may_reuse(request->current, 0);
        if (*flags & ROCLOAD_DEPENDENCY) /* its importer will have no other */
            continue;
        *flags &= (unsigned char)~ROCLOAD_FOUND;
        rocload_trace(request, ROCLOAD_EVENT_REUSED, request->loaded_path);
    }
    return ROCLOAD_OK;
}

rocload_status rocload_load_found(rocload_request *request)
{
    rocload_discovery *discovery = request->discovery;
    rocload_status status;

    rocload_recall_states(discovery);
    status = leave_out_second_versions(request);
    if (status == ROCLOAD_OK)
        status = rocload_load(request);
    record_states(discovery);
    return status;
}
