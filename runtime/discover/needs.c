/* From the target to all that it needs in one root: what the files import, and what the table
 * declares. */
#include "discovery.h"

#include <string.h>

struct gathering {
    rocload_discovery *discovery;
    rocload_attempt *attempt;
    /* A root may hold two versions of a library. This is the name of the one that is loaded or is
     * imported, for each row of the portable table; or NULL. */
    const char **versions;
    int must_restart; /* another version has been taken already */
};

static const char **version_of(const struct gathering *gathering, const rocload_library *library)
{
    return &gathering->versions[rocload_index_of(&gathering->discovery->portable->table, library)];
}

static int has_flag(const struct gathering *gathering, const rocload_library *library,
                    unsigned flag)
{
    return library && (rocload_entry_of(gathering->discovery, library)->flags & flag);
}

static rocload_need *add_need(struct gathering *gathering, const rocload_library *library,
                              const rocload_need *dependent)
{
    rocload_need *need = ROCLOAD_NEW(gathering->discovery, rocload_need, 1);

    need->library = library;
    need->package = library ? library->package : dependent->package;
    need->row = (unsigned)gathering->attempt->needs.count;
    rocload_push(gathering->discovery, &gathering->attempt->needs, need);
    return need;
}

/* The need of `library`, which may be NULL, whose file the loader knows by `name`; or NULL. */
static rocload_need *find_need(const struct gathering *gathering, const rocload_library *library,
                               const char *name)
{
    const rocload_list *needs = &gathering->attempt->needs;

    rocload_charge(gathering->discovery, needs->count);
    for (size_t i = 0; i < needs->count; i++) {
        rocload_need *need = rocload_need_at(needs, i);

        if (need->library == library && need->file &&
            rocload_same_name(ROCLOAD_HOST_FORMAT, rocload_loader_name(need->file), name))
            return need;
    }
    return NULL;
}

static rocload_need *need_file(struct gathering *gathering, const rocload_library *library,
                               const rocload_need *dependent, const rocload_file *file)
{
    rocload_need *need = find_need(gathering, library, rocload_loader_name(file));

    need = need ? need : add_need(gathering, library, dependent);
    need->file = need->file ? need->file : file;
    return need;
}

/* One without a file that may be for the name `imported`; or, if that is NULL, for any. */
static rocload_need *find_absent(const struct gathering *gathering, const rocload_library *library,
                                 const char *imported)
{
    const rocload_list *needs = &gathering->attempt->needs;

    rocload_charge(gathering->discovery, needs->count);
    for (size_t i = 0; i < needs->count; i++) {
        rocload_need *need = rocload_need_at(needs, i);

        if (need->library == library && need->wanted &&
            (!imported || !need->importer || strcmp(need->wanted, imported) == 0))
            return need;
    }
    return NULL;
}

/* `other` is a version that will not do, or NULL. `importer` wants the file `imported`, which says
 * more than the table can; both are NULL if it is the table that insists. */
static rocload_need *need_absent(struct gathering *gathering, const rocload_library *library,
                                 const rocload_file *other, const rocload_need *importer,
                                 const char *imported)
{
    rocload_need *need = find_absent(gathering, library, imported);

    need = need ? need : add_need(gathering, library, NULL);
    need->other = need->other ? need->other : other;
    if (!need->importer) {
        need->importer = importer;
        need->wanted = importer ? imported : library->file;
    }
    return need;
}

static void add_link(struct gathering *gathering, rocload_need *from, const rocload_need *to,
                     rocload_edge_kind kind, int optional)
{
    rocload_link *link = ROCLOAD_NEW(gathering->discovery, rocload_link, 1);

    link->to = to;
    link->kind = kind;
    link->optional = optional;
    if (to != from)
        rocload_push(gathering->discovery, &from->links, link);
}

/* A file's own root comes first. Only what it cannot do without may come from another. */
static rocload_list roots_to_search(struct gathering *gathering, const rocload_library *library,
                                    const rocload_file *dependent, int may_leave_root)
{
    rocload_discovery *discovery = gathering->discovery;
    rocload_root *shared = gathering->attempt->root;
    rocload_list roots = {NULL, 0, 0};

    if (dependent)
        rocload_push(discovery, &roots, dependent->folder->root);
    if (dependent && !may_leave_root)
        return roots;
    if (shared && !(dependent && dependent->folder->root == shared))
        rocload_push(discovery, &roots, shared);
    rocload_add_package_roots(discovery, &roots, library);
    return roots;
}

/* Entries */

/* The name of the file whose release the library should be of, or NULL. HIP sets the release,
 * unless it comes from a package's own root: the Windows driver has one for each SDK. */
