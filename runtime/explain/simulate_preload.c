/* A preload: each of its steps goes to the simulated loader, under the policy of core/policy.h. */
#include "internal.h"

struct preload {
    rocload_analysis *analysis;
    const rocload_plan *plan;
    rocload_module **modules; /* by library */
    unsigned char *flags; /* by library; ROCLOAD_FAILED marks one that is skipped or postponed */
    int reuse;
};

/* The process's copy of a library if that is another file than `own`, or else `own`. */
static rocload_module *prefer_loaded_copy(rocload_module *own, const rocload_step *step)
{
    rocload_analysis *analysis = own->analysis;
    const char *name = step->library->file;
    char loaded[ROCLOAD_OS_PATH];
    rocload_os_query query = {
        step->path, name,  own->soname ? own->soname : name, rocload_os_identity(&own->file),
        NULL,       loaded};
    rocload_module *module;

    if (own->fault_id == ROCLOAD_FINDING_UNREADABLE && own->fault)
        return own;
    rocload_close_files(analysis); /* the loader needs a descriptor to compare files */
    if (rocload_find_copy(rocload_state_of(analysis->plan->table, step->library), &query,
                          &analysis->census) != ROCLOAD_OS_OTHER_FILE)
        return own;
    module = rocload_open_loaded(analysis, loaded);
    module->other_copy = step->path;
    module->is_replaced = module == own;
    return module;
}

/* The module that a step stands for: its own file, a copy that is loaded, or a missing one. */
static rocload_module *open_step(rocload_analysis *analysis, const rocload_step *step,
                                 const rocload_module *parent)
{
    const rocload_library *library = step->library;
    size_t index = rocload_index_of(analysis->plan->table, library);
    const rocload_gate *gate = analysis->gate;
    rocload_module *module = step->path
                                 ? rocload_open_module(analysis, step->path)
                                 : rocload_new_module(analysis, library->file, ROCLOAD_BROKEN);

    if (step->path && analysis->in_process)
        module = prefer_loaded_copy(module, step);
    module->is_checked |= step->path && !module->other_copy;
    if (!module->is_by_path) /* two entries may be links to one file */
        module->parent = parent;
    module->is_by_path = 1;
    module->library = library;
    module->name = library->file;
    module->may_fail = !(step->flags & ROCLOAD_MUST_LOAD);
    module->skips_binding = gate && (!gate->loads_alone || gate->loads_alone[index]);
    return module;
}

/* Its folder cannot be read, or its GPU family is not chosen. The call's status says which. */
static int is_in_doubt(const rocload_step *step)
{
    return !step->path && (step->flags & ROCLOAD_FOUND);
}

/* Breadth first from the target, so that each chain of importers is a shortest one. */
rocload_module **rocload_open_steps(rocload_analysis *analysis)
{
    const rocload_plan *plan = analysis->plan;
    size_t size = plan->table->count * sizeof(void *);
    rocload_module **modules = (rocload_module **)rocload_allocate(analysis, size);
    const rocload_step **steps = (const rocload_step **)rocload_allocate(analysis, size);
    size_t target = rocload_index_of(plan->table, plan->target);
    rocload_list queue = {NULL, 0, 0};

    for (size_t i = 0; i < plan->count; i++)
        steps[rocload_index_of(plan->table, plan->steps[i].library)] = &plan->steps[i];
    modules[target] = steps[target] && !is_in_doubt(steps[target])
                          ? open_step(analysis, steps[target], NULL)
                          : rocload_new_module(analysis, plan->target->name, ROCLOAD_ASSUMED);
    rocload_append(analysis, &queue, plan->target);
    for (size_t i = 0; i < queue.count; i++) {
        const rocload_library *library = (const rocload_library *)queue.items[i];

        for (size_t j = 0; j < library->edge_count; j++) {
            const rocload_edge *edge = &library->edges[j];
            const rocload_step *step = steps[edge->library];

            if (!step || modules[edge->library] || is_in_doubt(step) ||
                (!step->path && (rocload_edge_flags(plan->table, edge) & ROCLOAD_IS_OPTIONAL)))
                continue;
            modules[edge->library] =
                open_step(analysis, step, modules[rocload_index_of(plan->table, library)]);
            rocload_append(analysis, &queue, step->library);
        }
    }
    return modules;
}

