/* A call that has been made: its preload is simulated on top of what the process holds now. */
#include "internal.h"
#include "request.h"
#include "rocload_explain.h"

#include <string.h>

struct past_call {
    const rocload_table *table;
    const rocload_error *error;
    rocload_process process;
    int tells_of_passed_over;
};

struct collector {
    rocload_analysis *analysis;
    rocload_list paths;
    rocload_plan *plan;
};

static void collect_loaded(void *context, const char *path)
{
    struct collector *collector = (struct collector *)context;

    rocload_collect(collector->analysis, &collector->paths, path);
}

/* The program's is the first. */
static rocload_list list_loaded_paths(rocload_analysis *analysis)
{
    struct collector loaded = {analysis, {NULL, 0, 0}, NULL};

    rocload_host_modules(collect_loaded, &loaded);
    return loaded.paths;
}

static void start_as_this_process(rocload_analysis *analysis)
{
    rocload_list paths = list_loaded_paths(analysis);

    for (size_t i = 0; i < paths.count; i++) {
        rocload_module *module = rocload_open_loaded(analysis, rocload_text_at(&paths, i));

        if (module->soname || analysis->format == ROCLOAD_PE)
            rocload_add_name(analysis, module->soname ? module->soname : module->name, module);
        rocload_append(analysis, &analysis->loaded, module);
        if (i == 0 && module->state == ROCLOAD_READABLE) {
            analysis->program = module;
            rocload_append(analysis, &analysis->globals, module);
        }
    }
    if (analysis->program)
        rocload_start_process(analysis->program);
}

static void start_process(rocload_analysis *analysis, rocload_process process)
{
    rocload_list paths = {NULL, 0, 0};
    rocload_module *program = NULL;

    if (process == ROCLOAD_THIS_PROGRAM)
        paths = list_loaded_paths(analysis);
    if (paths.count > 0)
        program = rocload_open_module(analysis, rocload_text_at(&paths, 0));
    if (process == ROCLOAD_THIS_PROCESS)
        start_as_this_process(analysis);
    else if (program && program->state == ROCLOAD_READABLE)
        rocload_start_program(program);
    else
        rocload_start_empty_process(analysis);
}

/* Nothing is held during a visit, so this may jump out of it. */
static void collect_step(void *context, const rocload_step *step)
{
    struct collector *collector = (struct collector *)context;
    rocload_step *copy = &collector->plan->steps[collector->plan->count++];

    *copy = *step;
    if (step->folder)
        copy->folder = rocload_asprintf(collector->analysis, "%s", step->folder);
    if (step->path)
        copy->path = rocload_asprintf(collector->analysis, "%s", step->path);
}

/* What a finder finds lasts as long as the analysis. */
static rocload_request *new_request(rocload_analysis *analysis, const rocload_table *table,
                                    const rocload_options *options)
{
    rocload_request *request = (rocload_request *)rocload_allocate(analysis, sizeof *request);

    rocload_begin_request(request, table, options,
                          (rocload_error *)rocload_allocate(analysis, sizeof(rocload_error)),
                          (unsigned char *)rocload_allocate(analysis, table->count));
    request->pool = &analysis->pool;
    return request;
}

/* A repeated call was answered from the table, before any root was chosen; so one is chosen now. */
static int resolve_again(rocload_analysis *analysis, const struct past_call *call,
                         const rocload_library *target)
{
    rocload_options options = {call->error->root, call->error->family, 0, 0, NULL, NULL};
    rocload_request *request = new_request(analysis, call->table, &options);
    rocload_plan *plan = (rocload_plan *)rocload_allocate(analysis, sizeof *plan);
    struct collector collector = {analysis, {NULL, 0, 0}, plan};

    if (!rocload_begin_resolving(request, target))
        return 0;
    plan->table = request->table;
    plan->target = request->target;
    plan->steps =
        (rocload_step *)rocload_allocate(analysis, plan->target->order_count * sizeof *plan->steps);
    rocload_visit_steps(request, collect_step, &collector);
    analysis->plan = plan;
    plan->root = rocload_folder_of_root(request->error->root);
    analysis->root = *plan->root ? plan->root : NULL; /* a package's own roots may do alone */
    analysis->family = plan->family = request->error->family;
    return 1;
}

