/* A call that has been made: its preload is simulated on top of what the process holds now. */
#include "internal.h"
#include "rocload_explain.h"

#include <string.h>

struct past_call {
    rocload_analysis *analysis;
    const rocload_table *table;
    const rocload_error *error;
    rocload_process process;
};

static void start_as_this_process(rocload_analysis *analysis, const rocload_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        rocload_module *module = rocload_open_loaded(analysis, rocload_text_at(paths, i));

        if (module->soname || analysis->format == ROCLOAD_PE)
            rocload_add_name(analysis, module->soname ? module->soname : module->name, module);
        rocload_append(analysis->work, &analysis->loaded, module);
        if (i == 0 && module->state == ROCLOAD_READABLE) {
            analysis->program = module;
            rocload_append(analysis->work, &analysis->globals, module);
        }
    }
    if (analysis->program)
        rocload_start_process(analysis->program);
}

static void start_process(rocload_analysis *analysis, rocload_process process)
{
    rocload_list paths = rocload_list_modules(analysis->work, NULL, NULL).paths;
    rocload_module *program = NULL;
    char own[ROCLOAD_PATH_MAX];

    if (paths.count > 0 && !*rocload_text_at(&paths, 0) && rocload_host_program(own))
        paths.items[0] = own;
    if (process == ROCLOAD_THIS_PROGRAM && paths.count > 0)
        program = rocload_open_module(analysis, rocload_text_at(&paths, 0));
    if (process == ROCLOAD_THIS_PROCESS)
        start_as_this_process(analysis, &paths);
    else if (program && program->state == ROCLOAD_READABLE)
        rocload_start_program(program);
    else
        rocload_start_empty_process(analysis);
}

/* For a failure that the files do not account for, what the OS said is all there is. */
static void report_status(rocload_analysis *analysis, const rocload_error *error,
                          const rocload_module *module)
{
    if (error->status == ROCLOAD_INIT_FAILED) {
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_INIT_FAILED, module,
            "an initialiser failed: this DLL's DllMain, or that of one it imports, returned FALSE");
    } else if (error->status == ROCLOAD_BLOCKED) {
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_BLOCKED, module,
            rocload_asprintf(
                analysis->work,
                "a Windows security policy blocks this DLL or one it imports (error %lu)",
                error->os_code));
    } else if (error->status == ROCLOAD_UNREADABLE && rocload_analysis_loads(analysis)) {
        rocload_add_finding(analysis, ROCLOAD_FINDING_UNREADABLE_THEN, NULL, error->message);
    } else if (error->status == ROCLOAD_CONFLICT && analysis->plan &&
               rocload_analysis_loads(analysis)) { /* the loader would take both */
        rocload_add_finding(analysis, ROCLOAD_FINDING_CALL_SECOND_VERSION, NULL, error->message);
    } else if (ROCLOAD_HOST_MUSL && error->status >= ROCLOAD_MISSING_DEPENDENCY) {
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_MUSL_PROCESS, NULL,
            "this process uses musl, whose loader never matches a preloaded library by name");
    } else if (error->status != ROCLOAD_OK && rocload_analysis_loads(analysis)) {
        rocload_finding *finding = rocload_add_finding(analysis, ROCLOAD_FINDING_NO_CAUSE, module,
                                                       "no cause was found in the files");

        rocload_add_note(finding, "the call said: %s", error->message);
    }
}

