/* Asking the search, the explainer and the machine, and keeping their answers. */
#include "doctor.h"
#include "host.h"
#include "rocm_libraries.h"

#include <stdlib.h>
#include <string.h>

rocload_doctor *rocload_doctor_new(const rocload_table *table, const char *name,
                                   const rocload_options *options, rocload_process process)
{
    rocload_doctor *doctor = (rocload_doctor *)calloc(1, sizeof *doctor);

    if (!doctor)
        return NULL;
    doctor->table = table;
    doctor->name = name ? name : "";
    if (options)
        doctor->options = *options;
    doctor->process = process;
    doctor->system = doctor->reason = "unknown";
    rocload_begin_work(&doctor->work, (size_t)2 * ROCLOAD_SEARCH_MEMORY, ROCLOAD_USUAL_FUEL);
    return doctor;
}

void rocload_doctor_free(rocload_doctor *doctor)
{
    rocload_end_work(&doctor->work);
    free(doctor);
}

void rocload_advise(rocload_doctor *doctor, const char *text)
{
    if (text && *text && !rocload_has_text(&doctor->advice, text))
        rocload_append(&doctor->work, &doctor->advice, text);
}

/* A request for a library in an installation, or for NULL as the options say. */
static rocload_request *ask_about(rocload_doctor *doctor, const rocload_library *library,
                                  const rocload_installation *where)
{
    rocload_request *request =
        rocload_new_request(&doctor->work, doctor->table, library, &doctor->options);

    request->is_for_stubs = 1; /* so that a report after a failed bind goes by its version */
    if (where && *where->root) {
        request->options.root = where->root;
        request->trust = where->plan->root->trust;
        request->source = ROCLOAD_BY_OPTION;
    }
    return request;
}

/* Installations */

/* NULL if it is empty. */
static const char *keep_part(rocload_doctor *doctor,
                             size_t (*print)(const rocload_finding *, char *, size_t),
                             const rocload_finding *finding)
{
    size_t length = print(finding, NULL, 0);
    char *text = length ? ROCLOAD_NEW(&doctor->work, char, length + 1) : NULL;

    if (text)
        print(finding, text, length + 1);
    return text;
}

struct examination {
    rocload_doctor *doctor;
    rocload_analysis *analysis;
    rocload_list *problems;
};

/* The errors come first. */
static void keep_findings(void *context)
{
    const struct examination *exam = (const struct examination *)context;
    rocload_doctor *doctor = exam->doctor;
    rocload_list *problems = exam->problems;
    const rocload_finding *finding;

    for (int is_error = 1; is_error >= 0; is_error--) {
        for (size_t i = 0; (finding = rocload_analysis_finding(exam->analysis, i)) != NULL; i++) {
            rocload_problem *problem;

            if (finding->is_error != is_error)
                continue;
            problem = ROCLOAD_NEW(&doctor->work, rocload_problem, 1);
            problem->kind = rocload_type_of(finding->id)->kind;
            problem->is_error = is_error;
            /* A call's own message has particulars that the explainer does not repeat. */
            problem->message = problems->count == 0 && doctor->error.status != ROCLOAD_OK
                                   ? rocload_strdup(&doctor->work, doctor->error.message)
                                   : keep_part(doctor, rocload_finding_line, finding);
            if (finding->id == ROCLOAD_FINDING_CALL_NOT_INSTALLED && finding->notes.count > 0)
                problem->message = rocload_asprintf(&doctor->work, "%s; %s", problem->message,
                                                    rocload_text_at(&finding->notes, 0));
            if (finding->id != ROCLOAD_FINDING_STACK_ALLOWED) /* nothing to do on this machine */
                problem->fix = keep_part(doctor, rocload_finding_advice, finding);
            rocload_append(&doctor->work, problems, problem);
        }
    }
}

/* Has the explainer say what follows from the doctor's `error`. Returns whether it would load. */
static int explain_error(rocload_doctor *doctor, rocload_list *problems, rocload_process process)
{
    struct examination exam = {doctor, rocload_analysis_new(ROCLOAD_USUAL_FUEL), problems};
    int loads;

    doctor->is_incomplete |= !exam.analysis;
    if (!exam.analysis)
        return 0;
    doctor->error.passed_over[0] = '\0'; /* each of those has its own place in the report */
    rocload_analyze_root(exam.analysis, doctor->table, &doctor->error, process);
    doctor->is_incomplete |= !rocload_analysis_is_complete(exam.analysis);
    loads = rocload_analysis_loads(exam.analysis);
    rocload_run(&doctor->work, keep_findings, &exam);
    rocload_analysis_free(exam.analysis);
    rocload_spend(&doctor->work, 0);
    return loads;
}

