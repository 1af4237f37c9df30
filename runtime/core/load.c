/* From a plan to the loader. glibc gets the whole plan at once, so that symbols bind as in a plain
 * dlopen, and a failure leaves nothing behind. Elsewhere the files load one by one, in order. */
#include "call.h"

#include <string.h>

/* What is only opened at run time is there for the constructors that open it. But if anything
 * fails, each such library is tried by itself. */
void rocload_hand_over(rocload_plan *plan, rocload_loader *load, void *context)
{
    rocload_scope all = rocload_scope_of(plan, plan->target, 1);
    /* Before any load, since a step that has failed would be left out. */
    rocload_scope required = all.has_opened ? rocload_scope_of(plan, plan->target, 0) : all;

    if ((all.has_opened && load(context, &all)) || !load(context, &required))
        return;
    for (size_t i = plan->steps.count; i-- > 0;) {
        rocload_step *step = rocload_step_at(&plan->steps, i);

        if (rocload_is_pending(step)) {
            rocload_scope scope = rocload_scope_of(plan, step, 0);

            if (!load(context, &scope))
                rocload_skip_dependents(plan);
        }
    }
}

/* The real loader */

struct loading {
    rocload_plan *plan;
    const rocload_list *scope;
    rocload_os_failure failure;
};

static const char *path_to_load(const rocload_step *step)
{
    return step->copy ? step->copy : step->path ? step->path : step->file;
}

/* Loads a step's file, or takes a handle on it if it is loaded. */
static int open_step(struct loading *loading, rocload_step *step, const char *const *folders)
{
    rocload_plan *plan = loading->plan;
    rocload_state *state = rocload_state_of(plan->request->table, step->library);
    int global = (step->flags & ROCLOAD_IS_GLOBAL) ||
                 (plan->request->options.global && (step->need & ROCLOAD_ASKED_FOR));
    void *handle = rocload_os_load(path_to_load(step), global, folders, &loading->failure);
    int is_own = step->event != ROCLOAD_EVENT_REUSED;

    if (!handle)
        return 0;
    step->is_loaded = 1;
    step->handle = handle;
    plan->has_loaded |= is_own;
    if (state && (step == plan->target || !rocload_os_get(&state->handle))) {
        rocload_os_set(&state->identity, is_own ? step->facts->identity : 0);
        rocload_os_set(&state->handle, (uintptr_t)handle);
    }
    return 1;
}

/* Even a mere import needs a handle. Once the helper is unloaded, glibc would leave it with a scope
 * of its direct imports alone, ahead of its importer's. */
static void keep_scope(void *context)
{
    struct loading *loading = (struct loading *)context;

    ROCLOAD_FOR_EACH (rocload_step *, step, *loading->scope)
        if (step->path)
            open_step(loading, step, NULL);
}

/* The file that the loader's words name last, or else the importer of the name that they start
 * with; or else the first. */
static rocload_step *find_culprit(rocload_work *work, const rocload_list *scope, const char *words)
{
    const char *name = rocload_asprintf(work, "%.*s", (int)strcspn(words, ":"), words);
    rocload_step *culprit = NULL;
    const char *latest = words;

    ROCLOAD_FOR_EACH (rocload_step *, step, *scope) {
        const char *mention = step->path ? strstr(words, path_to_load(step)) : NULL;

        if (mention ? mention >= latest : !culprit && rocload_has_import(step, name)) {
            culprit = step;
            latest = mention ? mention : latest;
        }
    }
    return culprit ? culprit : rocload_step_at(scope, 0);
}

static const char *describe_failure(const struct loading *loading, const rocload_step *step)
{
    const rocload_plan *plan = loading->plan;
    rocload_status status = loading->failure.status;
    const char *text = rocload_asprintf(
        plan->work, "%s %s (%s)", step->path,
        status == ROCLOAD_MISSING_DEPENDENCY ? "needs a library that was not found"
        : status == ROCLOAD_MISSING_SYMBOL   ? "needs a symbol or version that is missing"
        : status == ROCLOAD_EXECUTABLE_STACK ? "wants an executable stack"
        : status == ROCLOAD_INIT_FAILED      ? "failed to initialise"
        : status == ROCLOAD_BLOCKED          ? "is blocked by a security policy"
                                             : "did not load",
        loading->failure.words);

    ROCLOAD_FOR_EACH (rocload_step *, each, plan->steps)
        if (each->event == ROCLOAD_EVENT_REUSED)
            text = rocload_asprintf(plan->work, "%s; reused %s", text, each->copy);
    return text;
}

/* What the other files would inherit from `top` in a plain dlopen; or NULL. */
static const char *rpath_of(rocload_work *work, const rocload_facts *top)
{
    rocload_list folders = rocload_search_path(
        work, top && !top->has_runpath ? top->search_path : NULL, top ? top->path : NULL);
    const char *rpath = NULL;

    ROCLOAD_FOR_EACH (const char *, folder, folders)
        if (*folder == '/' && !strchr(folder, ':'))
            rpath = rpath ? rocload_asprintf(work, "%s:%s", rpath, folder) : folder;
    return rpath;
}

/* glibc ends the process, on an assertion, if a file needs symbol versions of a library that
 * nothing imports. `scope` is what is loaded together with the step. */