static rocload_module *module_of(const struct preload *preload, const rocload_step *step)
{
    return preload->modules[rocload_index_of(preload->plan->table, step->library)];
}

/* Windows is told where the later members of an import cycle are. */
static void set_cycle_dirs(const struct preload *preload, const rocload_step *step)
{
    rocload_analysis *analysis = preload->analysis;
    const rocload_step *end = preload->plan->steps + preload->plan->count;

    analysis->cycle_dirs.count = 0;
    for (; step < end && (step->library->flags & ROCLOAD_IS_IN_CYCLE); step++)
        if (step->path)
            rocload_add_dir(analysis, &analysis->cycle_dirs,
                            rocload_folder_of(analysis, step->path), ROCLOAD_VIA_PACKAGE);
}

/* The module that is in the process under `name`, as the core sees it, and is not `module`. */
static rocload_module *find_namesake(const rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    rocload_module *other = name ? rocload_find_module(analysis, name) : NULL;

    if (!other || other == module || other->state != ROCLOAD_READABLE ||
        (other->soname && !rocload_preload_satisfies(analysis->format, other->soname, name)))
        return NULL;
    return other;
}

/* The module that keeps out a step's own file, by its name or its SONAME. */
static rocload_module *find_other_copy(rocload_module *module, const rocload_step *step)
{
    rocload_module *other =
        module->other_copy ? module : find_namesake(module, step->library->file);

    return other ? other : find_namesake(module, module->soname);
}

static unsigned char *flags_of(const struct preload *preload, const rocload_step *step)
{
    return &preload->flags[rocload_index_of(preload->plan->table, step->library)];
}