/* The roots that the table came to before the call's own. They are searched again with
 * `reuse`, since by now the call's files conflict with theirs. */
static void report_passed_over(rocload_analysis *analysis, const struct past_call *call,
                               const rocload_library *target)
{
    rocload_options options = {NULL, NULL, 0, 1, NULL, NULL};
    rocload_request *request = new_request(analysis, call->table, &options);

    request->target = request->current = target;
    rocload_path_copy(request->error->family, analysis->family);
    if (rocload_search_roots(request) != ROCLOAD_OK ||
        strcmp(rocload_folder_of_root(request->error->root), analysis->plan->root) != 0)
        return;
    for (const char *const *each = request->passed_over; each && *each; each++)
        rocload_add_finding(analysis, ROCLOAD_FINDING_PASSED_OVER, NULL, *each);
}

static void simulate_call(rocload_analysis *analysis, const void *argument)
{
    const struct past_call *call = (const struct past_call *)argument;
    const rocload_error *error = call->error;
    const rocload_library *target = rocload_find_library(call->table, error->request);
    const rocload_library *culprit;
    rocload_module **modules;

    if (rocload_report_early_failure(analysis, call->table, error))
        return;
    if (!target || !target->order_count || !resolve_again(analysis, call, target)) {
        rocload_report_status(analysis, error, NULL);
        return;
    }
    rocload_read_environment(analysis);
    start_process(analysis, call->process);
    modules = rocload_open_steps(analysis);
    /* An initialiser runs only once every file and symbol has been found. */
    if (error->status != ROCLOAD_INIT_FAILED) {
        rocload_simulate_preload(analysis, modules, error->reuse);
        rocload_finish(analysis);
    }
    culprit = rocload_find_library(analysis->plan->table, error->library);
    rocload_report_status(analysis, error,
                          culprit ? modules[rocload_index_of(analysis->plan->table, culprit)]
                                  : NULL);
    if (call->tells_of_passed_over)
        report_passed_over(analysis, call, target);
}

static void analyze_call(rocload_analysis *analysis, const struct past_call *call)
{
    rocload_use_host(analysis);
    analysis->in_process = call->process == ROCLOAD_THIS_PROCESS;
    analysis->subject = call->error->request ? call->error->request : "";
    analysis->stack_refused = call->error->status == ROCLOAD_EXECUTABLE_STACK;
    rocload_run(analysis, simulate_call, call);
}

void rocload_analyze_call(rocload_analysis *analysis, const rocload_table *table,
                          const rocload_error *error)
{
    struct past_call call = {table, error, ROCLOAD_THIS_PROCESS, 1};

    analysis->is_for_builder = !table->finder; /* no scan would mend a portable table */
    analyze_call(analysis, &call);
}

void rocload_analyze_root(rocload_analysis *analysis, const rocload_table *table,
                          const rocload_error *error, rocload_process process)
{
    struct past_call call = {table, error, process, 0};

    analyze_call(analysis, &call);
}

size_t rocload_explain(const rocload_error *error, char *text, size_t size)
{
    rocload_analysis *analysis = error ? rocload_analysis_new(ROCLOAD_USUAL_FUEL) : NULL;
    struct past_call call = {rocload_get_table(), error, ROCLOAD_THIS_PROCESS, 1};
    rocload_output out = rocload_begin_output(text, size);

    if (!analysis) {
        rocload_put(&out, error ? "error: there is no memory for an explanation\n" : "");
        return out.length;
    }
    analyze_call(analysis, &call);
    out.length = rocload_analysis_text(analysis, 0, text, size);
    rocload_analysis_free(analysis);
    return out.length;
}
