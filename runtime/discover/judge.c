/* Whether a root will do for a request, and how near it comes if it will not. */
#include "discovery.h"

#include <stdlib.h>
#include <string.h>

/* The process */

/* A process has one version of an entry that is asked for or that has an `accept`. What only an
 * optional edge leads to does not count: the Windows driver has a comgr beside the SDK's. */
static void find_other_version(const rocload_discovery *discovery, rocload_step *step)
{
    const char *loaded = rocload_find_loaded(discovery, step->library, 1, NULL);

    if (!loaded || !step->path ||
        rocload_same_name(ROCLOAD_HOST_FORMAT, loaded, step->facts->soname) ||
        (step->dependent && rocload_may_reuse(discovery->plan, step))) /* the copy will do */
        return;
    if ((step->need & ROCLOAD_ASKED_FOR) ||
        ((step->need & ROCLOAD_MUST_EXIST) &&
         (rocload_entry_of(discovery->table, step->library)->flags & ROCLOAD_IS_STRICT)))
        step->rival = loaded;
}

/* No other root helps if a library is loaded in another version than its stubs are for. */
static int is_loaded_in_other_major(const rocload_discovery *discovery, const rocload_step *step)
{
    rocload_plan *plan = discovery->plan;
    const char *loaded =
        rocload_find_loaded(discovery, step->library, !rocload_may_reuse(plan, step), NULL);

    if (!loaded || !rocload_is_other_major(plan->request, step->library, loaded))
        return 0;
    plan->status = ROCLOAD_VERSION_MISMATCH;
    plan->culprit = step;
    plan->problem = rocload_asprintf(
        plan->work, "%s is loaded already; this program needs %s %s", loaded,
        rocload_entry_of(discovery->table, step->library)->title,
        (const char *)rocload_os_get(&rocload_state_of(discovery->table, step->library)->major));
    plan->is_final = 1;
    return 1;
}

/* The release */

/* The root's HIP, in the best version that it has; or NULL. */
static const rocload_candidate *find_hip(const rocload_discovery *discovery,
                                         const rocload_library *hip)
{
    rocload_query query = {hip, NULL, {NULL, 0, 0}, NULL, NULL, NULL};
    const rocload_candidate *file;

    if (!hip)
        return NULL;
    query.patterns = rocload_entry_of(discovery->table, hip)->accept;
    file = rocload_match_file(discovery->layout, &query);
    return file && file->facts.status == ROCLOAD_OK ? file : NULL;
}

/* If the release is the wrong one, that is reported, and not the files that it lacks. */
static void blame_release(const rocload_discovery *discovery, const rocload_library *hip)
{
    rocload_plan *plan = discovery->plan;
    const rocload_candidate *file;

    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps)
        if (step->status == ROCLOAD_VERSION_MISMATCH && (step->need & ROCLOAD_MUST_EXIST) &&
            (plan->status != ROCLOAD_VERSION_MISMATCH || step->library == hip))
            rocload_fail_plan(plan, step);
    file = plan->status == ROCLOAD_VERSION_MISMATCH ? NULL : find_hip(discovery, hip);
    if (file && (!rocload_accepts_file(rocload_entry_of(discovery->table, hip), &file->facts) ||
                 rocload_is_other_major(plan->request, hip, file->facts.soname))) {
        plan->status = ROCLOAD_VERSION_MISMATCH;
        plan->problem = rocload_describe_mismatch(hip, file, NULL, NULL);
    }
    if (plan->status == ROCLOAD_VERSION_MISMATCH && plan->request->source == ROCLOAD_BY_PIN)
        plan->problem = rocload_asprintf(
            plan->work, "%s, but an earlier call has loaded from there", plan->problem);
}

/* Only the numbers that both have count, so 6 is not older than 6.2. */
static int is_older(const char *release, const char *least)
{
    for (;;) {
        char *release_end;
        char *least_end;
        unsigned long have = strtoul(release, &release_end, 10);
        unsigned long need = strtoul(least, &least_end, 10);

        if (release_end == release || have != need)
            return release_end != release && have < need;
        if (*release_end != '.' || *least_end != '.')
            return 0;
        release = release_end + 1;
        least = least_end + 1;
    }
}

/* `file` may be NULL. Only HIP's and hiprtc's are numbered for the release. */
static void refuse_if_older(const rocload_discovery *discovery, const rocload_candidate *file)
{
    const char *least = ((const rocload_portable_table *)discovery->table)->min_version;
    rocload_plan *plan = discovery->plan;
    char stem[ROCLOAD_NAME_MAX];
    const char *release;

    if (!file || plan->status != ROCLOAD_OK)
        return;
    rocload_stem(file->facts.soname, stem);
    release = rocload_release_of(file, strcmp(stem, ROCLOAD_HIP_STEM) == 0 ||
                                           strcmp(stem, ROCLOAD_HIPRTC_STEM) == 0);
    if (!is_older(release, least))
        return;
    plan->status = ROCLOAD_VERSION_MISMATCH;
    plan->culprit = plan->target;
    plan->problem =
        rocload_asprintf(plan->work, "found ROCm %s in %s; this program needs %s or later", release,
                         file->folder->package_folder, least);
}

