/* The report as text. What would not fit a screen is counted, and left to the JSON. */
#include "doctor.h"
#include "rocm_libraries.h"
#include "writer.h"

#include <string.h>

/* The report is for public trackers, and the home folder has the user's name in it. */
struct report_text {
    rocload_output out;
    char homes[2][ROCLOAD_PATH_MAX]; /* as the variable has it, and with its links followed */
};

static void find_homes(struct report_text *report)
{
    char *home = report->homes[0];

    rocload_os_variable(ROCLOAD_OS_WINDOWS ? "USERPROFILE" : "HOME", home, ROCLOAD_PATH_MAX);
    if (!*rocload_path_name(home))
        rocload_path_up(home);
    if (rocload_os_resolve(home, report->homes[1]) <= 0)
        report->homes[1][0] = '\0';
}

/* The length of the home folder, if the path at `text` is that or lies in it; or else 0. */
static size_t home_at(const struct report_text *report, const char *text)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(report->homes); i++) {
        const char *home = report->homes[i];
        size_t length = 0;

        while (home[length] &&
               (ROCLOAD_OS_WINDOWS ? rocload_lower(home[length]) == rocload_lower(text[length])
                                   : home[length] == text[length]))
            length++;
        if (!home[length] && *rocload_path_name(home) && strchr("/\\:;,)'\" ", text[length]))
            return length;
    }
    return 0;
}

/* `before` as it is and then `text` made harmless; or nothing, if that is NULL. */
static void put_part(struct report_text *report, const char *before, const char *text)
{
    char piece[ROCLOAD_ESCAPE_MAX];

    rocload_put(&report->out, text ? before : "");
    for (const char *at = text; at && *at;) {
        size_t is_quoted = *at == '\''; /* a shell expands ~ only before the quote */
        size_t length =
            at == text || strchr(" :;=(\"", at[-1]) ? home_at(report, at + is_quoted) : 0;

        if (length > 0) {
            at += is_quoted + length;
            rocload_put(&report->out, is_quoted ? "~/'" : "~");
            at += is_quoted && *at == '/';
        } else {
            at = rocload_escape_terminal(at, piece);
            rocload_put(&report->out, piece);
        }
    }
}

static void put_problem_lines(struct report_text *report, const rocload_list *problems,
                              const char *indent)
{
    for (size_t i = 0; i < problems->count && i < ROCLOAD_PROBLEMS_SHOWN; i++) {
        const rocload_problem *problem = (const rocload_problem *)problems->items[i];

        rocload_put(&report->out, indent);
        put_part(report, problem->is_error ? "error: " : "warning: ", problem->message);
    }
    if (problems->count > ROCLOAD_PROBLEMS_SHOWN) {
        rocload_put(&report->out, indent);
        rocload_put(&report->out, "and ");
        rocload_put_number(&report->out, problems->count - ROCLOAD_PROBLEMS_SHOWN);
        rocload_put(&report->out, " more");
    }
}

static void put_installation_lines(struct report_text *report, const rocload_doctor *doctor)
{
    rocload_put(&report->out,
                doctor->installations.count ? "\ninstallations:" : "\ninstallations: none");
    ROCLOAD_FOR_EACH (const rocload_installation *, each, doctor->installations) {
        put_part(report, "\n  ", each->folder);
        rocload_put(&report->out, each->loads ? ": would load" : ": would not load");
        put_part(report, ", version ", each->version);
        if (each->found_by && strcmp(each->found_by, each->root) != 0)
            put_part(report, ", found by ", each->found_by);
        put_problem_lines(report, &each->problems, "\n    ");
    }
    if (doctor->chosen) {
        put_part(report, "\nchosen: ", doctor->chosen->folder);
        put_part(report, ", since ", doctor->reason);
        put_part(report, "\n  file: ", doctor->chosen->file);
    } else if (doctor->installations.count) {
        rocload_put(&report->out, "\nchosen: none");
    }
    put_problem_lines(report, &doctor->problems, "\n  ");
}