static const char *name_of_partner(struct gathering *gathering, const rocload_root *root,
                                   const rocload_library *library)
{
    rocload_discovery *discovery = gathering->discovery;
    const rocload_library *partner = rocload_partner_of(discovery, library);
    rocload_root *shared = gathering->attempt->root;
    const rocload_file *file;

    if (partner && *version_of(gathering, partner))
        return *version_of(gathering, partner);
    if (!partner || !shared ||
        (root == shared && rocload_is_row(discovery, library, ROCLOAD_HIP_STEM)))
        return NULL;
    file = rocload_find_accepted(discovery, shared, partner, NULL);
    return file ? rocload_loader_name(file) : NULL;
}

static const rocload_file *find_entry(struct gathering *gathering, rocload_root *root,
                                      const rocload_library *library)
{
    rocload_discovery *discovery = gathering->discovery;
    rocload_query query = {library, *version_of(gathering, library), NULL};
    const rocload_file *file = query.pattern ? rocload_look_in(discovery, root, &query) : NULL;

    if (!file)
        file = rocload_find_accepted(discovery, root, library,
                                     name_of_partner(gathering, root, library));
    return file ? file : rocload_find_any_version(discovery, root, library);
}

/* `dependent` is NULL for what the call asks for. */
static rocload_need *need_entry(struct gathering *gathering, const rocload_library *library,
                                const rocload_file *dependent, int may_leave_root)
{
    rocload_discovery *discovery = gathering->discovery;
    rocload_list roots = roots_to_search(gathering, library, dependent, may_leave_root);
    /* The name in a derived entry is no promise, but only what the builder had. */
    int takes_any = library != discovery->target &&
                    has_flag(gathering, library, ROCLOAD_IS_DERIVED) &&
                    !has_flag(gathering, library, ROCLOAD_IS_STRICT);
    const rocload_file *other = NULL;

    for (size_t i = 0; i < roots.count; i++) {
        const rocload_file *file = find_entry(gathering, rocload_root_at(&roots, i), library);

        if (!file)
            continue;
        if (rocload_is_other_major(discovery, library, file))
            other = other ? other : file;
        else if (takes_any || rocload_accepts_file(rocload_entry_of(discovery, library), file))
            return need_file(gathering, library, NULL, file);
        else if (!other && rocload_owner_of(discovery, file->name) == library)
            other = file;
    }
    return need_absent(gathering, library, other, NULL, NULL);
}

static void follow_declared(struct gathering *gathering, rocload_need *need)
{
    const rocload_discovery *discovery = gathering->discovery;
    const rocload_table *table = &discovery->portable->table;

    for (size_t i = 0; i < need->library->edge_count; i++) {
        const rocload_edge *edge = &need->library->edges[i];
        const rocload_library *library = &table->libraries[edge->library];
        int is_derived = has_flag(gathering, library, ROCLOAD_IS_DERIVED);
        int is_opened = (edge->flags & ROCLOAD_IS_OPENED) != 0;
        int optional = is_derived || (rocload_edge_flags(table, edge) & ROCLOAD_IS_OPTIONAL);
        /* Another release's comgr would load, and then fail in a compile. */
        int must_be_beside = rocload_is_row(discovery, need->library, ROCLOAD_HIPRTC_STEM) &&
                             !rocload_is_row(discovery, library, ROCLOAD_HIP_STEM);
        const rocload_need *to =
            need_entry(gathering, library, need->file, !optional && !is_opened && !must_be_beside);

        if (to->file || !is_derived)
            add_link(gathering, need, to, is_opened ? ROCLOAD_EDGE_OPEN : ROCLOAD_EDGE_DEPENDENCY,
                     optional);
    }
}

/* Imports */

static void settle_version(struct gathering *gathering, const rocload_need *imported)
{
    const rocload_library *library = imported->library;
    const rocload_list *needs = &gathering->attempt->needs;

    if (!library || *version_of(gathering, library) ||
        !rocload_accepts_file(rocload_entry_of(gathering->discovery, library), imported->file))
        return;
    *version_of(gathering, library) = imported->file->name;
    for (size_t i = 0; i < needs->count; i++) {
        const rocload_need *need = rocload_need_at(needs, i);

        gathering->must_restart |= need != imported && need->library == library && need->file;
    }
}

/* A file that another cannot be loaded without. An `accept` holds for it too. */
static rocload_need *need_linked(struct gathering *gathering, const rocload_library *library,
                                 const rocload_need *dependent, const rocload_file *file)
{
    rocload_need *need;

    if (has_flag(gathering, library, ROCLOAD_IS_STRICT) &&
        !rocload_accepts_file(rocload_entry_of(gathering->discovery, library), file))
        return need_absent(gathering, library, file, NULL, NULL);
    need = need_file(gathering, library, dependent, file);
    settle_version(gathering, need);
    return need;
}