static void check_min_version(const rocload_discovery *discovery, const rocload_library *hip)
{
    const char *loaded;
    int has_hip = 0;

    /* With `reuse`, that is the one that the program would get. */
    if (rocload_find_loaded(discovery, hip, 0, &loaded)) {
        rocload_list unused = {NULL, 0, 0};
        rocload_folder *folder = rocload_add_folder(
            discovery->callers, &unused, rocload_path_up(rocload_strdup(discovery->work, loaded)));

        refuse_if_older(discovery, folder ? rocload_read_candidate(folder, loaded) : NULL);
    }
    ROCLOAD_FOR_EACH (const rocload_step *, step, discovery->plan->steps) {
        if (step->path && (step->library || !rocload_is_callers(discovery, step)))
            refuse_if_older(discovery, rocload_file_of(step));
        has_hip |= step->path && step->library == hip;
    }
    if (!has_hip && !discovery->plan->request->file)
        refuse_if_older(discovery, find_hip(discovery, hip));
}

/* The root */

/* The caller has asked for it, or the caller's own file imports it. */
static int is_requested(const rocload_discovery *discovery, const rocload_step *step)
{
    return !rocload_is_callers(discovery, step) &&
           ((step->need & ROCLOAD_ASKED_FOR) ||
            (step->dependent && rocload_is_callers(discovery, step->dependent)));
}

/* Whether the root itself has the step's file, in whatever state. */
static int holds(rocload_discovery *discovery, const rocload_step *step)
{
    const rocload_candidate *file = rocload_file_of(step);
    rocload_list layouts = {NULL, 0, 0};

    if (!file || file->is_untrusted || rocload_is_callers(discovery, step))
        return step->status == ROCLOAD_AMBIGUOUS_FAMILY;
    if (step->library)
        rocload_add_package_layouts(discovery, &layouts, step->library);
    ROCLOAD_FOR_EACH (const rocload_layout *, layout, layouts)
        if (rocload_same_name(ROCLOAD_HOST_FORMAT, layout->root->path,
                              file->folder->layout->root->path))
            return 0;
    return step->library || is_requested(discovery, step);
}

/* What the steps say of their root. */
struct tally {
    int holds_required;
    int holds_requested;
    int owns_requested; /* and not in a folder that has only been joined to it */
    int has_any_file;   /* that must load, from wherever */
};

static struct tally take_tally(rocload_discovery *discovery)
{
    rocload_list own = discovery->layout->folders;
    struct tally tally = {0, 0, 0, 0};

    own.count = discovery->layout->own_count;
    ROCLOAD_FOR_EACH (const rocload_step *, step, discovery->plan->steps) {
        int is_required = (step->need & ROCLOAD_MUST_LOAD) && !rocload_is_callers(discovery, step);
        int is_asked_for = is_requested(discovery, step);
        int is_held = (is_required || is_asked_for) && holds(discovery, step);

        tally.has_any_file |= is_required && step->path;
        tally.holds_required |= is_required && is_held;
        if (!is_asked_for || !is_held)
            continue;
        tally.holds_requested = 1;
        tally.owns_requested |=
            !step->facts || rocload_same_folder_in(&own, rocload_file_of(step)->folder);
    }
    return tally;
}

/* For a program in /usr/bin, "$ORIGIN/.." is no copy of its own, and must not outrank ROCM_PATH. */
static int is_left_to_system(const rocload_discovery *discovery)
{
    const char *pattern = discovery->plan->root->pattern;
    const char *const *each = discovery->table->roots;
    const rocload_list *folders = &discovery->layout->folders;

    while (*each && strcmp(*each, ROCLOAD_SYSTEM_ROOT) != 0)
        each++;
    for (size_t i = 0;
         *each && pattern && rocload_match("$ORIGIN*", pattern, 0) && i < folders->count; i++)
        if (rocload_same_folder_in(&discovery->os_folders, rocload_folder_at(folders, i)))
            return 1;
    return 0;
}

/* A folder with only amd_smi, say, must not lift the HIP of /usr/lib above its rank. */
static int is_only_joined(const rocload_discovery *discovery, struct tally tally)
{
    const rocload_root *root = discovery->plan->root;

    return rocload_is_system_root(root) && root->pattern && !tally.owns_requested &&
           strcmp(root->pattern, ROCLOAD_SYSTEM_ROOT) != 0 &&
           discovery->plan->status != ROCLOAD_UNREADABLE;
}

/* A process with no $ORIGIN is set-uid, and heeds no variable either. */
static const char *describe_no_installation(const rocload_discovery *discovery,
                                            const rocload_library *library)
{
    char real[ROCLOAD_PATH_MAX];
    char opened[ROCLOAD_PATH_MAX];
    const char *reason = rocload_os_own_file(real, opened);

    return rocload_asprintf(
        discovery->work, *real ? "%s is not installed; %s" : "%s is not found; as for $ORIGIN, %s",
        rocload_entry_of(discovery->table, library)->title,
        *real ? "if it is, set ROCLOAD_ROOT to its folder" : reason);
}