/* The call's message has the particulars. */
static void report_plain_failure(rocload_analysis *analysis, rocload_status status)
{
    static const struct {
        rocload_status status;
        rocload_finding_id id;
        const char *message;
    } failures[] = {
        {ROCLOAD_SKIPPED, ROCLOAD_FINDING_CALL_SKIPPED, "there is no such library here"},
        {ROCLOAD_BAD_ARGUMENT, ROCLOAD_FINDING_CALL_BAD_ARGUMENT, "the call has a wrong argument"},
        {ROCLOAD_UNKNOWN_NAME, ROCLOAD_FINDING_CALL_UNKNOWN_NAME,
         "the table does not have this name"},
        {ROCLOAD_VERSION_MISMATCH, ROCLOAD_FINDING_CALL_VERSION_MISMATCH,
         "the table is for another release"},
        {ROCLOAD_PATH_TOO_LONG, ROCLOAD_FINDING_CALL_PATH_TOO_LONG,
         "a path is longer than 4095 bytes"},
        {ROCLOAD_BUFFER_TOO_SMALL, ROCLOAD_FINDING_CALL_BUFFER_TOO_SMALL,
         "the path does not fit the buffer"},
        {ROCLOAD_NO_ROOT, ROCLOAD_FINDING_CALL_NO_ROOT, "there is no folder to look in"},
        {ROCLOAD_AMBIGUOUS_FAMILY, ROCLOAD_FINDING_CALL_AMBIGUOUS_FAMILY,
         "several GPU families are installed"},
        {ROCLOAD_MISSING_DATA, ROCLOAD_FINDING_CALL_MISSING_DATA, "a library's data is missing"},
        {ROCLOAD_UNSUPPORTED_GPU, ROCLOAD_FINDING_CALL_UNSUPPORTED_GPU,
         "a library has no code or no data for the GPU"},
        {ROCLOAD_NO_GPU, ROCLOAD_FINDING_CALL_NO_GPU, "HIP would see no GPU"},
        {ROCLOAD_CANNOT_TELL, ROCLOAD_FINDING_CALL_CANNOT_TELL,
         "the files do not say whether it runs on the GPU"}};

    for (size_t i = 0; i < ROCLOAD_COUNT(failures); i++)
        if (failures[i].status == status)
            rocload_add_finding(analysis, failures[i].id, NULL, failures[i].message);
}

/* Reports a failure that comes before any file is loaded, and returns whether it is one. */
static int report_early_failure(rocload_analysis *analysis, const rocload_table *table,
                                const rocload_error *error)
{
    /* The loader would take such a file, so no simulation shows it. */
    if (error->status == ROCLOAD_UNREADABLE && error->trust != ROCLOAD_TRUST_ALL &&
        strstr(error->message, ROCLOAD_UNTRUSTED))
        rocload_add_finding(analysis, ROCLOAD_FINDING_UNTRUSTED, NULL, error->message);
    /* A portable table has looked at files to come to this. */
    else if (table->finder && error->status == ROCLOAD_VERSION_MISMATCH &&
             (error->library || *error->file))
        rocload_add_finding(analysis, ROCLOAD_FINDING_CALL_OTHER_RELEASE, NULL,
                            "the installed release is not one that this program can use");
    else
        report_plain_failure(analysis, error->status);
    return analysis->findings.count > 0;
}

/* A repeated call was answered from the table, before any root was chosen; so one is chosen now.
 * NULL if the call was about nothing that has a plan. */
static rocload_plan *search_again(const struct past_call *call)
{
    const rocload_error *error = call->error;
    rocload_options options = {error->root, error->family, 0, error->reuse, NULL, NULL};
    const rocload_library *target = rocload_find_library(call->table, error->request);
    rocload_request *request;

    if (!*error->file && (!target || !target->order_count))
        return NULL;
    request = rocload_new_request(call->analysis->work, call->table, target, &options);
    if (*error->file)
        rocload_aim_at_file(request, error->file);
    return rocload_search_roots(request, NULL, NULL);
}

static void plan_again(void *context)
{
    const struct past_call *call = (const struct past_call *)context;
    rocload_analysis *analysis = call->analysis;
    rocload_plan *plan = search_again(call);

    if (!plan || !plan->target ||
        (!*plan->root->name && plan->status != ROCLOAD_OK && !plan->request->file))
        return;
    analysis->plan = plan;
    analysis->root = *plan->root->name ? plan->root->path : NULL; /* packages may have their own */
    analysis->family = plan->request->options.family;
}