static void put_gpu_lines(struct report_text *report, const rocload_doctor *doctor)
{
    char id[ROCLOAD_TARGET_MAX];

    put_part(report, "\nGPUs: ", doctor->gpu_problem);
    for (size_t i = 0; i < doctor->machine.count; i++) {
        const rocload_machine_gpu *gpu = &doctor->machine.gpus[i];

        put_part(report, i ? ", " : "\nGPUs: ", rocload_target_id(&gpu->device.target, id));
        put_part(report, " (really a ", rocload_is_disguised(gpu) ? gpu->real_processor : NULL);
        rocload_put(&report->out, rocload_is_disguised(gpu) ? ")" : "");
    }
    /* One that does not open is the problem above. */
    if (doctor->machine.device && !doctor->machine.device_reason[0]) {
        put_part(report, "\n", doctor->machine.device);
        rocload_put(&report->out, ": can be opened");
    }
    put_part(report, "\nWSL: ROCm will find no GPU, since ", doctor->wsl_problem);
}

static void put_library_lines(struct report_text *report, const rocload_doctor *doctor)
{
    if (!rocload_doctor_loads(doctor))
        return;
    rocload_put(&report->out, "\nlibraries: ");
    rocload_put_number(&report->out, doctor->plans.count - doctor->failing.count);
    rocload_put(&report->out, " would load");
    for (size_t i = 0; i < doctor->failing.count; i++)
        put_part(report, i ? ", " : ", but not ", rocload_text_at(&doctor->failing, i));
    put_problem_lines(report, &doctor->library_problems, "\n  ");
}

static const rocload_gpu_result *result_at(const rocload_doctor *doctor, size_t index)
{
    return (const rocload_gpu_result *)doctor->results.items[index];
}

static int are_alike(const rocload_gpu_result *a, const rocload_gpu_result *b)
{
    return a->support == b->support && strcmp(a->target, b->target) == 0;
}

/* The libraries that share an answer share a line. The first that can lead to advice gives its
 * reason. */
static void put_result_group(struct report_text *report, const rocload_doctor *doctor, size_t index)
{
    const rocload_gpu_result *first = result_at(doctor, index);
    const rocload_gpu_result *telling = first;

    for (size_t i = 0; i < index; i++)
        if (are_alike(result_at(doctor, i), first))
            return;
    /* Whether it would load, and so run, has not been asked. */
    put_part(report, "\n  ",
             first->support == ROCLOAD_RUNS ? "has code for"
                                            : rocload_support_words(first->support));
    put_part(report, " ", first->target);
    for (size_t i = index; i < doctor->results.count; i++) {
        if (!are_alike(result_at(doctor, i), first))
            continue;
        put_part(report, i == index ? ": " : ", ", result_at(doctor, i)->library);
        if (rocload_is_for_fewer_gpus(telling->path))
            telling = result_at(doctor, i);
    }
    if (telling->reason)
        put_part(report, "\n    ", telling->library);
    put_part(report, ": ", telling->reason);
}

static void put_code_lines(struct report_text *report, const rocload_doctor *doctor)
{
    rocload_put(&report->out, "\ndevice code:");
    put_part(report, " not checked, since ", doctor->code_problem);
    if (!doctor->code_problem && doctor->results.count == 0)
        rocload_put(&report->out, " no installed library has any, or needs any");
    for (size_t i = 0; i < doctor->results.count; i++)
        put_result_group(report, doctor, i);
}

size_t rocload_doctor_text(const rocload_doctor *doctor, char *text, size_t size)
{
    struct report_text report;

    report.out = rocload_begin_output(text, size);
    find_homes(&report);
    put_part(&report, "rocload " ROCLOAD_GENERATOR_VERSION ", on ", doctor->name);
    put_part(&report, ", with a table for version ",
             *doctor->table->version ? doctor->table->version : NULL);
    put_part(&report, "\nsystem: ", doctor->system);
    put_installation_lines(&report, doctor);
    put_library_lines(&report, doctor);
    put_gpu_lines(&report, doctor);
    put_code_lines(&report, doctor);
    rocload_put(&report.out,
                doctor->variables.count ? "\nvariables:" : "\nvariables: none that matters is set");
    ROCLOAD_FOR_EACH (const rocload_variable *, variable, doctor->variables) {
        put_part(&report, "\n  ", variable->name);
        put_part(&report, "=", variable->value);
    }
    rocload_put(&report.out, doctor->advice.count ? "\nwhat to do:" : "");
    ROCLOAD_FOR_EACH (const char *, each, doctor->advice)
        put_part(&report, "\n  - ", each);
    if (doctor->is_incomplete)
        rocload_put(&report.out,
                    "\nerror: this report is incomplete: it has reached a limit of time, "
                    "memory or length");
    rocload_put(&report.out, "\n");
    return report.out.length;
}
