/* What the explainer finds in one root, kept for the report. */
#include "doctor.h"

#include <string.h>

typedef size_t finding_printer(const rocload_finding *finding, char *text, size_t size);

/* NULL if it is empty. */
static const char *keep_part(rocload_doctor *doctor, finding_printer *print,
                             const rocload_finding *finding)
{
    size_t length = print(finding, NULL, 0);
    char *text = length ? (char *)rocload_pool_allocate(&doctor->pool, length + 1) : NULL;

    if (text)
        print(finding, text, length + 1);
    return text;
}

static void keep_findings(rocload_doctor *doctor, const rocload_analysis *analysis, int are_errors,
                          rocload_list *problems)
{
    const rocload_finding *finding;

    for (size_t i = 0; (finding = rocload_analysis_finding(analysis, i)) != NULL; i++) {
        rocload_problem problem = {rocload_type_of(finding->id)->kind, are_errors, NULL, NULL};

        if (finding->is_error != are_errors)
            continue;
        /* A call's own message has particulars that the explainer does not repeat. */
        if (problems->count == 0 && doctor->error.status != ROCLOAD_OK)
            problem.message = rocload_keep(doctor, "%s", doctor->error.message);
        else
            problem.message = keep_part(doctor, rocload_finding_line, finding);
        if (finding->id != ROCLOAD_FINDING_STACK_ALLOWED) /* nothing to do on this machine */
            problem.fix = keep_part(doctor, rocload_finding_advice, finding);
        if (problem.message)
            rocload_keep_item(doctor, problems, &problem, sizeof problem);
    }
}

/* What a preload would refuse after it has chosen its root, and the loader would not. Discovery
 * asks this process, which has the LD_PRELOAD that a new one would. */
static void complete_status(rocload_doctor *doctor, rocload_process process)
{
    const rocload_finder *finder = doctor->table->finder;
    rocload_request *request = &doctor->request;

    if (doctor->error.status != ROCLOAD_OK)
        return;
    if (request->found == 0) {
        request->current = request->target;
        rocload_describe(request, ROCLOAD_SKIPPED);
    } else if (finder && process != ROCLOAD_THIS_PROGRAM &&
               finder->check(request) == ROCLOAD_CONFLICT) {
        finder->describe(request, ROCLOAD_CONFLICT); /* such as a second version of HIP */
    }
}

/* Discovery cannot be asked about a program that has yet to start; but it refuses any second
 * version of the library that is asked for. */
static int is_second_version(const rocload_doctor *doctor, const rocload_analysis *analysis)
{
    const char *file = doctor->request.target ? doctor->request.target->file : NULL;
    const rocload_finding *finding;

    for (size_t i = 0; file && (finding = rocload_analysis_finding(analysis, i)) != NULL; i++)
        if (finding->id == ROCLOAD_FINDING_TWO_COPIES && strcmp(finding->name, file) == 0)
            return 1;
    return 0;
}

int rocload_find_problems(rocload_doctor *doctor, rocload_process process, rocload_list *problems)
{
    rocload_analysis *analysis = rocload_analysis_new(ROCLOAD_USUAL_FUEL);
    int loads;

    if (!analysis) {
        doctor->is_incomplete = 1;
        return 0;
    }
    complete_status(doctor, process);
    rocload_analyze_root(analysis, doctor->table, &doctor->error, process);
    keep_findings(doctor, analysis, 1, problems);
    keep_findings(doctor, analysis, 0, problems);
    doctor->is_incomplete |= !rocload_analysis_is_complete(analysis);
    loads = rocload_analysis_loads(analysis);
    if (process == ROCLOAD_THIS_PROGRAM && doctor->table->finder && !doctor->options.reuse)
        loads &= !is_second_version(doctor, analysis);
    rocload_analysis_free(analysis);
    return loads;
}
