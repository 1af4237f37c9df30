/* One root, tried for one call. The core selects and loads in its table as in a fixed one. */
#include "discovery.h"

#include <stdio.h>

rocload_need *rocload_current_need(const rocload_discovery *discovery)
{
    const rocload_request *request = discovery->request;

    return rocload_need_at(&discovery->attempt->needs,
                           rocload_index_of(request->table, request->current));
}

/* Notes what else the root has, for the status of each file that is not there. */
static void examine_absences(rocload_discovery *discovery, const rocload_attempt *attempt)
{
    const rocload_root *root = attempt->root;

    for (size_t i = 0; root && i < attempt->needs.count; i++) {
        rocload_need *need = rocload_need_at(&attempt->needs, i);

        if (!need->wanted)
            continue;
        need->is_unchosen =
            rocload_find_folder_with(discovery, &root->unchosen, need->library, NULL) != NULL;
        for (size_t j = 0; j < attempt->needs.count && !need->expected_in; j++) {
            const rocload_need *found = rocload_need_at(&attempt->needs, j);

            if (found->file && found->library && found->package == need->package)
                need->expected_in = found->file->folder;
        }
        rocload_charge(discovery, attempt->needs.count);
        if (!need->expected_in)
            need->expected_in =
                rocload_find_folder_with(discovery, &root->folders, NULL, need->package);
    }
}

rocload_attempt *rocload_new_attempt(rocload_discovery *discovery, rocload_root *root)
{
    rocload_attempt *attempt = rocload_gather_needs(discovery, root);

    examine_absences(discovery, attempt);
    rocload_make_table(discovery, attempt);
    return attempt;
}

rocload_status rocload_use_attempt(rocload_discovery *discovery, rocload_attempt *attempt)
{
    rocload_request *request = discovery->request;
    rocload_status status;

    discovery->attempt = attempt;
    request->table = &attempt->table;
    request->target = request->current = &attempt->table.libraries[attempt->target->row];
    request->flags = attempt->flags;
    request->wording = NULL;
    request->error->trust = attempt->root ? attempt->root->trust : ROCLOAD_TRUST_ALL;
    if (!rocload_path_copy(request->error->root, attempt->root ? attempt->root->name : ""))
        return ROCLOAD_PATH_TOO_LONG;
    status = rocload_select(request);
    request->choice.family_fits = attempt->root && attempt->root->family_fits;
    return status;
}

static rocload_status locate_absent(rocload_request *request, const rocload_need *need)
{
    const rocload_root *root = request->discovery->attempt->root;
    unsigned flags = request->flags[need->row];

    if (need->is_unchosen) {
        snprintf(request->choice.candidates, sizeof request->choice.candidates, "%s",
                 root->families);
        return request->package_status = ROCLOAD_AMBIGUOUS_FAMILY;
    }
    if (root && root->unreadable && !need->other &&
        (flags & (ROCLOAD_MUST_EXIST | ROCLOAD_ASKED_FOR))) {
        rocload_path_copy(request->path, root->unreadable);
        request->reason = root->reason;
        return request->package_status = ROCLOAD_UNREADABLE;
    }
    if (!need->expected_in)
        return request->package_status = ROCLOAD_MISSING_PACKAGE;
    rocload_path_copy(request->choice.folder, need->expected_in->path);
    return ROCLOAD_MISSING_FILE;
}

rocload_status rocload_locate_need(rocload_request *request, int is_found)
{
    const rocload_need *need = rocload_current_need(request->discovery);

    request->package_status = ROCLOAD_OK;
    request->choice.folder[0] = '\0'; /* the paths of data are absolute */
    if (!need->file)
        return locate_absent(request, need);
    rocload_path_copy(request->path, need->file->path);
    if (rocload_is_untrusted(need->file)) {
        request->reason = need->file->reason;
        return ROCLOAD_UNREADABLE;
    }
    request->identity = need->file->identity;
    /* It may have been replaced since; but selection comes right after the search. */
    if (!is_found && (request->flags[need->row] & ROCLOAD_FOUND))
        rocload_os_stat(request->path, &request->identity);
    return ROCLOAD_OK;
}

rocload_status rocload_inspect_need(rocload_request *request, rocload_file_facts *facts)
{
    const rocload_file *file = rocload_current_need(request->discovery)->file;

    if (!request->identity || request->identity != file->identity || file->has_stray_name)
        return rocload_inspect(request, facts);
    facts->identity = file->identity;
    snprintf(facts->soname, sizeof facts->soname, "%s", file->soname);
    facts->stray_name[0] = '\0';
    request->reason = file->reason;
    return file->status;
}