/* `other` is set to a file of ROCm's own that is of another version than the import's. */
static const rocload_file *find_imported(struct gathering *gathering, const rocload_file *importer,
                                         rocload_query query, int is_required,
                                         const rocload_file **other)
{
    rocload_discovery *discovery = gathering->discovery;
    rocload_list roots = roots_to_search(gathering, query.library, importer, is_required);

    for (size_t i = 0; i < roots.count; i++, query.first = NULL) {
        const rocload_file *file =
            rocload_find_import(discovery, rocload_root_at(&roots, i), &query);

        if (file)
            return file;
        if (is_required && !*other)
            *other = rocload_find_any_version(discovery, rocload_root_at(&roots, i), query.library);
    }
    return NULL;
}

/* NULL if the import is left to the OS loader. ROCm's own never are, but for those that are
 * deferred: the loader might find another release. */
static rocload_need *need_import(struct gathering *gathering, const rocload_need *importer,
                                 const rocload_list *search_path, const char *name, int is_deferred)
{
    rocload_discovery *discovery = gathering->discovery;
    const rocload_library *library = rocload_owner_of(discovery, name);
    int is_own = rocload_is_own(discovery, library);
    rocload_query query = {library, name, search_path};
    rocload_need *need = find_need(gathering, library, name);
    const rocload_file *other = NULL;
    const rocload_file *file =
        need ? need->file
             : find_imported(gathering, importer->file, query, is_own && !is_deferred, &other);

    if (!file && is_own && !is_deferred)
        return need_absent(gathering, library, other, importer, name);
    if (!file || (!need && !is_own && rocload_is_left_to_loader(discovery, file)))
        return NULL;
    return need_linked(gathering, library, importer, file);
}

static void follow_imports(struct gathering *gathering, rocload_need *need)
{
    rocload_discovery *discovery = gathering->discovery;
    const rocload_library *owner = rocload_owner_of(discovery, need->file->name);
    rocload_search_path search_path = rocload_search_path_of(discovery, need->file);

    /* Two entries end at one file, as hiprtc and HIP 5 do. What the owner declares holds for both.
     */
    if (need->library && owner && owner != need->library)
        add_link(gathering, need, need_linked(gathering, owner, NULL, need->file),
                 ROCLOAD_EDGE_IMPORT, 0);
    for (size_t i = 0; i < need->file->imports.count; i++) {
        const char *name = rocload_text_at(&need->file->imports, i);
        int is_deferred = i >= need->file->needed_count;
        const rocload_need *to;

        if (rocload_is_system_import(discovery, name))
            continue;
        to = need_import(gathering, need, &search_path.inside, name, is_deferred);
        if (to)
            add_link(gathering, need, to, ROCLOAD_EDGE_IMPORT, is_deferred);
        else if (!is_deferred && !rocload_may_be_outside(discovery, &search_path, name))
            rocload_push(discovery, &need->left_to_loader, name);
        if (to && to->file && !rocload_loader_takes(discovery, &search_path, name, to->file))
            need->unmatched = name;
    }
}

static void gather_once(struct gathering *gathering, rocload_root *root)
{
    const rocload_library *target = gathering->discovery->target;
    rocload_attempt *attempt = ROCLOAD_NEW(gathering->discovery, rocload_attempt, 1);

    gathering->attempt = attempt;
    gathering->must_restart = 0;
    attempt->root = root;
    attempt->target =
        target->file ? need_entry(gathering, target, NULL, 1) : add_need(gathering, target, NULL);
    for (size_t i = 0; i < attempt->needs.count; i++) {
        rocload_need *need = rocload_need_at(&attempt->needs, i);

        if (need->file && need->file->status == ROCLOAD_OK)
            follow_imports(gathering, need);
        if (need->library && !need->wanted)
            follow_declared(gathering, need);
    }
}

rocload_attempt *rocload_gather_needs(rocload_discovery *discovery, rocload_root *root)
{
    const rocload_table *table = &discovery->portable->table;
    struct gathering gathering = {discovery, NULL,
                                  ROCLOAD_NEW(discovery, const char *, table->count), 0};

    for (size_t i = 0; i < table->count; i++)
        gathering.versions[i] = rocload_loaded_name(discovery, &table->libraries[i]);
    do /* each further round has one more version settled */
        gather_once(&gathering, root);
    while (gathering.must_restart);
    return gathering.attempt;
}
