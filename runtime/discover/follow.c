/* From the target to all that it needs under one root: what the files import, and what the table
 * declares. */
#include "discovery.h"

#include <string.h>

enum { IS_DECLARED = 64 }; /* a link's flag: the table has it, and not the file */

static const rocload_entry *entry_of(const rocload_discovery *discovery,
                                     const rocload_library *library)
{
    return rocload_entry_of(discovery->table, library);
}

static const char **version_of(const rocload_discovery *discovery, const rocload_library *library)
{
    return &discovery->versions[rocload_index_of(discovery->table, library)];
}

static int is_same_name(const char *a, const char *b)
{
    return rocload_same_name(ROCLOAD_HOST_FORMAT, a, b);
}

const rocload_library *rocload_row_with_stem(const rocload_table *table, const char *stem)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(rocload_entry_of(table, &table->libraries[i])->stem, stem) == 0)
            return &table->libraries[i];
    return NULL;
}

/* Steps */

/* The step of `library`, which may be NULL, whose file the loader knows by `name`; or NULL. With no
 * name, any that has no file. */
static rocload_step *find_step(const rocload_discovery *discovery, const rocload_library *library,
                               const char *name)
{
    const rocload_list *steps = &discovery->plan->steps;

    rocload_spend(discovery->work, steps->count);
    ROCLOAD_FOR_EACH (rocload_step *, step, *steps)
        if (step->library == library &&
            (name ? is_same_name(step->path ? step->facts->soname : step->file, name)
                  : !step->path))
            return step;
    return NULL;
}

/* Whether a process may well have a copy already, which will do as well. What the loader's own
 * search has led to, it would not look for then. */
static int is_reusable(rocload_discovery *discovery, const rocload_step *step)
{
    const char *name = step->file;

    return rocload_is_common(ROCLOAD_HOST_FORMAT, name) || rocload_is_callers(discovery, step) ||
           rocload_is_system_root(discovery->plan->root) ||
           (ROCLOAD_OS_WINDOWS && discovery->os_folders.count > 0 &&
            rocload_probe(discovery->work,
                          rocload_join(discovery->work,
                                       rocload_folder_at(&discovery->os_folders, 0)->path, name),
                          NULL) == ROCLOAD_OS_FILE);
}

static rocload_step *step_for_file(rocload_discovery *discovery, const rocload_library *library,
                                   const rocload_step *dependent, rocload_candidate *file)
{
    rocload_step *step = find_step(discovery, library, file->facts.soname);

    if (step)
        return step;
    step = rocload_add_step(discovery->plan, library);
    step->file = rocload_path_name(file->facts.path);
    if (!library) { /* it gets the name that a scan would give it */
        char stem[ROCLOAD_NAME_MAX];

        step->name = rocload_strdup(discovery->work, rocload_stem(step->file, stem));
        step->package = dependent->package;
    }
    step->facts = &file->facts;
    if (!rocload_is_own(discovery->table, library) && is_reusable(discovery, step))
        step->flags |= ROCLOAD_IS_REUSABLE;
    step->folder = "";
    step->path = file->is_untrusted ? NULL : file->facts.path;
    step->status = file->is_untrusted ? ROCLOAD_UNREADABLE : ROCLOAD_OK;
    step->problem = file->facts.problem;
    if (library && step->path && discovery->plan->request->wants_data)
        step->data = rocload_match_data(library, file);
    return step;
}

/* Says what the root has instead. `is_required` is for a step that must not be taken for absent. */
static void explain_absence(rocload_discovery *discovery, rocload_step *step, int is_imported,
                            int is_required)
{
    const rocload_layout *layout = discovery->layout;
    const rocload_entry *entry = entry_of(discovery, step->library);
    const rocload_folder *folder = rocload_find_folder_with(&layout->folders, NULL, step->package);

    for (size_t i = 0; !folder && i < discovery->plan->steps.count; i++) {
        const rocload_step *other = rocload_step_at(&discovery->plan->steps, i);

        if (other->path && other->library && other->package == step->package)
            folder = rocload_file_of(other)->folder;
    }
    if (rocload_find_folder_with(&layout->unchosen, step->library, NULL)) {
        step->status = ROCLOAD_AMBIGUOUS_FAMILY;
        step->problem = layout->ambiguity;
    } else if (is_required && (layout->problem || layout->unlisted)) {
        step->status = ROCLOAD_UNREADABLE;
        step->problem = layout->problem ? layout->problem : layout->unlisted;
    } else if (folder) {
        step->status = ROCLOAD_MISSING_FILE;
        step->folder = folder->path;
        step->problem = rocload_asprintf(discovery->work, "there is no %s in %s",
                                         is_imported || !entry->accept[0]
                                             ? step->file
                                             : rocload_list_choices(discovery->work, entry->accept),
                                         folder->path);
    } else {
        rocload_lack_package(discovery->plan, step, step->package, entry->title);
    }
}

