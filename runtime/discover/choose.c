/* Choosing among the roots: the first that can serve the call, or else the one that came nearest.
 */
#include "discovery.h"

#include <string.h>

/* Worst first. */
enum fitness {
    IS_EMPTY,
    IS_UNREADABLE,
    HAS_OTHER_PARTS,   /* of ROCm, but nothing that is asked for */
    HAS_WHAT_IS_ASKED, /* damaged, incomplete or of another release */
    LACKS_IMPORT,      /* one that the OS loader would have to find; the loader has the last word */
    DEFERS,            /* it has ROCm, and all that is asked for comes from a package's own roots */
    SERVES
};

struct root_search {
    rocload_discovery *discovery;
    rocload_attempt *best;
    enum fitness best_fitness;
};

static int is_in_package_root(rocload_discovery *discovery, const rocload_need *need,
                              const rocload_file *file)
{
    rocload_list roots = {NULL, 0, 0};

    rocload_add_package_roots(discovery, &roots, need->library);
    for (size_t i = 0; i < roots.count; i++)
        if (rocload_same_name(ROCLOAD_HOST_FORMAT, rocload_root_at(&roots, i)->path,
                              file->folder->root->path))
            return 1;
    return 0;
}

/* Whether the attempt's own root has a need with one of these flags; in any version, if it fails.
 */
static int holds_any(rocload_discovery *discovery, unsigned flags, int has_failed)
{
    const rocload_attempt *attempt = discovery->attempt;

    for (size_t i = 0; i < attempt->needs.count; i++) {
        const rocload_need *need = rocload_need_at(&attempt->needs, i);
        const rocload_file *file = need->file || !has_failed ? need->file : need->other;

        if (!need->library || !(attempt->flags[i] & flags))
            continue;
        if (need->is_unchosen ||
            (file && (!attempt->root || !is_in_package_root(discovery, need, file))))
            return 1;
    }
    return 0;
}

static enum fitness fitness_of(rocload_discovery *discovery, rocload_status status)
{
    const rocload_root *root = discovery->attempt->root;
    int has_rocm;

    if (status == ROCLOAD_OK && holds_any(discovery, ROCLOAD_ASKED_FOR | ROCLOAD_MUST_LOAD, 0))
        return SERVES;
    if (status != ROCLOAD_OK && rocload_is_untrusted(rocload_current_need(discovery)->file))
        return IS_UNREADABLE;
    if (status != ROCLOAD_OK && holds_any(discovery, ROCLOAD_ASKED_FOR, 1))
        return status == ROCLOAD_MISSING_DEPENDENCY ? LACKS_IMPORT : HAS_WHAT_IS_ASKED;
    has_rocm = root && rocload_find_folder_with(discovery, &root->folders, NULL, NULL);
    if (status == ROCLOAD_OK)
        return has_rocm && discovery->request->found > 0 ? DEFERS : IS_EMPTY;
    /* If a package's own root has what is asked for, the failure is not this root's. */
    if (!root || discovery->request->found > 0 || rocload_current_need(discovery)->other)
        return IS_EMPTY;
    return has_rocm ? HAS_OTHER_PARTS : root->hides_libraries ? IS_UNREADABLE : IS_EMPTY;
}

static rocload_status use_and_check(rocload_discovery *discovery, rocload_attempt *attempt)
{
    rocload_status status = rocload_use_attempt(discovery, attempt);

    return status == ROCLOAD_OK ? rocload_check_attempt(discovery) : status;
}

/* Returns whether it serves. `written` is its item of `roots`. With a NULL `root`, the packages'
 * own roots are tried alone. */
static int try_candidate(struct root_search *search, rocload_root *root, const char *written)
{
    rocload_discovery *discovery = search->discovery;
    rocload_attempt *attempt = rocload_new_attempt(discovery, root);
    rocload_status status = use_and_check(discovery, attempt);
    enum fitness fitness = fitness_of(discovery, status);

    if (fitness > search->best_fitness || (!root && !search->best)) {
        search->best = attempt;
        search->best_fitness = fitness;
    }
    if (fitness == DEFERS) /* nothing of it is loaded, so it is not to be pinned */
        discovery->request->error->root[0] = '\0';
    if (root && fitness < DEFERS)
        rocload_note_attempt(discovery, written, status, fitness != IS_EMPTY);
    return fitness >= DEFERS;
}

