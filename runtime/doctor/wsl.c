/* Whether the chosen installation's HSA runtime can reach the GPU under WSL. From ROCm 7.1 it can,
 * by opening librocdxg, which opens Microsoft's libdxcore. */
#include "doctor.h"
#include "gpu.h"

#include <string.h>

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
    const char *unused = NULL;
    char folder[ROCLOAD_PATH_MAX];
    rocload_list beside;

    rocload_path_beside(folder, hsa->path, ".");
    beside = rocload_list_names(work, folder, rocload_fits_pattern, "librocdxg.so*", &unused);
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

void rocload_examine_wsl(rocload_doctor *doctor, rocload_gpu_reader *reader)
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