/* Returns whether it would load. */
static int simulate_plan(rocload_doctor *doctor, const rocload_plan *plan, rocload_list *problems,
                         rocload_process process)
{
    rocload_plan alone = *plan;

    /* This process has the LD_PRELOAD that a new one would. */
    if (alone.status == ROCLOAD_OK && process != ROCLOAD_THIS_PROGRAM)
        rocload_check_plan(&alone, NULL);
    alone.pin = plan->root->name;
    alone.is_final = 1;
    rocload_conclude(&alone, &doctor->error);
    return explain_error(doctor, problems, process);
}

static rocload_installation *examine_plan(rocload_doctor *doctor, rocload_plan *plan,
                                          rocload_process process)
{
    rocload_installation *installation = ROCLOAD_NEW(&doctor->work, rocload_installation, 1);
    const rocload_finder *finder = doctor->table->finder;
    const rocload_plan *unused;

    installation->plan = plan;
    installation->root = plan->root->name;
    installation->folder = *plan->root->name ? plan->root->path : "its package's own root";
    installation->found_by = plan->root->pattern;
    installation->file = plan->target ? plan->target->path : NULL;
    if (finder)
        installation->version =
            finder->read_release(ask_about(doctor, NULL, installation), &unused);
    if (installation->version && !*installation->version)
        installation->version = NULL;
    installation->loads = simulate_plan(doctor, plan, &installation->problems, process);
    return installation;
}

/* As a preload's own trial, but of a simulated load. */
static void try_installation(rocload_plan *plan, void *context)
{
    rocload_doctor *doctor = (rocload_doctor *)context;
    rocload_installation *installation = examine_plan(doctor, plan, doctor->process);

    rocload_append(&doctor->work, &doctor->installations, installation);
    if (installation->loads)
        return;
    plan->status = ROCLOAD_LOAD_FAILED;
    plan->is_final = ROCLOAD_OS_WINDOWS && doctor->error.status == ROCLOAD_OK;
}

/* /opt/rocm is also in the loader's cache, and is still one installation. */
static rocload_installation *find_installation(const rocload_list *installations,
                                               const rocload_plan *plan)
{
    const rocload_facts *file = plan->target && *plan->pin ? plan->target->facts : NULL;

    ROCLOAD_FOR_EACH (rocload_installation *, each, *installations) {
        const rocload_step *target = each->plan->target;

        if (strcmp(each->root, plan->root->name) == 0 ||
            (file && target && target->facts && target->facts->identity == file->identity &&
             file->identity))
            return each;
    }
    return NULL;
}

/* Lists a plan's root if it is an installation, and returns that. `tried` has those that the search
 * has examined already. */
static rocload_installation *list_installation(rocload_doctor *doctor, const rocload_list *tried,
                                               rocload_plan *plan, rocload_process process)
{
    rocload_installation *installation = find_installation(&doctor->installations, plan);

    if (installation) {
        installation->found_by =
            installation->found_by ? installation->found_by : plan->root->pattern;
    } else if (rocload_is_installation(plan)) {
        installation = find_installation(tried, plan);
        if (!installation || installation->plan != plan)
            installation = examine_plan(doctor, plan, process);
        rocload_append(&doctor->work, &doctor->installations, installation);
    }
    return installation;
}

static const char *reason_for_choice(const rocload_plan *plan)
{
    switch (plan->request->source) {
    case ROCLOAD_BY_OPTION:
        return "it is the root that was named";
    case ROCLOAD_BY_VARIABLE:
        return "ROCLOAD_ROOT names it";
    case ROCLOAD_BY_SEARCH:
        return plan->status == ROCLOAD_OK ? "it is the first in the search that would load"
               : !plan->is_final          ? "each has a fault, and it comes nearest"
               : plan->status == ROCLOAD_LOAD_FAILED && ROCLOAD_OS_WINDOWS
                   ? "it is the first in the search with no file missing, damaged or in conflict"
                   : "it has one of the table's wheels";
    default:
        return "an earlier call has loaded from it";
    }
}

static void find_installations(rocload_doctor *doctor)
{
    const rocload_library *library = rocload_look_up(doctor->table, doctor->name, &doctor->error);
    rocload_request *request;
    rocload_plan *chosen;
    rocload_list tried;

    if (library && !library->order_count)
        rocload_set_error(&doctor->error, ROCLOAD_SKIPPED, library->name,
                          "%s: it is not on this platform", library->name);
    if (doctor->error.status != ROCLOAD_OK) {
        explain_error(doctor, &doctor->problems, doctor->process);
        return;
    }
    request = ask_about(doctor, library, NULL);
    request->is_exhaustive = 1;
    chosen = rocload_search_roots(request, try_installation, doctor);
    tried = doctor->installations;
    memset(&doctor->installations, 0, sizeof doctor->installations);
    doctor->reason = reason_for_choice(chosen);
    doctor->chosen = list_installation(doctor, &tried, chosen, doctor->process);
    if (!doctor->chosen) {
        rocload_conclude(chosen, &doctor->error);
        explain_error(doctor, &doctor->problems, doctor->process);
    }
    if (request->source != ROCLOAD_BY_OPTION && request->source != ROCLOAD_BY_SEARCH) {
        request->options.root = "";
        request->plans.count = 0;
        rocload_search_roots(request, NULL, NULL);
    }
    /* A process that has loaded one installation can have another only by starting again. */
    ROCLOAD_FOR_EACH (rocload_plan *, each, request->plans)
        if (each->root->pattern)
            list_installation(doctor, &tried, each,
                              request->source == ROCLOAD_BY_PIN ? ROCLOAD_THIS_PROGRAM
                                                                : doctor->process);
}

