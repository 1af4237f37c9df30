/* Which libraries of the chosen installation have code for which GPUs. */
#include "doctor.h"
#include "step.h"

#include <string.h>

struct code_check {
    rocload_doctor *doctor;
    const rocload_code_query *query;
    int is_installed;     /* the library of the last search */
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

    for (size_t i = 0; i < check->devices.count; i++) {
        const rocload_device *other = (const rocload_device *)check->devices.items[i];

        if (strcmp(rocload_target_id(&device->target, id),
                   rocload_target_id(&other->target, other_id)) == 0)
            return;
    }
    rocload_keep_item(check->doctor, &check->devices, device, sizeof *device);
}

static void choose_devices(struct code_check *check)
{
    const rocload_machine *machine = &check->doctor->machine;

    for (size_t i = 0; i < check->query->count; i++) {
        rocload_device named = {check->query->gpus[i], 0};

        add_device(check, &named);
    }
    for (size_t i = 0; check->query->count == 0 && i < machine->count; i++)
        add_device(check, &machine->gpus[i].device);
}

/* A library that needs nothing of any GPU is not worth a mention. */
static void check_on_device(struct code_check *check, const char *name,
                            const rocload_device *device, int is_for_any_gpu)
{
    rocload_doctor *doctor = check->doctor;
    rocload_gpu_result result = {name, NULL, NULL, ROCLOAD_RUNS, NULL};
    char id[ROCLOAD_TARGET_MAX];

    rocload_check_library(&check->reader, &check->library, device, &check->answer);
    result.support = check->answer.support;
    if (result.support == ROCLOAD_RUNS && is_for_any_gpu)
        return;
    result.path = rocload_keep(doctor, "%s", check->library.path);
    result.target = rocload_keep(doctor, "%s", rocload_target_id(&device->target, id));
    if (result.support != ROCLOAD_RUNS)
        result.reason = rocload_keep(doctor, "%s", check->answer.text);
    rocload_keep_item(doctor, &doctor->results, &result, sizeof result);
    if (result.support == ROCLOAD_CANNOT_RUN)
        rocload_advise(doctor, rocload_keep(doctor, "install a build of ROCm for %s",
                                            device->target.processor));
}

static void check_own_file(void *context, const rocload_step *step)
{
    struct code_check *check = (struct code_check *)context;
    const rocload_request *request = &check->doctor->request;
    rocload_reach reach;

    if (step->library != request->target)
        return;
    check->is_installed = (step->flags & ROCLOAD_FOUND) != 0;
    if (!step->path)
        return;
    rocload_read_step(&check->reader, check->doctor->table, check->query->recorded, step,
                      &check->library);
    reach = rocload_list_targets(&check->reader, &check->library, &check->targets);
    for (size_t i = 0; i < check->devices.count; i++) {
        const rocload_device *device = (const rocload_device *)check->devices.items[i];

        if (rocload_name_is_for(step->library->file, &device->target))
            check_on_device(check, request->error->request, device, reach == ROCLOAD_ANY_GPU);
    }
}

static void check_entry(struct code_check *check, const rocload_library *library)
{
    rocload_doctor *doctor = check->doctor;
    rocload_problem problem = {"call", 1, NULL, NULL};

    check->is_installed = 0;
    if (rocload_search_for(doctor, library, doctor->chosen))
        rocload_visit_steps(&doctor->request, check_own_file, check);
    /* A fault of the installation as a whole would be told again for each library. */
    if (!check->is_installed || doctor->error.status == ROCLOAD_OK || !doctor->chosen->loads)
        return;
    problem.message = rocload_keep(doctor, "%s", doctor->error.message);
    if (doctor->error.status == ROCLOAD_AMBIGUOUS_FAMILY)
        problem.fix = rocload_type_of(ROCLOAD_FINDING_CALL_AMBIGUOUS_FAMILY)->advice;
    rocload_keep_item(doctor, &doctor->library_problems, &problem, sizeof problem);
    rocload_advise(doctor, problem.fix);
}

void rocload_examine_code(rocload_doctor *doctor, const rocload_code_query *query)
{
    struct code_check *check =
        (struct code_check *)rocload_pool_allocate(&doctor->pool, sizeof *check);

    if (!check) {
        doctor->code_problem = "there is no memory for that";
        return;
    }
    check->doctor = doctor;
    check->query = query;
    check->reader.decode = query->decode;
    check->reader.is_in_process = 1;
    choose_devices(check);
    doctor->code_problem = !doctor->chosen ? "no installation is chosen"
                           : check->devices.count == 0
                               ? "no GPU is known (rocload doctor --gpu names one)"
                               : NULL;
    for (size_t i = 0; !doctor->code_problem && i < doctor->table->count; i++) {
        const rocload_library *library = &doctor->table->libraries[i];

        if (library->file && library->order_count)
            check_entry(check, library);
    }
}
