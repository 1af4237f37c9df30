/* The public functions: each library of a preload, on each GPU. */
#include "call.h"
#include "machine.h"
#include "step.h"

#include <stdio.h>
#include <string.h>

struct gpu_check {
    rocload_machine machine; /* or else the one GPU that the caller has named */
    int is_named;
    rocload_gpu_reader reader;
    rocload_gpu_library library;

    unsigned char is_unsupported[ROCLOAD_MOST_NODES];
    rocload_gpu_answer answer, worst;
    const rocload_machine_gpu *worst_gpu;
    const rocload_step *worst_step;
};

static void check_on_gpu(struct gpu_check *check, const rocload_step *step, size_t index)
{
    const rocload_machine_gpu *gpu = &check->machine.gpus[index];

    rocload_check_library(&check->reader, &check->library, &gpu->device, &check->answer);
    check->is_unsupported[index] |= check->answer.support == ROCLOAD_CANNOT_RUN;
    if (check->answer.support > check->worst.support) {
        check->worst = check->answer;
        check->worst_gpu = gpu;
        check->worst_step = step;
    }
}

static void check_step_code(struct gpu_check *check, const rocload_plan *plan,
                            const rocload_step *step)
{
    rocload_read_step(&check->reader, plan->request->table, rocload_get_recorded(), step,
                      &check->library);
    /* One that is named for another GPU is never used on this one. */
    for (size_t i = 0; i < check->machine.count; i++)
        if (step == plan->target ||
            rocload_name_is_for(step->file, &check->machine.gpus[i].device.target))
            check_on_gpu(check, step, i);
}

/* HIP gives up at the first GPU that it has no code for, even if that is never used. */
static void tell_of_other_gpus(const struct gpu_check *check, rocload_gpu_answer *message)
{
    const char *before = "; or hide that GPU: HIP_VISIBLE_DEVICES=";

    for (size_t i = 0; i < check->machine.count; i++) {
        if (check->is_unsupported[i])
            continue;
        rocload_tell(message, "%s%u", before, check->machine.gpus[i].ordinal);
        before = ",";
    }
}

static void conclude(struct gpu_check *check, rocload_error *error)
{
    static const rocload_status statuses[] = {ROCLOAD_OK, ROCLOAD_OK, ROCLOAD_CANNOT_TELL,
                                              ROCLOAD_UNSUPPORTED_GPU};
    const rocload_machine_gpu *gpu = check->worst_gpu;
    rocload_support support = check->worst.support;
    rocload_gpu_answer *message = &check->answer;
    char id[ROCLOAD_TARGET_MAX];

    if (support == ROCLOAD_RUNS)
        return;
    message->text[0] = '\0';
    rocload_tell(message, "%s %s %s", check->worst_step->name, rocload_support_words(support),
                 rocload_target_id(&gpu->device.target, id));
    if (!check->is_named)
        rocload_tell(message, " (GPU %u%s)", gpu->ordinal,
                     gpu->is_overridden ? ", as HSA_OVERRIDE_GFX_VERSION has it" : "");
    rocload_tell(message, ": %s", check->worst.text);
    if (support == ROCLOAD_CANNOT_RUN)
        tell_of_other_gpus(check, message);
    rocload_set_error(error, statuses[support], rocload_entry_name(check->worst_step), "%s",
                      message->text);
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
    check->is_named = question->gpu != NULL;
    if (question->gpu)
        check->machine.gpus[check->machine.count++].device.target = *question->gpu;
    else
        status = rocload_read_machine(&check->machine);
    if (status != ROCLOAD_OK) {
        rocload_set_error(error, status, NULL, "%s", check->machine.problem);
        return;
    }
    check->reader.is_in_process = 1;
    /* The nearest to what was asked for comes first, and is the one that is named. */
    for (size_t i = plan->steps.count;
         i-- > 0 && memchr(check->is_unsupported, 0, check->machine.count);)
        if (rocload_step_at(&plan->steps, i)->path)
            check_step_code(check, plan, rocload_step_at(&plan->steps, i));
    conclude(check, error);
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
    status = rocload_read_machine(&machine);
    *count = status == ROCLOAD_OK ? machine.count : 0;
    for (size_t i = 0; i < *count && i < capacity; i++) {
        rocload_target_id(&machine.gpus[i].device.target, gpus[i].target);
        gpus[i].node = machine.gpus[i].node;
        gpus[i].compute_units = machine.gpus[i].device.compute_units;
    }
    if (*count > capacity)
        return rocload_end_early(error, ROCLOAD_BUFFER_TOO_SMALL, "there are more GPUs than fit");
    return rocload_end_early(error, status, status == ROCLOAD_OK ? "" : machine.problem);
}