/* `other` is a version that will not do, or NULL. `importer` wants the file `imported`, which says
 * more than the table can; both are NULL if it is the table that insists. */
static rocload_step *step_for_absence(rocload_discovery *discovery, const rocload_library *library,
                                      rocload_candidate *other, const rocload_step *importer,
                                      const char *imported, int is_required)
{
    rocload_step *step = find_step(discovery, library, imported);

    if (step)
        return step;
    step = rocload_add_step(discovery->plan, library);
    step->file = imported ? imported : step->file;
    if (other) {
        step->facts = &other->facts;
        step->folder = other->folder->path;
        step->status = ROCLOAD_VERSION_MISMATCH;
        step->problem =
            rocload_describe_mismatch(library, other, importer ? importer->file : NULL, imported);
    } else {
        explain_absence(discovery, step, imported != NULL, is_required);
    }
    return step;
}

/* Entries */

/* HIP and hiprtc belong together, though neither imports the other. This is the name of the file
 * whose release the library should be of, or NULL. HIP sets the release, unless it comes from a
 * package's own root: the Windows driver has one for each SDK. */
static const char *name_of_partner(rocload_discovery *discovery, const rocload_layout *layout,
                                   const rocload_library *library)
{
    int is_hip = strcmp(entry_of(discovery, library)->stem, ROCLOAD_HIP_STEM) == 0;
    rocload_query query = {NULL, NULL, {NULL, 0, 0}, NULL, NULL, NULL};
    const rocload_candidate *file;

    if (is_hip || strcmp(entry_of(discovery, library)->stem, ROCLOAD_HIPRTC_STEM) == 0)
        query.library = rocload_row_with_stem(discovery->table,
                                              is_hip ? ROCLOAD_HIPRTC_STEM : ROCLOAD_HIP_STEM);
    if (!query.library || *version_of(discovery, query.library))
        return query.library ? *version_of(discovery, query.library) : NULL;
    if (is_hip && layout == discovery->layout)
        return NULL;
    query.patterns = entry_of(discovery, query.library)->accept;
    file = rocload_match_file(discovery->layout, &query);
    return file && rocload_accepts_file(entry_of(discovery, query.library), &file->facts)
               ? file->facts.soname
               : NULL;
}

/* `dependent` has no file for what the call asks for. */
static rocload_step *step_for_entry(rocload_discovery *discovery, const rocload_library *library,
                                    const rocload_step *dependent, int may_leave_root,
                                    int is_required)
{
    const rocload_request *request = discovery->plan->request;
    const rocload_entry *entry = entry_of(discovery, library);
    rocload_places places =
        rocload_places_for(discovery, library, dependent, library->file, may_leave_root);
    rocload_query query = {library, entry->accept,   {NULL, 0, 0}, *version_of(discovery, library),
                           NULL,    dependent->facts};
    /* The name in a derived entry is no promise, but only what the builder had. */
    int takes_any = library != request->target && entry->flags == ROCLOAD_IS_DERIVED;
    rocload_step *step = query.soname ? find_step(discovery, library, query.soname) : NULL;
    rocload_candidate *other = NULL;
    rocload_layout *layout;

    for (size_t i = 0;
         !step && (layout = rocload_next_layout(discovery, &places, i, &query)) != NULL; i++) {
        rocload_candidate *file;

        query.partner = name_of_partner(discovery, layout, library);
        file = rocload_match_file(layout, &query);
        if (!file)
            continue;
        if (rocload_is_other_major(request, library, file->facts.soname))
            other = other ? other : file;
        else if (takes_any || rocload_accepts_file(entry, &file->facts))
            step = step_for_file(discovery, library, NULL, file);
        else if (!other &&
                 rocload_owner_of(discovery->table, rocload_path_name(file->facts.path)) == library)
            other = file;
    }
    return step ? step : step_for_absence(discovery, library, other, NULL, NULL, is_required);
}

static void follow_declared(rocload_discovery *discovery, rocload_step *step)
{
    int is_hiprtc = strcmp(entry_of(discovery, step->library)->stem, ROCLOAD_HIPRTC_STEM) == 0;

    for (size_t i = 0; i < step->library->edge_count; i++) {
        const rocload_edge *edge = &step->library->edges[i];
        const rocload_library *library = &discovery->table->libraries[edge->library];
        const rocload_entry *entry = entry_of(discovery, library);
        unsigned flags = rocload_edge_flags(discovery->table, edge) |
                         (entry->flags & ROCLOAD_IS_DERIVED ? (unsigned)ROCLOAD_IS_OPTIONAL : 0U);
        int is_required = !step->file || !(flags & (ROCLOAD_IS_OPTIONAL | ROCLOAD_IS_OPENED));
        /* Another release's comgr would load, and then fail in a compile. */
        int must_be_beside = is_hiprtc && strcmp(entry->stem, ROCLOAD_HIP_STEM) != 0;
        rocload_step *to =
            step_for_entry(discovery, library, step, is_required && !must_be_beside, is_required);

        if (to != step && (to->path || !(entry->flags & ROCLOAD_IS_DERIVED)))
            rocload_add_link(discovery->plan, step, to, flags | IS_DECLARED);
    }
}

