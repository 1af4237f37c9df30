/* Before a load, the two things that the loader would not survive or would not notice: a damaged
 * file, and another copy of a library. */
#include "call.h"

#include <string.h>

void rocload_fail_step(rocload_plan *plan, rocload_step *step, rocload_status status,
                       const char *problem)
{
    step->status = status;
    step->problem = problem;
    if (plan->status == ROCLOAD_OK &&
        (step->need & ROCLOAD_MUST_LOAD || status == ROCLOAD_CONFLICT))
        rocload_fail_plan(plan, step);
}

/* A process has room for one of each of these, of whatever version: two would both open the driver,
 * or both set up LLVM. On Windows, the driver's comgr is meant to run beside the SDK's. The second
 * pattern is for a name that auditwheel has changed. */
static const char *const singletons[][2] = {
#if ROCLOAD_OS_WINDOWS
    {"amdhip64*.dll", "amdhip64*.dll"}
#else
    {"libamdhip64.so*", "libamdhip64-*"},
    {"libhsa-runtime64.so*", "libhsa-runtime64-*"},
    {"libamd_comgr.so*", "libamd_comgr-*"}
#endif
};

/* A bit for the name's row of `singletons`, or 0. */
static unsigned singleton_of(const char *name)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(singletons); i++)
        if (rocload_match(singletons[i][0], name, ROCLOAD_OS_WINDOWS) ||
            rocload_match(singletons[i][1], name, ROCLOAD_OS_WINDOWS))
            return 1U << i;
    return 0;
}

struct singleton_count {
    unsigned once, twice;
};

static void count_singleton(void *context, const char *path, const char *name)
{
    struct singleton_count *seen = (struct singleton_count *)context;
    unsigned singleton = singleton_of(name);

    (void)path;
    seen->twice |= seen->once & singleton;
    seen->once |= singleton;
}

int rocload_has_two_singletons(void)
{
    static uintptr_t checked_at; /* the last load count at which there were not two */
    struct singleton_count seen = {0, 0};
    uintptr_t count;

    rocload_os_hold_forks();
    count = rocload_os_load_count();
    if (!count || count != rocload_os_get(&checked_at)) {
        rocload_os_modules(count_singleton, &seen);
        rocload_os_set(&checked_at, seen.twice ? 0 : count);
    }
    rocload_os_release_forks();
    return seen.twice != 0;
}

static int is_same_singleton(const void *singleton, const char *name)
{
    return singleton_of(name) == *(const unsigned *)singleton;
}

rocload_list rocload_find_rival(const rocload_plan *plan, rocload_step *step)
{
    const char *soname = step->facts->soname;
    unsigned singleton = singleton_of(soname);
    rocload_modules copies = {{NULL, 0, 0}, {NULL, 0, 0}};

    if (singleton)
        copies = rocload_list_modules(plan->work, is_same_singleton, &singleton);
    if (copies.names.count > 0 &&
        !rocload_match(soname, rocload_text_at(&copies.names, 0), ROCLOAD_OS_WINDOWS))
        step->rival = rocload_text_at(&copies.names, 0);
    return copies.paths;
}

void rocload_find_copy(const rocload_plan *plan, rocload_step *step)
{
    rocload_state *state = rocload_state_of(plan->request->table, step->library);
    void *known = state ? (void *)rocload_os_get(&state->handle) : NULL;
    rocload_os_copy copy;

    copy.path = step->path;
    copy.name = step->rival ? step->rival : step->file;
    copy.soname = step->rival ? step->rival : step->facts->soname;
    copy.identity = step->facts->identity;
    copy.handle = plan->request->table->finder ? NULL : known; /* a fixed row has one version */
    if (!rocload_os_find_copy(&copy))
        return;
    /* A host may have two plugins of one name, as it may with dlopen. */
    if (!copy.is_same_file && plan->request->file && step == plan->target &&
        !singleton_of(copy.soname))
        return;
    /* Unlike glibc, Windows does not remember which file a module came from. */
    if (ROCLOAD_OS_WINDOWS && copy.handle == known && rocload_os_get(&state->identity))
        copy.is_same_file &= rocload_os_get(&state->identity) == copy.identity;
    step->event = copy.is_same_file ? ROCLOAD_EVENT_PRESENT : ROCLOAD_EVENT_REUSED;
    step->copy = rocload_strdup(plan->work, copy.loaded);
}

/* The loader would take both files of one SONAME, and bind every import to the first. */
static void find_copy_in_plan(const rocload_plan *plan, rocload_step *step)
{
    unsigned singleton = singleton_of(step->facts->soname);

    for (size_t i = 0; !step->copy && plan->steps.items[i] != step; i++) {
        const rocload_step *other = rocload_step_at(&plan->steps, i);

        if (other->status != ROCLOAD_OK || other->facts->identity == step->facts->identity)
            continue;
        if (strcmp(other->facts->soname, step->facts->soname) != 0) {
            if (!singleton || singleton_of(other->facts->soname) != singleton)
                continue;
            step->rival = other->facts->soname;
        }
        step->event = ROCLOAD_EVENT_REUSED;
        step->copy = other->copy ? other->copy : other->path;
    }
}

