/* The part of the report that is generated only with the GPU check. */
#include "doctor.h"
#include "verdict.h"

#include <string.h>

/* Whether the chosen installation's HSA runtime can reach the GPU under WSL. From ROCm 7.1 it can,
 * by opening librocdxg, which opens Microsoft's libdxcore. */

#define ROCLOAD_DXG_VARIABLE "HSA_ENABLE_DXG_DETECTION"

static void blame_wsl(rocload_doctor *doctor, const char *problem, const char *advice)
{
    if (!doctor->wsl_problem)
        doctor->wsl_problem = problem;
    rocload_advise(doctor, advice);
}

/* What the HSA runtime's own dlopen would find. */
struct dxg_reach {
    int has_rocdxg, has_dxcore;
};

/* From 7.13, runtimes take librocdxg's name with its version too. */
static struct dxg_reach find_reach(rocload_doctor *doctor, const rocload_step *hsa,
                                   int is_from_7_13)
{
    rocload_analysis *analysis = rocload_analysis_new(ROCLOAD_USUAL_FUEL);
    struct dxg_reach reach = {1, 1};

    doctor->is_incomplete |= !analysis;
    if (!analysis)
        return reach;
    rocload_conclude(doctor->chosen->plan, &doctor->error);
    rocload_analyze_root(analysis, doctor->table, &doctor->error, doctor->process);
    reach.has_rocdxg = rocload_would_find(analysis, hsa->file, "librocdxg.so") ||
                       (is_from_7_13 && rocload_would_find(analysis, hsa->file, "librocdxg.so.1"));
    reach.has_dxcore = rocload_would_find(analysis, hsa->file, "libdxcore.so");
    rocload_analysis_free(analysis);
    return reach;
}

/* The loader's search has no librocdxg. From 7.13, runtimes then look beside themselves. */
static void check_beside(rocload_doctor *doctor, const rocload_step *hsa, int is_from_7_13)
{
    rocload_work *work = &doctor->work;
    const char *problem = rocload_asprintf(work, "%s would not find librocdxg.so", hsa->file);
    char folder[ROCLOAD_PATH_MAX];
    rocload_list beside;

    rocload_path_beside(folder, hsa->path, ".");
    beside = rocload_list_names(work, folder, rocload_fits_pattern, "librocdxg.so*", NULL);
    if (is_from_7_13 && beside.count > 0)
        return;
    if (beside.count == 0)
        blame_wsl(doctor, problem, "install AMD's librocdxg, and run ldconfig");
    else if (rocload_has_text(&beside, "librocdxg.so"))
        blame_wsl(doctor, problem, rocload_asprintf(work, "add %s to LD_LIBRARY_PATH", folder));
    else
        blame_wsl(doctor, problem,
                  rocload_asprintf(work, "in %s, make librocdxg.so a link to %s", folder,
                                   rocload_text_at(&beside, 0)));
}

static void examine_wsl(rocload_doctor *doctor, rocload_gpu_reader *reader)
{
    const rocload_step *hsa = NULL;
    struct dxg_reach reach;
    const char *version;
    char value[4];
    int is_from_7_13;

    if (!doctor->machine.is_wsl || !rocload_doctor_loads(doctor))
        return;
    ROCLOAD_FOR_EACH (const rocload_step *, step, doctor->chosen->plan->steps)
        if (step->path && rocload_has_file_stem(step->path, ROCLOAD_HSA_STEM))
            hsa = step;
    /* AMD's earlier build for WSL links libdxcore, and needs nothing more. */
    if (!hsa || rocload_has_import(hsa, "libdxcore.so"))
        return;
    if (!rocload_has_constant(reader, hsa->path, ROCLOAD_WSL_DEVICE)) {
        blame_wsl(doctor, rocload_asprintf(&doctor->work, "%s knows only /dev/kfd", hsa->path),
                  "install ROCm 7.1 or later, with AMD's librocdxg");
        return;
    }
    version = doctor->chosen->version ? doctor->chosen->version : doctor->table->version;
    is_from_7_13 = rocload_compare_versions(version, "7.13") >= 0;
    rocload_os_variable(ROCLOAD_DXG_VARIABLE, value, sizeof value);
    if (is_from_7_13 ? strcmp(value, "0") == 0 : strcmp(value, "1") != 0)
        blame_wsl(doctor,
                  is_from_7_13 ? ROCLOAD_DXG_VARIABLE " is 0"
                               : ROCLOAD_DXG_VARIABLE " is not 1, as ROCm before 7.13 needs",
                  "set " ROCLOAD_DXG_VARIABLE "=1");
    reach = find_reach(doctor, hsa, is_from_7_13);
    if (!reach.has_rocdxg)
        check_beside(doctor, hsa, is_from_7_13);
    if (!reach.has_dxcore)
        blame_wsl(doctor, "librocdxg would not find libdxcore.so",
                  "put /usr/lib/wsl/lib in LD_LIBRARY_PATH; in a container, mount it first");
}

/* Which libraries of the chosen installation have code for which GPUs. */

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
                       rocload_find_remedies(&doctor->work, reader, &usual, machine, gpu, &worst));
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
    examine_wsl(doctor, reader);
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