static void check_version_needs(rocload_plan *plan, rocload_step *step, const rocload_list *scope)
{
    for (size_t i = 0; !step->copy && step->facts && i < step->facts->unimported.count; i++) {
        const char *name = rocload_text_at(&step->facts->unimported, i);
        int is_imported = rocload_os_is_imported(name);

        ROCLOAD_FOR_EACH (rocload_step *, other, *scope)
            is_imported |= rocload_has_import(other, name);
        if (!is_imported)
            rocload_fail_step(plan, step, ROCLOAD_LOAD_FAILED,
                              rocload_asprintf(plan->work,
                                               "%s did not load (it wants versions of %s, which it "
                                               "does not import)",
                                               step->path, name));
    }
}

static int load_together(void *context, const rocload_scope *scope)
{
    struct loading *loading = (struct loading *)context;
    rocload_plan *plan = loading->plan;
    rocload_os_helper helper = {NULL, NULL, rpath_of(plan->work, scope->top->facts),
                                scope->has_runpath};
    rocload_list names = {NULL, 0, 0};
    rocload_status status;
    rocload_step *culprit;

    ROCLOAD_FOR_EACH (rocload_step *, step, scope->steps) {
        check_version_needs(plan, step, &scope->steps);
        if (step->status != ROCLOAD_OK) {
            rocload_skip_dependents(plan);
            return 0;
        }
        rocload_append(plan->work, &names, path_to_load(step));
    }
    loading->scope = &scope->steps;
    helper.needed = (const char *const *)names.items;
    rocload_os_load_together(&helper, keep_scope, loading, &loading->failure);
    status = loading->failure.status;
    /* If that cannot be done here, the steps stay pending, and are loaded one by one. */
    if (status == ROCLOAD_OK || status == ROCLOAD_SKIPPED || scope->has_opened)
        return status == ROCLOAD_OK;
    culprit = find_culprit(plan->work, &scope->steps, loading->failure.words);
    rocload_fail_step(plan, scope->top == plan->target ? culprit : scope->top, status,
                      describe_failure(loading, culprit));
    plan->is_final |= plan->status != ROCLOAD_OK && loading->failure.is_transient;
    return 0;
}

const char *const *rocload_folders_of_cycle(rocload_plan *plan, rocload_step *step)
{
    rocload_list folders = {NULL, 0, 0};
    rocload_list scope = {NULL, 0, 0};

    for (size_t i = 0; scope.count == 0 && i < step->links.count; i++)
        if (rocload_is_pending(rocload_link_at(step, i)->to))
            scope = rocload_scope_of(plan, step, 0).steps;
    ROCLOAD_FOR_EACH (rocload_step *, member, scope)
        if (member->path && rocload_is_pending(member))
            rocload_append(plan->work, &folders,
                           rocload_path_up(rocload_strdup(plan->work, member->path)));
    return (const char *const *)folders.items;
}

static void load_alone(struct loading *loading, rocload_step *step)
{
    static const char one_by_one[] = "; without /proc or a memfd, files load one by one";
    rocload_plan *plan = loading->plan;
    const rocload_list nothing = {NULL, 0, 0};

    rocload_check_step_again(plan, step);
    check_version_needs(plan, step, &nothing);
    if (step->status == ROCLOAD_OK &&
        !open_step(loading, step, rocload_folders_of_cycle(plan, step))) {
        rocload_fail_step(plan, step, loading->failure.status,
                          rocload_asprintf(plan->work, "%s%s", describe_failure(loading, step),
                                           ROCLOAD_OS_WINDOWS ? "" : one_by_one));
        plan->is_final |= loading->failure.is_transient;
        plan->os_code = plan->culprit == step ? loading->failure.code : 0;
    }
    if (step->status != ROCLOAD_OK)
        rocload_skip_dependents(plan);
    /* On Windows, even a load that fails may leave its imports behind. */
    plan->is_final |= plan->has_loaded || ROCLOAD_OS_WINDOWS;
}

static void finish_step(const rocload_plan *plan, const rocload_step *step)
{
    const char *const *aliases = step->is_loaded && step->library ? step->library->aliases : NULL;

    for (; aliases && *aliases; aliases++)
        rocload_os_add_alias(*aliases, path_to_load(step));
    if (step->is_loaded)
        rocload_trace(plan->request, step->event, step->name, path_to_load(step));
    else if (plan->status == ROCLOAD_OK)
        rocload_trace(plan->request, ROCLOAD_EVENT_SKIPPED, step->name,
                      rocload_is_absent(step) ? "it is not installed" : step->problem);
}

void rocload_load_plan(void *context)
{
    rocload_plan *plan = (rocload_plan *)context;
    struct loading loading = {plan, NULL, {ROCLOAD_OK, 0, 0, ""}};

    rocload_check_plan(plan, NULL);
    if (ROCLOAD_OS_LINUX && plan->status == ROCLOAD_OK)
        rocload_hand_over(plan, load_together, &loading);
    for (size_t i = 0; i < plan->steps.count && plan->status == ROCLOAD_OK; i++) {
        rocload_step *step = rocload_step_at(&plan->steps, i);

        if (rocload_is_pending(step))
            load_alone(&loading, step);
        finish_step(plan, step);
    }
}