/* The loader keeps a path as LD_PRELOAD has it, but for its tokens. */
static int is_in_ld_preload(const char *path)
{
    char list[ROCLOAD_PATH_MAX];
    char *next = list;

    rocload_os_variable("LD_PRELOAD", list, sizeof list);
    while (ROCLOAD_OS_LINUX && *next) {
        const char *item = next;

        next += strcspn(next, " :");
        if (*next)
            *next++ = '\0';
        if (strchr(item, '/') && !strchr(item, '$')
                ? strcmp(item, path) == 0
                : *item && strcmp(rocload_path_name(item), rocload_path_name(path)) == 0)
            return 1;
    }
    return 0;
}

/* Whether the library that is imported as `name` needs the step, directly or not. */
static int is_needed_by(const rocload_table *table, const rocload_step *step, const char *name)
{
    const rocload_library *rows = table->libraries;

    /* A portable table has no imports, but its plan has. */
    for (const rocload_step *user = step->dependent; user; user = user->dependent)
        if (strcmp(user->file, name) == 0)
            return 1;
    for (size_t i = 0; i < table->count; i++)
        if (rows[i].file && rocload_match(rows[i].file, name, 0))
            for (size_t j = 0; j < rows[i].order_count; j++)
                if (&rows[rows[i].order[j]] == step->library)
                    return 1;
    return 0;
}

int rocload_may_stand_in(const rocload_plan *plan, const rocload_step *step, const char *copy)
{
    rocload_modules loaded;

    if (rocload_may_reuse(plan, step) || step->rival)
        return rocload_may_reuse(plan, step);
    loaded = rocload_list_modules(plan->work, NULL, NULL);
    for (size_t i = 0; i < loaded.paths.count; i++) {
        const char *path = rocload_text_at(&loaded.paths, i);

        if (is_in_ld_preload(path) &&
            (strcmp(path, copy) == 0 ||
             is_needed_by(plan->request->table, step, rocload_text_at(&loaded.names, i))))
            return 1;
    }
    return 0;
}

static void refuse_copy(rocload_plan *plan, rocload_step *step, const char *copy)
{
    rocload_fail_step(
        plan, step, ROCLOAD_CONFLICT,
        strcmp(copy, step->path) == 0
            ? rocload_asprintf(plan->work,
                               "%s conflicts with the file that it has replaced, which is in use",
                               copy)
            : rocload_asprintf(plan->work, "%s conflicts with %s, which is already loaded",
                               step->path, copy));
}

static void check_step(rocload_plan *plan, rocload_step *step)
{
    rocload_list copies;

    if (!step->facts) {
        step->facts = ROCLOAD_NEW(plan->work, rocload_facts, 1);
        step->facts->path = step->path;
        rocload_read_facts(plan->work, step->facts, NULL);
    }
    copies = rocload_find_rival(plan, step);
    if (copies.count > 1) {
        rocload_fail_step(plan, step, ROCLOAD_CONFLICT,
                          rocload_asprintf(plan->work,
                                           "two copies are loaded already, %s and %s; a process "
                                           "has room for one",
                                           rocload_text_at(&copies, 0),
                                           rocload_text_at(&copies, 1)));
        return;
    }
    rocload_find_copy(plan, step);
    find_copy_in_plan(plan, step);
    if (step->event == ROCLOAD_EVENT_PRESENT ||
        (step->copy && rocload_may_stand_in(plan, step, step->copy)))
        return;
    if (step->copy && step->facts->status != ROCLOAD_UNREADABLE) /* or it may be that very file */
        refuse_copy(plan, step, step->copy);
    else if (step->facts->status != ROCLOAD_OK)
        rocload_fail_step(plan, step, step->facts->status, step->facts->problem);
}

/* The loads before this one have run code, and have let the loader search. After an upgrade
 * meanwhile, what is loaded by now may be of the old release. */
void rocload_check_step_again(rocload_plan *plan, rocload_step *step)
{
    uintptr_t identity = step->facts->identity;

    step->facts = NULL;
    check_step(plan, step);
    if (step->facts->identity != identity)
        refuse_copy(plan, step, step->path);
}

/* Another version cannot stand in for what a new file needs: the loader would find a second. */
static void refuse_rivals(rocload_plan *plan, const rocload_step *step)
{
    ROCLOAD_FOR_EACH (const rocload_link *, link, step->links)
        if (link->to->rival && link->to->copy)
            refuse_copy(plan, link->to, link->to->copy);
}

static int lacks_dependency(const rocload_step *step)
{
    ROCLOAD_FOR_EACH (const rocload_link *, link, step->links)
        if (link->to->status != ROCLOAD_OK && !(link->flags & ROCLOAD_IS_OPENED) &&
            !(rocload_is_absent(link->to) && (link->flags & ROCLOAD_IS_OPTIONAL)))
            return 1;
    return 0;
}

/* The loader might find a damaged file, or a foreign one, for what such a step lacks. */
void rocload_skip_dependents(rocload_plan *plan)
{
    for (int has_skipped = 1; has_skipped;) {
        has_skipped = 0;
        ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
            if (!rocload_is_pending(step) || step->copy || (step->need & ROCLOAD_MUST_LOAD) ||
                !lacks_dependency(step))
                continue;
            rocload_fail_step(plan, step, ROCLOAD_MISSING_DEPENDENCY,
                              "it needs a library that was skipped");
            has_skipped = 1;
        }
    }
}

void rocload_check_plan(rocload_plan *plan, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < plan->steps.count && plan->status == ROCLOAD_OK; i++)
        if (rocload_step_at(&plan->steps, i)->path)
            check_step(plan, rocload_step_at(&plan->steps, i));
    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps)
        if (step->status == ROCLOAD_OK && !step->copy)
            refuse_rivals(plan, step);
    rocload_skip_dependents(plan);
}
