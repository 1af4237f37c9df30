/* Which libraries of the chosen installation have code for which GPUs. */
#include "doctor.h"
#include "step.h"

#include <stdlib.h>
#include <string.h>

struct code_check {
    rocload_doctor *doctor;
    const rocload_code_query *query;
    rocload_list devices; /* no two of one target */
    rocload_gpu_reader reader;
    rocload_gpu_library library;
    rocload_targets targets;
    rocload_gpu_answer answer;
};

static void add_device(struct code_check *check, const rocload_device *device)
{
    char id[ROCLOAD_TARGET_MAX];
    char other_id[ROCLOAD_TARGET_MAX];

    ROCLOAD_FOR_EACH (const rocload_device *, other, check->devices)
        if (strcmp(rocload_target_id(&device->target, id),
                   rocload_target_id(&other->target, other_id)) == 0)
            return;
    rocload_append(&check->doctor->work, &check->devices, device);
}

static void choose_devices(struct code_check *check)
{
    const rocload_machine *machine = &check->doctor->machine;

    for (size_t i = 0; i < check->query->count; i++) {
        rocload_device *named = ROCLOAD_NEW(&check->doctor->work, rocload_device, 1);

        named->target = check->query->gpus[i];
        add_device(check, named);
    }
    for (size_t i = 0; check->query->count == 0 && i < machine->count; i++)
        add_device(check, &machine->gpus[i].device);
}

/* A library that needs nothing of any GPU is not worth a mention. */
static void check_on_device(struct code_check *check, const char *name,
                            const rocload_device *device, int is_for_any_gpu)
{
    rocload_doctor *doctor = check->doctor;
    rocload_gpu_result *result = ROCLOAD_NEW(&doctor->work, rocload_gpu_result, 1);
    char id[ROCLOAD_TARGET_MAX];

    rocload_check_library(&check->reader, &check->library, device, &check->answer);
    result->support = check->answer.support;
    if (result->support == ROCLOAD_RUNS && is_for_any_gpu)
        return;
    result->library = name;
    result->path = check->library.path;
    result->target = rocload_strdup(&doctor->work, rocload_target_id(&device->target, id));
    if (result->support != ROCLOAD_RUNS)
        result->reason = rocload_strdup(&doctor->work, check->answer.text);
    rocload_append(&doctor->work, &doctor->results, result);
    if (result->support == ROCLOAD_CANNOT_RUN)
        rocload_advise(doctor, rocload_asprintf(&doctor->work, "install a build of ROCm for %s",
                                                device->target.processor));
}

static void check_own_file(struct code_check *check, const rocload_step *step)
{
    rocload_reach reach;

    rocload_read_step(&check->reader, check->doctor->table, check->query->recorded, step,
                      &check->library);
    reach = rocload_list_targets(&check->reader, &check->library, &check->targets);
    ROCLOAD_FOR_EACH (const rocload_device *, device, check->devices)
        if (rocload_name_is_for(step->file, &device->target))
            check_on_device(check, step->name, device, reach == ROCLOAD_ANY_GPU);
}

static void check_entry(struct code_check *check, const rocload_library *library)
{
    rocload_doctor *doctor = check->doctor;
    rocload_request *request = rocload_ask_about(doctor, library, doctor->chosen);
    const rocload_plan *plan;
    rocload_problem *problem;

    request->wants_data = 1;
    plan = rocload_search_roots(request, NULL, NULL);
    if (!plan->target || rocload_is_absent(plan->target))
        return;
    if (plan->target->path)
        check_own_file(check, plan->target);
    /* A fault of the installation as a whole would be told again for each library. */
    if (plan->status == ROCLOAD_OK || !doctor->chosen->loads)
        return;
    rocload_conclude(plan, &doctor->error);
    problem = ROCLOAD_NEW(&doctor->work, rocload_problem, 1);
    problem->kind = "call";
    problem->is_error = 1;
    problem->message = rocload_strdup(&doctor->work, doctor->error.message);
    if (plan->status == ROCLOAD_AMBIGUOUS_FAMILY)
        problem->fix = rocload_type_of(ROCLOAD_FINDING_CALL_AMBIGUOUS_FAMILY)->advice;
    rocload_append(&doctor->work, &doctor->library_problems, problem);
    rocload_advise(doctor, problem->fix);
}

static void check_entries(void *context)
{
    struct code_check *check = (struct code_check *)context;
    rocload_doctor *doctor = check->doctor;

    choose_devices(check);
    doctor->code_problem = !doctor->chosen ? "no installation is chosen"
                           : check->devices.count == 0
                               ? "no GPU is known (rocload doctor --gpu names one)"
                               : NULL;
    for (size_t i = 0; !doctor->code_problem && i < doctor->table->count; i++)
        if (doctor->table->libraries[i].file && doctor->table->libraries[i].order_count)
            check_entry(check, &doctor->table->libraries[i]);
}

void rocload_examine_code(rocload_doctor *doctor, const rocload_code_query *query)
{
    struct code_check *check = (struct code_check *)calloc(1, sizeof *check);

    doctor->code_problem = "there is no memory for that";
    if (!check)
        return;
    check->doctor = doctor;
    check->query = query;
    check->reader.decode = query->reader ? query->reader->decode : NULL;
    check->reader.is_in_process = 1;
    doctor->is_incomplete |= !rocload_run(&doctor->work, check_entries, check);
    free(check);
}
