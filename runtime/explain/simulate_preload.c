/* A preload: the core hands its plan to the simulated loader. Unlike a real one, it goes on after a
 * failure, to show all that is wrong. */
#include "internal.h"

/* What the core would have read of the file. */
static void give_facts(rocload_step *step, rocload_module *module)
{
    rocload_work *work = module->analysis->work;

    step->facts = ROCLOAD_NEW(work, rocload_facts, 1);
    step->facts->path = step->path;
    step->facts->soname = step->file;
    step->facts->identity = rocload_os_identity(&module->file);
    if (module->state == ROCLOAD_READABLE && module->analysis->format == ROCLOAD_ELF)
        rocload_read_elf_facts(work, &module->binary, step->facts);
}

/* The process's copy of a library if that is another file than `own`, or else `own`. */
static rocload_module *prefer_loaded_copy(rocload_module *own, rocload_step *step)
{
    rocload_analysis *analysis = own->analysis;
    rocload_module *module;

    if (own->fault_id == ROCLOAD_FINDING_UNREADABLE && own->fault)
        return own;
    rocload_find_rival(analysis->plan, step);
    if (!rocload_may_reuse(analysis->plan, step)) /* the loader would take both versions */
        step->rival = NULL;
    rocload_close_files(analysis); /* the loader needs a descriptor to compare files */
    rocload_find_copy(analysis->plan, step);
    if (step->event != ROCLOAD_EVENT_REUSED)
        return own;
    module = rocload_open_loaded(analysis, step->copy);
    module->other_copy = step->path;
    module->is_replaced = module == own;
    return module;
}

/* The module that a step stands for: its own file, a copy that is loaded, or a missing one. */
static void open_module_of(rocload_analysis *analysis, rocload_step *step, rocload_module *parent)
{
    const rocload_check_mode *mode = analysis->check_mode;
    rocload_module *module = step->path ? rocload_open_module(analysis, step->path)
                                        : rocload_new_module(analysis, step->file, ROCLOAD_BROKEN);

    if (step->path)
        give_facts(step, module);
    if (step->path && analysis->in_process)
        module = prefer_loaded_copy(module, step);
    module->is_checked |= step->path && !module->other_copy;
    if (!module->is_by_path) /* two entries may be links to one file */
        module->parent = parent;
    module->is_by_path = 1;
    module->step = step;
    module->name = step->file;
    module->may_fail = !(step->need & ROCLOAD_MUST_LOAD);
    module->skips_binding =
        mode &&
        (!mode->loads_alone ||
         mode->loads_alone[rocload_index_of(analysis->plan->request->table, step->library)]);
    step->module = module;
}

/* A step with an unreadable folder, or with no GPU family chosen, is left to the call's status. */
static int plays_part(const rocload_step *step, unsigned flags)
{
    return step->file &&
           (step->path || (rocload_is_absent(step) && !(flags & ROCLOAD_IS_OPTIONAL)));
}

/* Breadth first from the target, so that each chain of importers is a shortest one. */
void rocload_open_steps(rocload_analysis *analysis)
{
    rocload_step *target = analysis->plan->target;
    rocload_list queue = {NULL, 0, 0};

    if (plays_part(target, target->flags))
        open_module_of(analysis, target, NULL);
    else
        target->module = rocload_new_module(analysis, target->name, ROCLOAD_ASSUMED);
    rocload_append(analysis->work, &queue, target);
    ROCLOAD_FOR_EACH (const rocload_step *, step, queue) {
        ROCLOAD_FOR_EACH (const rocload_link *, link, step->links) {
            if (link->to->need && !link->to->module && plays_part(link->to, link->flags)) {
                open_module_of(analysis, link->to, step->module);
                rocload_append(analysis->work, &queue, link->to);
            }
        }
    }
}

/* The module that is in the process under `name`, as the core sees it, and is not `module`. */
static rocload_module *find_other_by_name(const rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    rocload_module *other = name ? rocload_find_module(analysis, name) : NULL;

    if (!other || other == module || other->state != ROCLOAD_READABLE ||
        (other->soname && !rocload_preload_satisfies(analysis->format, other->soname, name)))
        return NULL;
    return other;
}

/* Maps a step's file, unless another keeps it out by its name or its SONAME. Returns either. */
static rocload_module *map_step(const rocload_step *step)
{
    rocload_module *module = step->module;
    rocload_module *other =
        module->other_copy ? module : find_other_by_name(module, step->facts->soname);
    rocload_module *earlier = find_other_by_name(module, step->rival ? step->rival : step->file);

    if (!other && earlier && !earlier->step) /* within a plan, only the SONAMEs count */
        other = earlier;
    if (other && !other->is_in_conflict &&
        !rocload_may_stand_in(module->analysis->plan, step, other->path))
        rocload_report_conflict(other, step->file, step->path);
    if (other && other != module)
        return other;
    rocload_map_by_path(module);
    return module;
}

/* Even where the report makes it a warning, since the preload can do without the library. */
static int has_fatal_finding(const rocload_analysis *analysis, size_t first)
{
    for (size_t i = first; i < analysis->findings.count; i++)
        if (rocload_type_of(rocload_analysis_finding(analysis, i)->id)->severity !=
            ROCLOAD_SEVERITY_WARNING)
            return 1;
    return 0;
}

/* For as long as the helper is loaded, its files inherit the RPATH that it has from the `top`. */
static void set_loader(const rocload_list *steps, rocload_module *top)
{
    ROCLOAD_FOR_EACH (rocload_step *, step, *steps) {
        rocload_module *module = step->module;

        if (module && module != top && module->analysis->format == ROCLOAD_ELF)
            module->loader = top;
    }
}