/* A library that loaded by itself, after others that did, needs no check of its own. */
static void note_if_it_loads_alone(const struct preload *preload, rocload_module *module)
{
    const rocload_gate *gate = preload->analysis->gate;
    const rocload_library *library = module->library;

    if (!gate || !gate->loads_alone || module->failed_scope.count > 0 ||
        preload->analysis->globals.count > 0)
        return;
    for (size_t i = 0; i < library->edge_count; i++) {
        const rocload_module *other = preload->modules[library->edges[i].library];

        if (other && other->path && !(library->edges[i].flags & ROCLOAD_IS_OPENED) &&
            !other->loads_alone)
            return;
    }
    module->loads_alone = gate->loads_alone[rocload_index_of(preload->plan->table, library)] = 1;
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

static int may_be_underlinked(const struct preload *preload, const rocload_step *step)
{
    return rocload_may_be_underlinked(step->library, preload->plan->target, step->flags);
}

enum load_result { LOAD_SUCCEEDS, LOAD_LACKS_FILE, LOAD_LACKS_SYMBOL };

/* One dlopen or LoadLibrary. What it maps and finds stays, even if it fails. */
static enum load_result load_step(const struct preload *preload, const rocload_step *step)
{
    rocload_analysis *analysis = preload->analysis;
    rocload_module *module = module_of(preload, step);
    rocload_checkpoint before = rocload_save(analysis);
    int is_bound;

    if (analysis->format == ROCLOAD_PE)
        set_cycle_dirs(preload, step);
    rocload_map_by_path(module);
    is_bound = rocload_complete_load(module, before.mapped, may_be_underlinked(preload, step));
    if (has_fatal_finding(analysis, before.findings))
        return LOAD_LACKS_FILE;
    if (!is_bound)
        return LOAD_LACKS_SYMBOL;
    *flags_of(preload, step) &= (unsigned char)~ROCLOAD_FAILED;
    return LOAD_SUCCEEDS;
}

/* Whether the preload goes on after this failure: the library is skipped, or postponed. */
static int goes_on_without(const struct preload *preload, const rocload_step *step,
                           enum load_result result)
{
    const rocload_analysis *analysis = preload->analysis;

    if (!(step->flags & ROCLOAD_MUST_LOAD))
        return 1;
    return analysis->format == ROCLOAD_ELF && !module_of(preload, step)->fault &&
           rocload_may_postpone(preload->plan->table, preload->flags, step->library, step->flags,
                                result == LOAD_LACKS_SYMBOL && may_be_underlinked(preload, step),
                                analysis->in_process ? step->path : NULL);
}

/* A first try that the preload gets over leaves no trace, as a failed dlopen leaves none. */
static void try_step(const struct preload *preload, const rocload_step *step, int is_first_try)
{
    rocload_analysis *analysis = preload->analysis;
    rocload_module *module = module_of(preload, step);
    rocload_checkpoint before = rocload_save(analysis);
    enum load_result result = load_step(preload, step);

    if (result != LOAD_SUCCEEDS && is_first_try && goes_on_without(preload, step, result)) {
        rocload_restore(analysis, before);
        *flags_of(preload, step) |= ROCLOAD_FAILED;
        return;
    }
    if (result == LOAD_SUCCEEDS && analysis->mapped.count > before.mapped) /* not by an importer */
        note_if_it_loads_alone(preload, module);
    if (step->library->flags & ROCLOAD_IS_GLOBAL)
        rocload_append(analysis, &analysis->globals, module);
}

static void run_step(const struct preload *preload, const rocload_step *step, int is_first_try)
{
    rocload_module *module = module_of(preload, step);
    const rocload_library *library = step->library;
    rocload_module *other;

    if (!step->path) {
        /* A gate's caller has looked for the files itself. */
        if (preload->analysis->gate || (library->flags & ROCLOAD_IS_OPTIONAL) || is_in_doubt(step))
            return;
        rocload_map_by_path(module);
        rocload_report_missing_step(module, step);
        return;
    }
    other = find_other_copy(module, step);
    if (other && !rocload_may_reuse(library, preload->reuse))
        rocload_report_conflict(other, library->file, step->path);
    if (other && other != module)
        return;
    if (!module->is_mapped && module->via != ROCLOAD_VIA_LOADED &&
        rocload_must_skip(preload->plan->table, preload->flags, library, step->flags))
        *flags_of(preload, step) |= ROCLOAD_FAILED;
    else
        try_step(preload, step, is_first_try);
}

/* Loads a skipped library once the preload is over, to show what is wrong with it. If nothing is,
 * it failed only for coming too early. */
static void explain_skipped(const struct preload *preload, const rocload_step *step)
{
    rocload_analysis *analysis = preload->analysis;
    rocload_module *module = module_of(preload, step);

    if (load_step(preload, step) == LOAD_SUCCEEDS &&
        !rocload_lacks_dependency(preload->plan->table, preload->flags, step->library))
        rocload_add_finding(analysis, ROCLOAD_FINDING_RUNTIME_LOAD_SKIPPED, module,
                            rocload_asprintf(analysis,
                                             "a preload skips %s, which cannot load at its turn; a "
                                             "later load must find it by a search path",
                                             module->name));
}

static int has_failed(const struct preload *preload, const rocload_step *step)
{
    return (*flags_of(preload, step) & ROCLOAD_FAILED) != 0;
}

void rocload_simulate_preload(rocload_analysis *analysis, rocload_module **modules, int reuse)
{
    const rocload_step *steps = analysis->plan->steps;
    size_t count = analysis->plan->count;
    void *flags = rocload_allocate(analysis, analysis->plan->table->count);
    struct preload preload = {analysis, analysis->plan, modules, (unsigned char *)flags, reuse};

    for (size_t i = 0; i < count; i++)
        *flags_of(&preload, &steps[i]) = (unsigned char)steps[i].flags;
    for (size_t i = 0; i < count; i++)
        if (module_of(&preload, &steps[i]))
            run_step(&preload, &steps[i], 1);
    for (size_t i = 0; i < count; i++)
        if (has_failed(&preload, &steps[i]) && (steps[i].flags & ROCLOAD_MUST_LOAD))
            run_step(&preload, &steps[i], 0);
    for (size_t i = 0; i < count; i++)
        if (has_failed(&preload, &steps[i]) && !(steps[i].flags & ROCLOAD_MUST_LOAD))
            explain_skipped(&preload, &steps[i]);
}