/* The other libraries of the chosen installation */

/* `loads` has a flag for each row of the table, which is set once it is known to load. */
static void note_as_loading(const rocload_doctor *doctor, const rocload_plan *plan,
                            unsigned char *loads)
{
    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps)
        if (step->library && (step->need & ROCLOAD_MUST_LOAD))
            loads[rocload_index_of(doctor->table, step->library)] = 1;
}

static void judge_library(rocload_doctor *doctor, rocload_plan *plan, unsigned char *loads,
                          rocload_list *causes)
{
    rocload_list problems = {NULL, 0, 0};
    const rocload_problem *first;
    const char *cause;

    if (simulate_plan(doctor, plan, &problems, doctor->process)) {
        note_as_loading(doctor, plan, loads);
        return;
    }
    rocload_append(&doctor->work, &doctor->failing, plan->target->name);
    if (problems.count == 0)
        return;
    first = (const rocload_problem *)problems.items[0];
    cause = doctor->error.library ? doctor->error.library : first->message;
    if (rocload_has_text(causes, cause))
        return;
    rocload_append(&doctor->work, causes, cause);
    rocload_append(&doctor->work, &doctor->library_problems, first);
    if (doctor->library_problems.count <= ROCLOAD_PROBLEMS_SHOWN)
        rocload_advise(doctor, first->fix);
}

static void find_libraries(rocload_doctor *doctor)
{
    const rocload_table *table = doctor->table;
    unsigned char *loads = ROCLOAD_NEW(&doctor->work, unsigned char, table->count + 1);
    rocload_list causes = {NULL, 0, 0}; /* one bad file is reported once */

    if (rocload_doctor_loads(doctor))
        note_as_loading(doctor, doctor->chosen->plan, loads);
    for (size_t i = 0; doctor->chosen && i < table->count; i++) {
        rocload_request *request;
        rocload_plan *plan;

        if (!table->libraries[i].file || !table->libraries[i].order_count)
            continue;
        request = ask_about(doctor, &table->libraries[i], doctor->chosen);
        request->wants_data = 1;
        plan = rocload_search_roots(request, NULL, NULL);
        if (!plan->target || rocload_is_absent(plan->target))
            continue;
        rocload_append(&doctor->work, &doctor->plans, plan);
        /* A fault of the installation as a whole would be told again for each library. */
        if (doctor->chosen->loads && !loads[i])
            judge_library(doctor, plan, loads, &causes);
    }
}

/* Variables */

/* Returns its value, unless it is unset or has been noted before. */
static const char *note_variable(rocload_doctor *doctor, const char *name)
{
    char value[ROCLOAD_PATH_MAX];
    size_t length = rocload_os_variable(name, value, sizeof value);
    rocload_variable *variable;

    if (length == 0 && !rocload_host_is_empty_variable(name)) /* which to ROCm is not unset */
        return NULL;
    ROCLOAD_FOR_EACH (const rocload_variable *, each, doctor->variables)
        if (strcmp(each->name, name) == 0)
            return NULL;
    variable = ROCLOAD_NEW(&doctor->work, rocload_variable, 1);
    variable->name = rocload_strdup(&doctor->work, name);
    variable->value =
        rocload_asprintf(&doctor->work, "%s%s", value, length < sizeof value ? "" : "...");
    rocload_append(&doctor->work, &doctor->variables, variable);
    return variable->value;
}

static void note_root_variable(rocload_doctor *doctor, const char *root)
{
    const char *name = rocload_asprintf(&doctor->work, "%.*s", (int)strcspn(root, "/"), root);
    const char *value =
        name[0] == '$' && strcmp(name, "$ORIGIN") != 0 ? note_variable(doctor, name + 1) : NULL;

    if (value && *value && rocload_os_probe(value) == ROCLOAD_OS_ABSENT)
        rocload_advise(doctor, rocload_asprintf(&doctor->work,
                                                "correct %s: there is no such folder", name + 1));
    else if (value && *value && doctor->table->finder && !rocload_path_is_absolute(value))
        rocload_advise(doctor,
                       rocload_asprintf(&doctor->work, "make %s an absolute path, or it is ignored",
                                        name + 1));
}