static void judge_failure(const rocload_discovery *discovery, const rocload_library *hip,
                          struct tally tally)
{
    rocload_plan *plan = discovery->plan;
    const rocload_layout *layout = discovery->layout;
    const rocload_step *culprit = plan->culprit;

    if (!*plan->root->name) {
        plan->nearness = ROCLOAD_IS_LAST_RESORT;
        if (culprit && plan->status == ROCLOAD_MISSING_PACKAGE) {
            plan->status = ROCLOAD_NO_ROOT;
            plan->problem = describe_no_installation(discovery, culprit->library);
        }
    } else if (culprit && culprit->facts && rocload_file_of(culprit)->is_untrusted) {
        plan->nearness = ROCLOAD_MAY_HAVE_SOME;
    } else if (tally.holds_requested) {
        plan->nearness = ROCLOAD_HAS_SOME + 1;
    } else if (culprit && !culprit->facts && !tally.has_any_file) { /* or the fault is another's */
        if (rocload_find_folder_with(&layout->folders, hip, NULL))
            plan->nearness = ROCLOAD_HAS_SOME;
        else if (layout->problem)
            plan->nearness = ROCLOAD_MAY_HAVE_SOME;
        else if (rocload_find_folder_with(&layout->folders, NULL, NULL))
            plan->nearness = ROCLOAD_OS_WINDOWS ? ROCLOAD_HAS_SOME : ROCLOAD_HAS_NO_HIP;
    }
}

static void judge_root(rocload_discovery *discovery)
{
    rocload_plan *plan = discovery->plan;
    const rocload_library *hip = rocload_row_with_stem(discovery->table, ROCLOAD_HIP_STEM);
    const rocload_step *wanted = plan->request->file ? plan->culprit : plan->target;
    struct tally tally = take_tally(discovery);

    plan->absence =
        plan->status == ROCLOAD_UNREADABLE
            ? plan->problem
            : rocload_asprintf(plan->work, "no %s there",
                               wanted && wanted->library
                                   ? rocload_entry_of(discovery->table, wanted->library)->title
                                   : "ROCm");
    if (is_only_joined(discovery, tally)) {
        plan->status = ROCLOAD_NO_ROOT;
        return;
    }
    if (plan->culprit && rocload_is_absent(plan->culprit))
        blame_release(discovery, hip);
    if (*((const rocload_portable_table *)discovery->table)->min_version)
        check_min_version(discovery, hip);
    if (plan->status != ROCLOAD_OK) {
        judge_failure(discovery, hip, tally);
    } else if (plan->root->pattern && !tally.holds_required) {
        /* All of it comes from its package's own roots. The root may have chosen the version; but
         * nothing of it is loaded, so it is not to be pinned. */
        plan->pin = "";
        if (!rocload_find_folder_with(&discovery->layout->folders, NULL, NULL))
            plan->status = ROCLOAD_SKIPPED;
    }
}

/* If it is, that ends the search: no other root would help. */
static int is_callers_file_bad(rocload_plan *plan)
{
    rocload_step *step = plan->target;

    if (!plan->request->file || step->facts->status == ROCLOAD_OK)
        return 0;
    step->status = step->facts->status;
    step->problem = step->facts->problem;
    if (rocload_os_probe(step->path) == ROCLOAD_OS_ABSENT) {
        step->status = ROCLOAD_MISSING_FILE;
        step->problem = rocload_asprintf(plan->work, "%s does not exist", step->path);
    }
    rocload_fail_plan(plan, step);
    plan->pin = "";
    plan->is_final = 1;
    return 1;
}

void rocload_discover_plan(rocload_plan *plan)
{
    static const rocload_root trusted = {"", "", NULL, ROCLOAD_TRUST_ALL, NULL, {NULL, 0, 0}};
    const rocload_request *request = plan->request;
    rocload_discovery *discovery = ROCLOAD_NEW(plan->work, rocload_discovery, 1);

    discovery->plan = plan;
    discovery->work = plan->work;
    discovery->table = request->table;
    discovery->layout = rocload_new_layout(request, plan->root);
    discovery->callers = rocload_empty_layout(request, &trusted);
    discovery->os_folders = rocload_list_os_folders(discovery->layout);
    discovery->loaded = rocload_list_modules(plan->work, rocload_has_owner, request->table);
    discovery->versions = ROCLOAD_NEW(plan->work, const char *, request->table->count);
    for (size_t i = 0; i < request->table->count; i++)
        discovery->versions[i] =
            rocload_find_loaded(discovery, &request->table->libraries[i], 1, NULL);
    if (is_left_to_system(discovery)) {
        plan->status = ROCLOAD_NO_ROOT;
        return;
    }
    rocload_follow(discovery);
    rocload_select(plan);
    plan->family_fits = discovery->layout->family_fits;
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
        if (is_loaded_in_other_major(discovery, step))
            return;
        find_other_version(discovery, step);
    }
    if (!is_callers_file_bad(plan))
        judge_root(discovery);
}
