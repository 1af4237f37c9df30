/* The public functions: each library of a preload, on each GPU. */
#include "call.h"
#include "verdict.h"

#include <string.h>

struct gpu_check {
    rocload_plan *plan;
    rocload_machine machine; /* or else the one GPU that the caller has named */
    rocload_gpu_reader reader;
};

/* The worst answer of some steps, on any of the GPUs. */
struct gpu_verdict {
    rocload_gpu_answer answer;
    const rocload_machine_gpu *gpu;
    const rocload_step *step;
    const char *words;
};

static void judge_on_all(struct gpu_check *check, const rocload_list *steps,
                         struct gpu_verdict *worst)
{
    const rocload_machine_gpu *gpus = check->machine.gpus;
    const char *which = "";
    char id[ROCLOAD_TARGET_MAX];

    worst->gpu = gpus;
    worst->step = rocload_judge_gpu(&check->reader, steps, gpus, &worst->answer);
    for (size_t i = 1; i < check->machine.count; i++) {
        rocload_gpu_answer answer;
        const rocload_step *step = rocload_judge_gpu(&check->reader, steps, &gpus[i], &answer);

        if (answer.support > worst->answer.support) {
            worst->answer = answer;
            worst->gpu = &gpus[i];
            worst->step = step;
        }
    }
    if (!worst->step)
        worst->step = check->plan->target;
    if (!check->machine.is_named)
        which =
            rocload_asprintf(check->plan->work, " (GPU %u%s%s)", worst->gpu->ordinal,
                             rocload_is_disguised(worst->gpu) ? ", really a " : "",
                             rocload_is_disguised(worst->gpu) ? worst->gpu->real_processor : "");
    worst->words = rocload_asprintf(check->plan->work, "%s %s %s%s: %s", worst->step->name,
                                    rocload_support_words(worst->answer.support),
                                    rocload_target_id(&worst->gpu->device.target, id), which,
                                    worst->answer.text);
}

static void answer_for_plan(struct gpu_check *check, rocload_error *error)
{
    static const rocload_status statuses[] = {ROCLOAD_OK, ROCLOAD_OK, ROCLOAD_CANNOT_TELL,
                                              ROCLOAD_UNSUPPORTED_GPU};
    rocload_list steps = rocload_read_steps(&check->reader, check->plan, rocload_get_recorded(), 1);
    struct gpu_verdict worst;
    const char *remedy;

    judge_on_all(check, &steps, &worst);
    if (worst.answer.support != ROCLOAD_RUNS) {
        remedy = rocload_find_remedies(check->plan->work, &check->reader, &steps, &check->machine,
                                       worst.gpu, &worst.answer);
        rocload_set_error(error, statuses[worst.answer.support], rocload_entry_name(worst.step),
                          "%s%s%s", worst.words, *remedy ? "; try: " : "", remedy);
        return;
    }
    steps = rocload_read_steps(&check->reader, check->plan, rocload_get_recorded(), 0);
    judge_on_all(check, &steps, &worst);
    if (worst.answer.support == ROCLOAD_CANNOT_RUN)
        rocload_set_error(error, ROCLOAD_OK, rocload_entry_name(worst.step),
                          "%s works, except for calls that need %s. %s", check->plan->target->name,
                          worst.step->name, worst.words);
}

static rocload_status blame_machine(const rocload_machine *machine, rocload_status status,
                                    rocload_error *error)
{
    return rocload_set_error(error, status, NULL, "%s%s%s", machine->problem,
                             machine->advice[0] ? "; try: " : "", machine->advice);
}

struct gpu_question {
    const char *file;          /* the caller's own, or NULL */
    const rocload_target *gpu; /* that the caller has named, or NULL */
};

static void check_plan_code(rocload_request *request, rocload_error *error, void *context)
{
    const struct gpu_question *question = (const struct gpu_question *)context;
    struct gpu_check *check = ROCLOAD_NEW(request->work, struct gpu_check, 1);
    rocload_status status = ROCLOAD_OK;
    rocload_plan *plan;

    if (question->file)
        rocload_aim_at_file(request, question->file);
    request->wants_data = request->is_for_stubs = 1;
    plan = rocload_find_plan(request);
    if (plan->nearness == ROCLOAD_HAS_ALL ||
        (plan->status == ROCLOAD_SKIPPED && !request->target->file))
        plan->status = ROCLOAD_OK; /* whether it would load is not the question */
    rocload_conclude(plan, error);
    if (plan->status != ROCLOAD_OK)
        return;
    if (question->gpu)
        rocload_name_gpu(&check->machine, question->gpu);
    else
        status = rocload_read_machine(&check->machine);
    if (status != ROCLOAD_OK) {
        blame_machine(&check->machine, status, error);
        return;
    }
    check->plan = plan;
    check->reader.is_in_process = 1;
    answer_for_plan(check, error);
}

rocload_status rocload_check_gpu(const char *name, const char *target,
                                 const rocload_options *options, rocload_error *error)
{
    const rocload_table *table = rocload_get_table();
    const rocload_library *library;
    rocload_target gpu;
    struct gpu_question question = {NULL, target ? &gpu : NULL};
    rocload_error spare;

    if (target && !rocload_parse_gpu(target, &gpu))
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT,
                                 "the target is not one GPU's, such as gfx1100 or gfx90a:xnack-");
    library = rocload_look_up(table, name, error = error ? error : &spare);
    if (name && !library && table->finder &&
        (rocload_path_name(name) != name || rocload_os_probe(name) == ROCLOAD_OS_FILE))
        question.file = name;
    if (question.file || (library && library->order_count))
        return rocload_serve(library, options, error, check_plan_code, &question);
    if (library && !(library->flags & ROCLOAD_IS_LIST))
        return rocload_find(name, options, NULL, 0, error); /* which fails, and says why */
    return error->status;
}

rocload_status rocload_list_gpus(rocload_gpu *gpus, size_t capacity, size_t *count,
                                 rocload_error *error)
{
    rocload_machine machine;
    rocload_status status;

    if (!count || (capacity > 0 && !gpus))
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT, "an argument is NULL");
    memset(&machine, 0, sizeof machine);
    status = rocload_read_machine(&machine);
    *count = machine.count;
    for (size_t i = 0; i < *count && i < capacity; i++) {
        rocload_target_id(&machine.gpus[i].device.target, gpus[i].target);
        gpus[i].node = machine.gpus[i].node;
        gpus[i].compute_units = machine.gpus[i].device.compute_units;
        memcpy(gpus[i].real_processor, machine.gpus[i].real_processor, ROCLOAD_PROCESSOR_MAX);
    }
    if (*count > capacity)
        return rocload_end_early(error, ROCLOAD_BUFFER_TOO_SMALL, "there are more GPUs than fit");
    rocload_end_early(error, ROCLOAD_OK, "");
    return status == ROCLOAD_OK ? status : blame_machine(&machine, status, error);
}