/* One dlopen or LoadLibrary. What it maps and finds stays, even if it fails. */
static int load_scope(rocload_analysis *analysis, const rocload_scope *scope)
{
    const rocload_list *steps = &scope->steps;
    const rocload_list *in_order = analysis->format == ROCLOAD_ELF ? &analysis->plan->steps : steps;
    size_t mapped = analysis->mapped.count;
    size_t findings = analysis->findings.count;
    rocload_module *helper = rocload_new_module(analysis, "", ROCLOAD_ASSUMED);

    ROCLOAD_FOR_EACH (rocload_step *, step, *steps)
        if (step->module)
            rocload_append(analysis->work, &helper->imports, map_step(step));
    set_loader(steps, scope->top->module);
    rocload_map_imports(analysis);
    set_loader(steps, NULL);
    for (size_t i = 0; analysis->check_mode && i < in_order->count; i++)
        if (rocload_step_at(in_order, i)->path && rocload_step_at(in_order, i)->module)
            analysis->tool->note_mapped(rocload_step_at(in_order, i)->module);
    return rocload_complete_load(helper, mapped, 0) && !has_fatal_finding(analysis, findings);
}

/* Takes the modules from `first` on out of the process. */
static void unmap_modules(rocload_analysis *analysis, size_t first)
{
    while (analysis->mapped.count > first) {
        rocload_module *module = rocload_module_at(&analysis->mapped, --analysis->mapped.count);

        module->is_mapped = module->is_relocated = 0;
        module->has_asked_for_tls = module->is_tls_optional = 0;
        module->static_tls = 0;
        module->loader = NULL;
        module->imports.count = module->dirs.count = module->failed_scope.count = 0;
    }
    analysis->followed = first;
}

/* A failure that the preload gets over leaves no trace, as a failed dlopen leaves none. */
static int try_scope(void *context, const rocload_scope *scope)
{
    rocload_analysis *analysis = (rocload_analysis *)context;
    size_t mapped = analysis->mapped.count;
    size_t names = analysis->aliases.count;
    size_t findings = analysis->findings.count;
    int is_loaded = load_scope(analysis, scope);

    if (!is_loaded && (scope->has_opened || !(scope->top->need & ROCLOAD_MUST_LOAD))) {
        unmap_modules(analysis, mapped);
        rocload_drop_names(analysis, names);
        analysis->findings.count = findings;
        if (!scope->has_opened)
            scope->top->status = ROCLOAD_LOAD_FAILED;
        return 0;
    }
    ROCLOAD_FOR_EACH (rocload_step *, step, scope->steps) {
        if (!step->is_loaded && step->module && (step->flags & ROCLOAD_IS_GLOBAL))
            rocload_append(analysis->work, &analysis->globals, step->module);
        step->is_loaded = 1;
    }
    return is_loaded;
}

/* What a Windows load is given, or else the step's whole scope. */
static rocload_scope scope_to_load(rocload_analysis *analysis, rocload_step *step)
{
    rocload_scope alone = {step, {NULL, 0, 0}, 0, 0};

    if (analysis->format == ROCLOAD_ELF)
        return rocload_scope_of(analysis->plan, step, 0);
    analysis->cycle_folders = rocload_folders_of_cycle(analysis->plan, step);
    rocload_append(analysis->work, &alone.steps, step);
    return alone;
}

/* What the core sees before it loads anything. */
static void check_simulated_step(rocload_analysis *analysis, rocload_step *step)
{
    /* Check mode's caller has looked for the files itself. */
    if (!step->path && step->module && step->module->step && !analysis->check_mode) {
        rocload_map_by_path(step->module);
        rocload_report_missing_step(step->module, step);
    }
    if (step->path && step->module && step->module->fault && !(step->need & ROCLOAD_MUST_LOAD))
        step->status = ROCLOAD_NOT_A_LIBRARY;
}

static void finish_simulated_step(rocload_analysis *analysis, rocload_step *step)
{
    const char *const *alias = step->library ? step->library->aliases : NULL;

    if (step->path)
        step->status = ROCLOAD_OK;
    for (; step->is_loaded && step->module && alias && *alias; alias++)
        rocload_add_name(analysis, *alias, step->module);
}

void rocload_simulate_preload(rocload_analysis *analysis)
{
    rocload_plan *plan = analysis->plan;

    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps)
        check_simulated_step(analysis, step);
    rocload_skip_dependents(plan);
    if (analysis->format == ROCLOAD_ELF)
        rocload_hand_over(plan, try_scope, analysis);
    for (size_t i = 0; analysis->format == ROCLOAD_PE && i < plan->steps.count; i++) {
        rocload_step *step = rocload_step_at(&plan->steps, i);

        if (rocload_is_pending(step)) {
            rocload_scope scope = scope_to_load(analysis, step);

            if (!try_scope(analysis, &scope))
                rocload_skip_dependents(plan);
        }
    }
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps)
        finish_simulated_step(analysis, step);
    /* What has been left out is loaded once the preload is over, to show what is wrong with it. */
    for (size_t i = plan->steps.count; i-- > 0;) {
        rocload_step *step = rocload_step_at(&plan->steps, i);

        if (rocload_is_pending(step) && step->module) {
            rocload_scope scope = scope_to_load(analysis, step);

            load_scope(analysis, &scope);
        }
    }
}
