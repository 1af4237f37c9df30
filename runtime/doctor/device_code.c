/* Which libraries of the chosen installation have code for which GPUs. */
#include "doctor.h"
#include "step.h"

#include <string.h>

struct code_check {
    rocload_doctor *doctor;
    const rocload_code_query *query;
};

/* An installed library, with all that it relies on. */
struct judged_library {
    const rocload_step *step;
    rocload_list steps;
    int has_targets; /* of its own; without them, that it runs is not worth a mention */
};

static void add_result(rocload_doctor *doctor, rocload_gpu_reader *reader,
                       const struct judged_library *library, const rocload_machine_gpu *gpu)
{
    rocload_gpu_answer answer;
    const rocload_step *culprit = rocload_judge_gpu(reader, &library->steps, gpu, &answer);
    rocload_gpu_result *result;
    char id[ROCLOAD_TARGET_MAX];

    if (!rocload_name_is_for(library->step->file, &gpu->device.target) ||
        (!culprit && !library->has_targets))
        return;
    result = ROCLOAD_NEW(&doctor->work, rocload_gpu_result, 1);
    result->library = library->step->name;
    result->path = library->step->path;
    result->target = rocload_strdup(&doctor->work, rocload_target_id(&gpu->device.target, id));
    result->support = answer.support;
    if (culprit && culprit != library->step)
        result->reason =
            rocload_asprintf(&doctor->work, "through %s: %s", culprit->name, answer.text);
    else if (answer.support != ROCLOAD_RUNS)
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

/* `usual` gets the rocload_gpu_step of each that a build for a GPU can be expected to have. */
static void read_libraries(rocload_doctor *doctor, rocload_gpu_reader *reader,
                           const rocload_recorded *recorded, rocload_list *judged,
                           rocload_list *usual)
{
    rocload_targets targets;

    ROCLOAD_FOR_EACH (rocload_plan *, plan, doctor->plans) {
        struct judged_library *library = ROCLOAD_NEW(&doctor->work, struct judged_library, 1);

        library->step = plan->target;
        library->steps = rocload_read_steps(reader, plan, recorded, 1);
        rocload_append(&doctor->work, judged, library);
        ROCLOAD_FOR_EACH (rocload_gpu_step *, read, library->steps) {
            if (read->step != plan->target)
                continue;
            read->is_target = 0;
            library->has_targets =
                rocload_list_targets(reader, &read->library, &targets) != ROCLOAD_ANY_GPU;
            if (!rocload_is_for_fewer_gpus(read->step->path))
                rocload_append(&doctor->work, usual, read);
        }
    }
}

static void check_machine(rocload_doctor *doctor, rocload_gpu_reader *reader,
                          const rocload_recorded *recorded, const rocload_machine *machine)
{
    rocload_list judged = {NULL, 0, 0};
    rocload_list usual = {NULL, 0, 0};

    read_libraries(doctor, reader, recorded, &judged, &usual);
    for (size_t i = 0; i < machine->count; i++) {
        const rocload_machine_gpu *gpu = &machine->gpus[i];
        rocload_gpu_answer worst;

        if (!is_first_of_its_kind(machine, gpu))
            continue;
        ROCLOAD_FOR_EACH (const struct judged_library *, library, judged)
            add_result(doctor, reader, library, gpu);
        rocload_judge_gpu(reader, &usual, gpu, &worst);
        rocload_advise(doctor,
                       rocload_find_way_out(&doctor->work, reader, &usual, machine, gpu, &worst));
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