/* Imports */

/* A file that another cannot be loaded without. An `accept` holds for it too. */
static rocload_step *step_for_linked(rocload_discovery *discovery, const rocload_library *library,
                                     const rocload_step *importer, rocload_candidate *file)
{
    int is_accepted = library && rocload_accepts_file(entry_of(discovery, library), &file->facts);
    rocload_step *step;

    if ((library && !is_accepted && (entry_of(discovery, library)->flags & ROCLOAD_IS_STRICT)) ||
        rocload_is_other_major(discovery->plan->request, library, file->facts.soname))
        return step_for_absence(discovery, library, file, NULL, NULL, 1);
    step = step_for_file(discovery, library, importer, file);
    if (is_accepted && !*version_of(discovery, library)) {
        *version_of(discovery, library) = file->facts.soname;
        ROCLOAD_FOR_EACH (const rocload_step *, each, discovery->plan->steps)
            discovery->must_restart |= each != step && each->library == library && each->path;
    }
    return step;
}

/* Whether it is the OS's own, by rule or by the manifest's `system`; or is a path. */
static int is_system_import(const rocload_discovery *discovery, const char *name)
{
    const char *const *pattern = ((const rocload_portable_table *)discovery->table)->system;

    for (; *pattern; pattern++)
        if (rocload_match(*pattern, name, ROCLOAD_OS_WINDOWS))
            return 1;
    return rocload_path_name(name) != name ||
           (ROCLOAD_OS_WINDOWS ? rocload_match("*-ms-*", name, 1) : rocload_is_libc(name));
}

/* glibc knows a loaded file only by its SONAME. For any other name it searches, and might come to
 * another release. */
static int is_out_of_reach(const rocload_candidate *file, const char *name,
                           const rocload_step *importer)
{
    int has_soname = file->facts.soname != rocload_path_name(file->facts.path);

    return !ROCLOAD_OS_WINDOWS && file->facts.status == ROCLOAD_OK &&
           (!has_soname || strcmp(file->facts.soname, name) != 0) &&
           !rocload_is_system_root(file->folder->layout->root) &&
           !rocload_same_folder_in(&rocload_file_of(importer)->search_folders, file->folder);
}

/* The loader has its own rules for its own folders, such as that a variable outranks them. But on
 * Linux a plugin's library there may lead to ROCm. */
static int is_left_to_loader(const rocload_discovery *discovery, const rocload_candidate *file,
                             const char *name)
{
    return rocload_same_folder_in(&discovery->os_folders, file->folder) &&
           (ROCLOAD_OS_WINDOWS || file->folder->layout != discovery->callers ||
            rocload_is_common(ROCLOAD_HOST_FORMAT, name));
}

/* NULL if the import is left to the OS loader. ROCm's own never are, but for those that are
 * deferred: the loader might find another release. */
static rocload_step *step_for_import(rocload_discovery *discovery, const rocload_step *importer,
                                     const char *name, int is_deferred)
{
    const rocload_library *library = rocload_owner_of(discovery->table, name);
    int is_own = rocload_is_own(discovery->table, library);
    const char *const patterns[] = {name, NULL};
    rocload_query query = {library, patterns, {NULL, 0, 0}, name, NULL, NULL};
    rocload_step *step = find_step(discovery, library, name);
    rocload_candidate *file = step && step->path ? (rocload_candidate *)step->facts : NULL;
    rocload_places places = {{NULL, 0, 0}, {NULL, 0, 0}, 0};
    rocload_candidate *other = NULL;
    rocload_layout *layout;

    if (!file)
        places = rocload_places_for(discovery, library, importer, name, is_own && !is_deferred);
    for (size_t i = 0;
         !file && (layout = rocload_next_layout(discovery, &places, i, &query)) != NULL; i++) {
        file = rocload_match_file(layout, &query);
        if (file && !is_same_name(rocload_path_name(file->facts.path), name) &&
            !is_same_name(file->facts.soname, name)) {
            other = other ? other : file;
            file = NULL;
        }
    }
    if (!file && is_own && !is_deferred)
        return step_for_absence(discovery, library, other, importer, name, 1);
    if (!file || (!step && !is_own && is_left_to_loader(discovery, file, name)))
        return NULL;
    step = step_for_linked(discovery, library, importer, file);
    if (is_own && discovery->plan->root->pattern && is_out_of_reach(file, name, importer)) {
        step->status = ROCLOAD_MISSING_DEPENDENCY;
        step->problem = rocload_asprintf(
            discovery->work,
            "%s lacks the SONAME %s, and the search path of %s does not lead to it",
            file->facts.path, name, importer->file);
        step->path = NULL;
    }
    return step;
}

