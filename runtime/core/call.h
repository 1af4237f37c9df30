/* A call: from a name to a request, from that to the plan of the first root that will do, and from
 * that to a load or to a rocload_error. */
#ifndef ROCLOAD_CALL_H
#define ROCLOAD_CALL_H

#include "plan.h"

/* pin.c */

/* Sets `root` and `family` to those that are pinned, or else to those of the calls under way.
 * Either may be "". Returns whether the root is one that other threads may yet give up. */
ROCLOAD_PRIVATE int rocload_get_pin(char *root, char *family, int *trust);
/* Returns 0 if calls under way are loading from another root or family. */
ROCLOAD_PRIVATE int rocload_begin_load(const rocload_plan *plan);
ROCLOAD_PRIVATE void rocload_end_load(const rocload_plan *plan, int pins_root);

/* search.c */

/* Fills in the root and the family from `options`, which may be NULL, the pin and the variables. */
ROCLOAD_PRIVATE rocload_request *rocload_new_request(rocload_work *work, const rocload_table *table,
                                                     const rocload_library *target,
                                                     const rocload_options *options);
/* Makes a request that has no target one for the caller's own file. The table is portable. */
ROCLOAD_PRIVATE void rocload_aim_at_file(rocload_request *request, const char *path);
/* The roots that an item of `roots` stands for. Those with no folder say why. */
ROCLOAD_PRIVATE rocload_list rocload_list_roots(rocload_request *request, const char *pattern);
/* What a search does with a plan that has all its files. It may fail the plan. */
typedef void rocload_trial(rocload_plan *plan, void *context);
/* The first plan that passes the trial, which may be NULL; or else the nearest. */
ROCLOAD_PRIVATE rocload_plan *rocload_search_roots(rocload_request *request, rocload_trial *trial,
                                                   void *context);
/* "roots tried: $ROCM_PATH (not set), ..." for the search that has ended in a plan, or "". A brief
 * list has only the other installations. */
ROCLOAD_PRIVATE const char *rocload_list_roots_tried(const rocload_plan *nearest, int is_brief);
/* Fills in `error` from the plan that a search has given. */
ROCLOAD_PRIVATE void rocload_conclude(const rocload_plan *plan, rocload_error *error);
ROCLOAD_PRIVATE void rocload_trace(const rocload_request *request, rocload_event event,
                                   const char *name, const char *detail);
/* These two return `status`, and take a NULL `error`. The second is for an answer that comes before
 * any search, and so also clears the rest. */
ROCLOAD_PRIVATE rocload_status rocload_set_error(rocload_error *error, rocload_status status,
                                                 const char *library, const char *format, ...)
    ROCLOAD_PRINTF(4, 5);
ROCLOAD_PRIVATE rocload_status rocload_end_early(rocload_error *error, rocload_status status,
                                                 const char *message);

ROCLOAD_INLINE const char *rocload_event_name(rocload_event event)
{
    static const char *const names[] = {"loaded", "lazy", "present", "reused", "skipped"};

    return names[event];
}

/* scope.c */

/* The files of one dlopen. An import that is no step may be among them, with only its `file`. */
typedef struct rocload_scope {
    rocload_step *top;
    rocload_list steps;
    int has_opened;  /* the rest of the plan follows what `top` needs, and so takes no binding */
    int has_runpath; /* as its first file has */
} rocload_scope;

/* `top` and all that it needs, in the order in which a plain dlopen would look for symbols. */
ROCLOAD_PRIVATE rocload_scope rocload_scope_of(rocload_plan *plan, rocload_step *top,
                                               int with_opened);

/* check.c */

/* Whether it is yet to be loaded, and nothing is known to be in the way. */
ROCLOAD_INLINE int rocload_is_pending(const rocload_step *step)
{
    return step->status == ROCLOAD_OK && !step->is_loaded;
}

/* Whether a loaded copy from another file may stand in. */
ROCLOAD_INLINE int rocload_may_reuse(const rocload_plan *plan, const rocload_step *step)
{
    return plan->request->options.reuse || (step->flags & ROCLOAD_IS_REUSABLE);
}

/* The same, or it is the user's own choice: LD_PRELOAD names that copy, or a library of the table
 * for which the loader has had to find it. Another version is never taken for such a choice. */
ROCLOAD_PRIVATE int rocload_may_stand_in(const rocload_plan *plan, const rocload_step *step,
                                         const char *copy);
/* Whether this process has two of HIP, of the HSA runtime or of comgr. */
ROCLOAD_PRIVATE int rocload_has_two_singletons(void);
/* If the step is one of those three, returns the paths of the process's copies, and sets its
 * `rival` if they have another name. It has its `facts`. */
ROCLOAD_PRIVATE rocload_list rocload_find_rival(const rocload_plan *plan, rocload_step *step);
/* Sets the step's `event` and `copy` by what this process has loaded. It has its `facts`. */
ROCLOAD_PRIVATE void rocload_find_copy(const rocload_plan *plan, rocload_step *step);
/* A trial: fails what the loader would not survive, or would not notice. */
ROCLOAD_PRIVATE void rocload_check_plan(rocload_plan *plan, void *unused);
/* For a step that is loaded by itself. */
ROCLOAD_PRIVATE void rocload_check_step_again(rocload_plan *plan, rocload_step *step);
/* Gives a step a problem, which fails the plan unless that can do without the step. */
ROCLOAD_PRIVATE void rocload_fail_step(rocload_plan *plan, rocload_step *step,
                                       rocload_status status, const char *problem);
/* Fails each step that is pending, need not load, and needs one that is absent or has failed. */
ROCLOAD_PRIVATE void rocload_skip_dependents(rocload_plan *plan);

/* load.c */

/* No order suits an import cycle, so Windows is told where the later members are. The list ends
 * with NULL, or is NULL. */
ROCLOAD_PRIVATE const char *const *rocload_folders_of_cycle(rocload_plan *plan, rocload_step *step);

/* One dlopen, real or simulated, which returns whether it succeeds. A failure fails the scope's
 * `top`; but if the scope `has_opened`, it leaves no trace. */
typedef int rocload_loader(void *context, const rocload_scope *scope);
/* Hands a plan that has been checked to an ELF loader. */
ROCLOAD_PRIVATE void rocload_hand_over(rocload_plan *plan, rocload_loader *load, void *context);
/* Checks and loads a rocload_plan. */
ROCLOAD_PRIVATE void rocload_load_plan(void *context);

/* api.c */

/* The library or list of this name, or NULL. `name` may be NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_find_library(const rocload_table *table,
                                                            const char *name);
/* The same, and starts `error`, which is not NULL. */
ROCLOAD_PRIVATE const rocload_library *rocload_look_up(const rocload_table *table, const char *name,
                                                       rocload_error *error);
/* Runs a task on a request of the program's table. If the work stops, `error` says why. */
typedef void rocload_task(rocload_request *request, rocload_error *error, void *context);
ROCLOAD_PRIVATE rocload_status rocload_serve(const rocload_library *target,
                                             const rocload_options *options, rocload_error *error,
                                             rocload_task *task, void *context);
/* The plan that a preload would try first. It loads and pins nothing. */
ROCLOAD_PRIVATE rocload_plan *rocload_find_plan(rocload_request *request);
/* Preloads a row, or else the caller's `file`. Returns the handle, if it has one. No argument but
 * `options` and one of the first two may be NULL. */
ROCLOAD_PRIVATE void *rocload_load(const rocload_library *target, const char *file,
                                   int is_for_stubs, const rocload_options *options,
                                   rocload_error *error);

#endif