int rocload_has_installation(rocload_discovery *discovery, rocload_root *root)
{
    rocload_attempt *attempt = rocload_new_attempt(discovery, root);

    return fitness_of(discovery, use_and_check(discovery, attempt)) != IS_EMPTY;
}

int rocload_is_left_to_system(rocload_discovery *discovery, rocload_root *root, const char *written)
{
    const char *const *each = discovery->portable->table.roots;

    while (*each && strcmp(*each, ROCLOAD_SYSTEM_ROOT) != 0)
        each++;
    if (!*each || !rocload_match("$ORIGIN*", written, 0))
        return 0;
    rocload_list_folders(discovery, root);
    for (size_t i = 0; i < root->folders.count; i++)
        if (rocload_is_os_folder(discovery, rocload_folder_at(&root->folders, i)))
            return 1;
    return 0;
}

static int try_written(struct root_search *search, const char *written)
{
    const char *outcome;
    rocload_list roots = rocload_roots_for(search->discovery, written, &outcome);

    if (roots.count == 0 && outcome)
        rocload_note_tried(search->discovery, outcome);
    for (size_t i = 0; i < roots.count; i++) {
        rocload_root *root = rocload_root_at(&roots, i);

        if (root->is_tried || rocload_is_left_to_system(search->discovery, root, written))
            continue;
        if (try_candidate(search, root, written))
            return 1;
        root->is_tried = 1;
    }
    return 0;
}

static rocload_status search_written(rocload_discovery *discovery, const char *const *written)
{
    struct root_search search = {discovery, NULL, IS_EMPTY};
    rocload_request *request = discovery->request;
    rocload_status status;

    while (*written && !try_written(&search, *written))
        written++;
    if (*written || try_candidate(&search, NULL, NULL)) {
        rocload_push(discovery, &discovery->passed_over, NULL);
        request->passed_over = (const char *const *)discovery->passed_over.items;
        return ROCLOAD_OK;
    }
    status = search.best_fitness == LACKS_IMPORT ? rocload_use_attempt(discovery, search.best)
                                                 : use_and_check(discovery, search.best);
    request->roots_tried = rocload_join_texts(discovery, &discovery->tried, ", ");
    /* With no root, whatever is not there is not on the machine at all. */
    return status == ROCLOAD_MISSING_PACKAGE && !search.best->root &&
                   !rocload_current_need(discovery)->other
               ? ROCLOAD_NO_ROOT
               : status;
}

static rocload_status use_named(rocload_discovery *discovery, const char *name)
{
    const char *folder = rocload_folder_of_root(name);
    rocload_list roots = {NULL, 0, 0};
    rocload_status status = ROCLOAD_NO_ROOT;

    if (folder != name)
        rocload_add_system_roots(discovery, &roots, folder);
    else
        status = rocload_add_root(discovery, &roots, name, discovery->request->error->trust);
    discovery->request->not_found = name;
    if (status == ROCLOAD_NO_ROOT && roots.count == 0)
        discovery->request->wording = rocload_new_text(
            discovery, "it is to be loaded from %s, but there is no such folder", folder);
    return roots.count ? rocload_use_attempt(
                             discovery, rocload_new_attempt(discovery, rocload_root_at(&roots, 0)))
                       : status;
}

rocload_status rocload_choose_attempt(rocload_discovery *discovery, const void *named)
{
    static const char *const system_only[] = {ROCLOAD_SYSTEM_ROOT, NULL};
    /* It may be in the request's `path`. */
    const char *name = named ? rocload_copy_text(discovery, (const char *)named) : NULL;
    const char *major = discovery->request->major;
    const char *loaded = major ? rocload_loaded_name(discovery, discovery->target) : NULL;

    discovery->request->error->root[0] = '\0';
    discovery->request->found = 0;
    if (loaded && rocload_has_other_major(loaded, major)) {
        discovery->request->wording =
            rocload_new_text(discovery, "%s is loaded already; this program needs %s %s", loaded,
                             rocload_entry_of(discovery, discovery->target)->title, major);
        return ROCLOAD_VERSION_MISMATCH;
    }
    if (!name)
        return search_written(discovery, discovery->portable->table.roots);
    return strcmp(name, ROCLOAD_SYSTEM_ROOT) == 0 ? search_written(discovery, system_only)
                                                  : use_named(discovery, name);
}