static void follow_imports(rocload_discovery *discovery, rocload_step *step)
{
    const rocload_library *owner =
        step->library ? rocload_owner_of(discovery->table, step->file) : NULL;

    /* Two entries may share a file, as hiprtc and HIP 5 do. Its owner's edges hold for both. */
    if (owner && owner != step->library)
        rocload_add_link(discovery->plan, step,
                         step_for_linked(discovery, owner, NULL, (rocload_candidate *)step->facts),
                         0);
    for (size_t i = 0; i < step->facts->imports.count; i++) {
        const char *name = rocload_text_at(&step->facts->imports, i);
        int is_deferred = i >= step->facts->needed_count;
        rocload_step *to;

        if (is_system_import(discovery, name))
            continue;
        to = step_for_import(discovery, step, name, is_deferred);
        if (to && to != step)
            rocload_add_link(discovery->plan, step, to, is_deferred ? ROCLOAD_IS_OPTIONAL : 0);
    }
}

/* The caller has named it, so it is trusted. Windows looks for its imports beside it. */
static rocload_step *step_for_callers_file(rocload_discovery *discovery)
{
    const char *path = discovery->plan->request->file;
    rocload_layout *callers = discovery->callers;
    rocload_folder *folder = ROCLOAD_NEW(discovery->work, rocload_folder, 1);
    rocload_step *step;

    folder->path = folder->package_folder = rocload_path_up(rocload_strdup(discovery->work, path));
    folder->layout = callers;
    if (ROCLOAD_OS_WINDOWS)
        rocload_add_folder(callers, &callers->folders, folder->path);
    step = rocload_add_step(discovery->plan, NULL);
    step->name = step->file = rocload_path_name(path);
    step->facts = &rocload_read_candidate(folder, path)->facts;
    step->path = path;
    step->folder = "";
    return step;
}

static void follow_all(rocload_discovery *discovery)
{
    rocload_plan *plan = discovery->plan;
    const rocload_library *target = plan->request->target;
    const rocload_step *caller = ROCLOAD_NEW(plan->work, rocload_step, 1);
    size_t outside = discovery->layout->outside->folders.count;

    discovery->must_restart = 0;
    plan->steps.count = 0;
    plan->target = plan->request->file ? step_for_callers_file(discovery)
                   : target->file      ? step_for_entry(discovery, target, caller, 1, 1)
                                       : rocload_add_step(plan, target);
    if (!target->file)
        follow_declared(discovery, plan->target);
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
        if (step->path && step->facts->status == ROCLOAD_OK) {
            rocload_read_search_path((rocload_candidate *)step->facts);
            follow_imports(discovery, step);
        }
        if (step->path && step->library)
            follow_declared(discovery, step);
    }
    /* A later file's search path may lead to what an earlier one lacked. */
    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps)
        discovery->must_restart |=
            rocload_is_absent(step) && discovery->layout->outside->folders.count > outside;
}

/* The order */

static int is_ready(const rocload_step *step, unsigned ignored_links)
{
    ROCLOAD_FOR_EACH (const rocload_link *, link, step->links)
        if (!(link->flags & ignored_links) && !link->to->mark)
            return 0;
    return 1;
}

/* As a fixed table has it: dependencies first, and ties by name. In a cycle, imports outrank
 * `dependencies`, which outrank `opens`; and in one of imports, the last found comes first. */
static void order_steps(rocload_plan *plan)
{
    static const unsigned ignored[] = {0, ROCLOAD_IS_OPENED, IS_DECLARED};
    rocload_list ordered = {NULL, 0, 0};

    plan->mark++;
    while (ordered.count < plan->steps.count) {
        rocload_step *next = NULL;
        rocload_step *last = NULL;

        for (size_t level = 0; !next && level < ROCLOAD_COUNT(ignored); level++) {
            rocload_spend(plan->work, plan->steps.count);
            ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
                last = step->mark ? last : step;
                if (!step->mark && (!next || strcmp(step->name, next->name) < 0) &&
                    is_ready(step, ignored[level]))
                    next = step;
            }
        }
        next = next ? next : last;
        next->mark = plan->mark;
        rocload_append(plan->work, &ordered, next);
    }
    plan->steps = ordered;
}

void rocload_follow(rocload_discovery *discovery)
{
    do /* each further round has one more version settled, or one more folder */
        follow_all(discovery);
    while (discovery->must_restart);
    order_steps(discovery->plan);
}