/* The call's message has no room for where it has looked. */
static void report_no_installation(const struct past_call *call)
{
    rocload_finding *finding = rocload_add_finding(
        call->analysis, ROCLOAD_FINDING_CALL_NOT_INSTALLED, NULL, "no installation was found");
    const rocload_plan *last = search_again(call);
    /* A named root that does not exist is not kept, so this search may find what the call did not.
     */
    const char *tried =
        last && last->status == ROCLOAD_NO_ROOT ? rocload_list_roots_tried(last, 0) : "";

    if (*tried)
        rocload_add_note(finding, "%s", tried);
}

static const rocload_module *module_named(const rocload_plan *plan, const char *name)
{
    for (size_t i = 0; plan && name && i < plan->steps.count; i++)
        if (strcmp(rocload_step_at(&plan->steps, i)->name, name) == 0)
            return rocload_step_at(&plan->steps, i)->module;
    return NULL;
}

static void simulate_call(void *context)
{
    const struct past_call *call = (const struct past_call *)context;
    const rocload_error *error = call->error;
    rocload_analysis *analysis = call->analysis;

    if (call->table->finder && error->status == ROCLOAD_NO_ROOT) {
        report_no_installation(call);
        return;
    }
    if (report_early_failure(analysis, call->table, error))
        return;
    /* If the files still cannot be read, the call's own message has said so. */
    if (!rocload_run(analysis->work, plan_again, context) &&
        analysis->work->status == ROCLOAD_UNREADABLE)
        analysis->work->status = ROCLOAD_OK;
    if (analysis->plan) {
        rocload_read_environment(analysis);
        if (error->status == ROCLOAD_EXECUTABLE_STACK) /* whatever the tunable says */
            analysis->stack_rule = ROCLOAD_STACK_NEVER;
        start_process(analysis, call->process);
        rocload_open_steps(analysis);
    }
    /* An initialiser runs only once every file and symbol has been found. */
    if (analysis->plan && error->status != ROCLOAD_INIT_FAILED) {
        rocload_simulate_preload(analysis);
        rocload_finish(analysis);
    }
    report_status(analysis, error, module_named(analysis->plan, error->library));
    for (const char *line = error->passed_over; *line; line = strchr(line, '\n') + 1)
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_PASSED_OVER, NULL,
            rocload_asprintf(analysis->work, "%.*s", (int)strcspn(line, "\n"), line));
}

void rocload_analyze_root(rocload_analysis *analysis, const rocload_table *table,
                          const rocload_error *error, rocload_process process)
{
    struct past_call call = {analysis, table, error, process};

    rocload_use_host(analysis);
    analysis->in_process = process == ROCLOAD_THIS_PROCESS;
    analysis->subject = error->request ? error->request : error->file;
    rocload_run_analysis(analysis, simulate_call, &call);
}

void rocload_analyze_call(rocload_analysis *analysis, const rocload_table *table,
                          const rocload_error *error)
{
    analysis->is_for_builder = !table->finder; /* no scan would fix a portable table */
    rocload_analyze_root(analysis, table, error, ROCLOAD_THIS_PROCESS);
}

size_t rocload_explain(const rocload_error *error, char *text, size_t size)
{
    rocload_analysis *analysis = error ? rocload_analysis_new(ROCLOAD_USUAL_FUEL) : NULL;
    rocload_output out = rocload_begin_output(text, size);

    if (!analysis) {
        rocload_put(&out, error ? "error: there is no memory for an explanation\n" : "");
        return out.length;
    }
    rocload_analyze_root(analysis, rocload_get_table(), error, ROCLOAD_THIS_PROCESS);
    rocload_put_findings(&out, analysis, 0);
    rocload_analysis_free(analysis);
    return out.length;
}
