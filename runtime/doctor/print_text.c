/* The report as text. What would not fit a screen is counted, and left to the JSON. */
#include "doctor.h"
#include "writer.h"

#include <string.h>

/* `before` as it is and then `text` made harmless; or nothing, if that is NULL. */
static void put_part(rocload_output *out, const char *before, const char *text)
{
    if (text) {
        rocload_put(out, before);
        rocload_put_text(out, text);
    }
}

static void put_problem_lines(rocload_output *out, const rocload_list *problems, const char *indent)
{
    for (size_t i = 0; i < problems->count && i < ROCLOAD_PROBLEMS_SHOWN; i++) {
        const rocload_problem *problem = (const rocload_problem *)problems->items[i];

        rocload_put(out, indent);
        put_part(out, problem->is_error ? "error: " : "warning: ", problem->message);
    }
    if (problems->count > ROCLOAD_PROBLEMS_SHOWN) {
        rocload_put(out, indent);
        rocload_put(out, "and ");
        rocload_put_number(out, problems->count - ROCLOAD_PROBLEMS_SHOWN);
        rocload_put(out, " more");
    }
}

static const char *folder_to_show(const rocload_installation *installation)
{
    return *installation->root ? rocload_folder_of_root(installation->root)
                               : "its package's own root";
}

static void put_installation_lines(rocload_output *out, const rocload_doctor *doctor)
{
    rocload_put(out, doctor->installations.count ? "\ninstallations:" : "\ninstallations: none");
    for (size_t i = 0; i < doctor->installations.count; i++) {
        const rocload_installation *each =
            (const rocload_installation *)doctor->installations.items[i];

        put_part(out, "\n  ", folder_to_show(each));
        rocload_put(out, each->loads ? ": would load" : ": would not load");
        put_part(out, ", version ", each->version);
        if (each->found_by && strcmp(each->found_by, each->root) != 0)
            put_part(out, ", found by ", each->found_by);
        put_problem_lines(out, &each->problems, "\n    ");
    }
    if (doctor->chosen) {
        put_part(out, "\nchosen: ", folder_to_show(doctor->chosen));
        put_part(out, ", since ", doctor->reason);
        put_part(out, "\n  file: ", doctor->chosen->file);
    } else if (doctor->installations.count) {
        rocload_put(out, "\nchosen: none");
    }
    put_problem_lines(out, &doctor->problems, "\n  ");
}

static void put_gpu_lines(rocload_output *out, const rocload_doctor *doctor)
{
    char id[ROCLOAD_TARGET_MAX];

    put_part(out, "\nGPUs: ", doctor->gpu_problem);
    for (size_t i = 0; i < doctor->machine.count; i++) {
        const rocload_machine_gpu *gpu = &doctor->machine.gpus[i];

        put_part(out, i ? ", " : "\nGPUs: ", rocload_target_id(&gpu->device.target, id));
        rocload_put(out, gpu->is_overridden ? " (overridden)" : "");
    }
    put_part(out, "\n", doctor->kfd.path);
    if (doctor->kfd.path)
        rocload_put(out, doctor->kfd.reason ? ": cannot be opened" : ": can be opened");
    put_part(out, ": ", doctor->kfd.reason);
}

static const rocload_gpu_result *result_at(const rocload_doctor *doctor, size_t index)
{
    return (const rocload_gpu_result *)doctor->results.items[index];
}

static int are_alike(const rocload_gpu_result *a, const rocload_gpu_result *b)
{
    return a->support == b->support && strcmp(a->target, b->target) == 0;
}

/* The libraries that share an answer share a line, and the first gives its reason. */
static void put_result_group(rocload_output *out, const rocload_doctor *doctor, size_t index)
{
    const rocload_gpu_result *first = result_at(doctor, index);

    for (size_t i = 0; i < index; i++)
        if (are_alike(result_at(doctor, i), first))
            return;
    /* Whether it would load, and so run, has not been asked. */
    put_part(out, "\n  ",
             first->support == ROCLOAD_RUNS ? "has code for"
                                            : rocload_support_words(first->support));
    put_part(out, " ", first->target);
    for (size_t i = index; i < doctor->results.count; i++)
        if (are_alike(result_at(doctor, i), first))
            put_part(out, i == index ? ": " : ", ", result_at(doctor, i)->library);
    if (first->reason)
        put_part(out, "\n    ", first->library);
    put_part(out, ": ", first->reason);
}

static void put_code_lines(rocload_output *out, const rocload_doctor *doctor)
{
    rocload_put(out, "\ndevice code:");
    put_part(out, " not checked, since ", doctor->code_problem);
    if (!doctor->code_problem && doctor->results.count + doctor->library_problems.count == 0)
        rocload_put(out, " no installed library has any, or needs any");
    for (size_t i = 0; i < doctor->results.count; i++)
        put_result_group(out, doctor, i);
    put_problem_lines(out, &doctor->library_problems, "\n  ");
}

size_t rocload_doctor_text(const rocload_doctor *doctor, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    put_part(&out, "rocload " ROCLOAD_GENERATOR_VERSION ", on ", doctor->name);
    put_part(&out, ", with a table for version ",
             *doctor->table->version ? doctor->table->version : NULL);
    put_part(&out, "\nsystem: ", doctor->system);
    put_installation_lines(&out, doctor);
    put_gpu_lines(&out, doctor);
    put_code_lines(&out, doctor);
    rocload_put(&out,
                doctor->variables.count ? "\nvariables:" : "\nvariables: none that matters is set");
    for (size_t i = 0; i < doctor->variables.count; i++) {
        const rocload_variable *variable = (const rocload_variable *)doctor->variables.items[i];

        put_part(&out, "\n  ", variable->name);
        put_part(&out, "=", variable->value);
    }
    rocload_put(&out, doctor->advice.count ? "\nwhat to do:" : "");
    for (size_t i = 0; i < doctor->advice.count; i++)
        put_part(&out, "\n  - ", rocload_text_at(&doctor->advice, i));
    if (!rocload_doctor_is_complete(doctor))
        rocload_put(&out, "\nerror: this report is incomplete: it has reached a limit of time, "
                          "memory or length");
    rocload_put(&out, "\n");
    return out.length;
}
