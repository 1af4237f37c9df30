/* Which libraries of the chosen installation have code for which GPUs. */
#include "doctor.h"
#include "step.h"

#include <string.h>

struct code_check {
    rocload_doctor *doctor;
    const rocload_code_query *query;
};

/* A library that needs nothing of any GPU is not worth a mention. */
static void add_result(rocload_doctor *doctor, rocload_gpu_reader *reader, rocload_gpu_step *read,
                       const rocload_machine_gpu *gpu)
{
    void *items[] = {read};
    const rocload_list alone = {items, 1, 1};
    rocload_gpu_result *result;
    rocload_gpu_answer answer;
    rocload_targets targets;
    char id[ROCLOAD_TARGET_MAX];

    if (!rocload_name_is_for(read->step->file, &gpu->device.target) ||
        (!rocload_judge_gpu(reader, &alone, gpu, &answer) &&
         rocload_list_targets(reader, &read->library, &targets) == ROCLOAD_ANY_GPU))
        return;
    result = ROCLOAD_NEW(&doctor->work, rocload_gpu_result, 1);
    result->library = read->step->name;
    result->path = read->step->path;
    result->target = rocload_strdup(&doctor->work, rocload_target_id(&gpu->device.target, id));
    result->support = answer.support;
    if (answer.support != ROCLOAD_RUNS)
        result->reason = rocload_strdup(&doctor->work, answer.text);
    rocload_append(&doctor->work, &doctor->results, result);
}

static int is_first_of_its_kind(const rocload_machine *machine, const rocload_machine_gpu *gpu)
{
    for (const rocload_machine_gpu *other = machine->gpus; other < gpu; other++)
        if (strcmp(other->real_processor, gpu->real_processor) == 0 &&
            memcmp(&other->device.target, &gpu->device.target, sizeof gpu->device.target) == 0)
            return 0;
    return 1;
}

static void check_machine(rocload_doctor *doctor, rocload_gpu_reader *reader,
                          const rocload_recorded *recorded, const rocload_machine *machine)
{
    rocload_list all = {NULL, 0, 0};
    rocload_list usual = {NULL, 0, 0}; /* which a build for a GPU can be expected to have */
    rocload_gpu_answer worst;

    ROCLOAD_FOR_EACH (const rocload_plan *, plan, doctor->plans) {
        const rocload_step *step = plan->target;
        rocload_gpu_step *read =
            step->path ? rocload_read_step(reader, plan, recorded, step) : NULL;

        if (read)
            rocload_append(&doctor->work, &all, read);
        if (read && !rocload_is_for_fewer_gpus(step->path))
            rocload_append(&doctor->work, &usual, read);
    }
    for (const rocload_machine_gpu *gpu = machine->gpus; gpu < machine->gpus + machine->count;
         gpu++) {
        if (!is_first_of_its_kind(machine, gpu))
            continue;
        ROCLOAD_FOR_EACH (rocload_gpu_step *, read, all)
            add_result(doctor, reader, read, gpu);
        rocload_judge_gpu(reader, &usual, gpu, &worst);
        if (worst.support == ROCLOAD_CANNOT_RUN)
            rocload_advise(
                doctor, rocload_find_way_out(&doctor->work, reader, &usual, machine, gpu, &worst));
    }
}

static void check_code_of_all(void *context)
{
    const struct code_check *check = (const struct code_check *)context;
    const rocload_code_query *query = check->query;
    rocload_doctor *doctor = check->doctor;
    rocload_gpu_reader *reader = ROCLOAD_NEW(&doctor->work, rocload_gpu_reader, 1);
    rocload_machine *machine =
        query->count ? ROCLOAD_NEW(&doctor->work, rocload_machine, 1) : &doctor->machine;

    reader->decode = query->reader ? query->reader->decode : NULL;
    reader->is_in_process = 1;
    rocload_examine_wsl(doctor, reader);
    for (size_t i = 0; i < query->count; i++)
        rocload_name_gpu(machine, &query->gpus[i]);
    doctor->code_problem = !doctor->chosen ? "no installation is chosen"
                           : machine->count == 0
                               ? "no GPU is known (rocload doctor --gpu names one)"
                               : NULL;
    if (!doctor->code_problem)
        check_machine(doctor, reader, query->recorded, machine);
}

void rocload_examine_code(rocload_doctor *doctor, const rocload_code_query *query)
{
    struct code_check check = {doctor, query};

    doctor->code_problem = "the report is incomplete";
    doctor->is_incomplete |= !rocload_run(&doctor->work, check_code_of_all, &check);
}