/* Those that are set, of the ones that change what the report says. */
static void find_variables(rocload_doctor *doctor)
{
    /* clang-format off */
    static const char *const names[] = {
        /* The choice of files */
        "ROCLOAD_ROOT", "ROCLOAD_REUSE", ROCLOAD_FAMILY_VARIABLE,
        /* The OS loader */
        "LD_PRELOAD", "LD_BIND_NOW", "GLIBC_TUNABLES",
        /* Device code */
        "ROCM_KPACK_DISABLE", "ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX",
        /* The GPUs */
        "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "HSA_XNACK",
        "HSA_ENABLE_SRAMECC", "HSA_DISABLE_GFX12_STRICT", "HSA_ENABLE_DXG_DETECTION",
        ROCLOAD_OVERRIDE_VARIABLE};
    /* clang-format on */
    const rocload_data_rule *rule;
    const char *search_path;

    for (const char *const *root = doctor->table->roots; *root; root++)
        note_root_variable(doctor, *root);
    /* A library that it brings in is seen only through what that lacks. */
    search_path = note_variable(doctor, "LD_LIBRARY_PATH");
    if (search_path && *search_path && doctor->chosen && !doctor->chosen->loads &&
        !ROCLOAD_OS_WINDOWS)
        rocload_advise(doctor,
                       "try without LD_LIBRARY_PATH, which may bring in other copies of libraries");
    for (size_t i = 0; (rule = rocload_data_rule_at(i)) != NULL; i++)
        if (rule->variable)
            note_variable(doctor, rule->variable);
    for (size_t i = 0; i < ROCLOAD_COUNT(names); i++)
        note_variable(doctor, names[i]);
    for (unsigned node = 0; node < ROCLOAD_MOST_NODES; node++)
        note_variable(doctor,
                      rocload_asprintf(&doctor->work, ROCLOAD_OVERRIDE_VARIABLE "_%u", node));
}

/* The rest */

static const char *describe_system(rocload_doctor *doctor)
{
    const char *machine = rocload_machine_name(rocload_os_machine());
    rocload_glibc glibc;

    rocload_host_glibc(&glibc, "");
    if (!glibc.version)
        return rocload_asprintf(&doctor->work, "%s, %s", ROCLOAD_OS_WINDOWS ? "Windows" : "Linux",
                                machine);
    return rocload_asprintf(&doctor->work, "Linux %u.%u, %s, glibc %u.%u",
                            (unsigned)(glibc.kernel >> 16), (unsigned)(glibc.kernel >> 8 & 0xff),
                            machine, glibc.version / 100, glibc.version % 100);
}

static void advise_on_loading(rocload_doctor *doctor)
{
    const rocload_list *problems = doctor->chosen ? &doctor->chosen->problems : &doctor->problems;
    const rocload_installation *loadable = NULL;

    ROCLOAD_FOR_EACH (const rocload_installation *, each, doctor->installations)
        if (each->loads && !loadable)
            loadable = each;
    if (loadable && loadable != doctor->chosen)
        rocload_advise(doctor, rocload_asprintf(&doctor->work,
                                                "start the program with ROCLOAD_ROOT set to %s",
                                                loadable->root));
    for (size_t i = 0; i < problems->count && i < ROCLOAD_PROBLEMS_SHOWN; i++)
        rocload_advise(doctor, ((const rocload_problem *)problems->items[i])->fix);
    /* A person who has installed another may not know that it is passed over. */
    ROCLOAD_FOR_EACH (const rocload_installation *, other, doctor->installations) {
        const char *fix =
            other->problems.count ? ((const rocload_problem *)other->problems.items[0])->fix : NULL;

        if (other != doctor->chosen && !other->loads && fix)
            rocload_advise(doctor,
                           rocload_asprintf(&doctor->work, "if %s is the one that you mean: %s",
                                            other->folder, fix));
    }
}

static void find_gpus(rocload_doctor *doctor)
{
    if (rocload_read_machine(&doctor->machine) == ROCLOAD_OK)
        return;
    doctor->gpu_problem = doctor->machine.problem;
    rocload_advise(doctor, doctor->machine.advice);
}

static void examine_all(void *context)
{
    rocload_doctor *doctor = (rocload_doctor *)context;

    doctor->system = describe_system(doctor);
    find_installations(doctor);
    find_variables(doctor);
    advise_on_loading(doctor);
    find_gpus(doctor);
    find_libraries(doctor);
}

void rocload_examine(rocload_doctor *doctor)
{
    doctor->is_incomplete |= !rocload_run(&doctor->work, examine_all, doctor);
}
