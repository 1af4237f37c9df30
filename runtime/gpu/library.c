/* One library's device code and data, taken together. */
#include "gpu.h"

rocload_reach rocload_list_targets(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                                   rocload_targets *targets)
{
    char folder[ROCLOAD_OS_PATH];

    if (rocload_find_tensile(reader, library, NULL, folder) &&
        rocload_list_tensile(folder, targets)) {
        if (library->code.bundles > 0)
            rocload_intersect_targets(targets, &library->code.common);
        return ROCLOAD_ONLY_THESE;
    }
    *targets = library->code.common;
    if (library->code.bundles > 0)
        return ROCLOAD_ONLY_THESE;
    if (rocload_find_miopen(reader, library, folder))
        rocload_list_named(folder, "gfx*", targets);
    if (rocload_has_plugins(library->path, folder))
        rocload_list_named(folder, ROCLOAD_MIOPEN_PLUGINS, targets);
    return targets->count > 0 ? ROCLOAD_TUNED_FOR_THESE : ROCLOAD_ANY_GPU;
}

static void tell_of_no_code(const rocload_gpu_library *library, const rocload_target *gpu,
                            rocload_gpu_answer *answer)
{
    const rocload_code *code = &library->code;

    if (code->is_disabled) {
        rocload_tell(answer, "its device code is in kpack archives; try: unset ROCM_KPACK_DISABLE");
        return;
    }
    if (rocload_fit_of(&code->any, gpu) != ROCLOAD_DOES_NOT_FIT)
        rocload_tell(answer, "only a part of its device code is there for that GPU");
    else
        rocload_tell(answer, "it has no device code for that GPU");
    if (code->archives[0])
        rocload_tell(answer, " in %s", code->archives);
    rocload_tell_targets(answer, &code->common);
    rocload_tell_of_wheel(answer, library->path, code->is_split, gpu);
}

static void tell_of_open_feature(const rocload_gpu_reader *reader, const rocload_code *code,
                                 const rocload_target *gpu, rocload_gpu_answer *answer)
{
    rocload_target on = *gpu;
    rocload_target off = *gpu;
    int is_xnack;

    on.xnack = '+';
    off.xnack = '-';
    is_xnack =
        !gpu->xnack && rocload_fit_of(&code->common, &on) != rocload_fit_of(&code->common, &off);
    rocload_tell(answer, "that depends on whether %s is on", is_xnack ? "xnack" : "sramecc");
    rocload_tell_targets(answer, &code->common);
    rocload_tell(answer, "; try: name the whole target%s",
                 is_xnack && reader->is_in_process ? ", or set HSA_XNACK" : "");
}

static void check_code(const rocload_gpu_reader *reader, const rocload_gpu_library *library,
                       const rocload_target *gpu, rocload_gpu_answer *answer)
{
    const rocload_code *code = &library->code;
    rocload_fit fit = code->bundles > 0 ? rocload_fit_of(&code->common, gpu) : ROCLOAD_FITS;

    if (fit == ROCLOAD_DOES_NOT_FIT && rocload_worsen(answer, ROCLOAD_CANNOT_RUN))
        tell_of_no_code(library, gpu, answer);
    if (code->unknown && rocload_worsen(answer, ROCLOAD_MAY_RUN))
        rocload_tell(answer, "%s", code->unknown);
    if (fit == ROCLOAD_MAY_FIT && rocload_worsen(answer, ROCLOAD_MAY_RUN))
        tell_of_open_feature(reader, code, gpu, answer);
}

void rocload_check_library(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                           const rocload_device *gpu, rocload_gpu_answer *answer)
{
    char folder[ROCLOAD_OS_PATH];

    answer->support = ROCLOAD_RUNS;
    answer->text[0] = '\0';
    check_code(reader, library, &gpu->target, answer);
    /* A table's targets are those that the scan found code and data for. */
    if (answer->support == ROCLOAD_CANNOT_RUN && library->code.is_from_table &&
        rocload_find_tensile(reader, library, &gpu->target, folder) &&
        rocload_has_tensile_for(folder, &gpu->target)) {
        answer->support = ROCLOAD_RUNS;
        rocload_worsen(answer, ROCLOAD_MAY_RUN);
        rocload_tell(answer, "it has Tensile files for that GPU, which the table does not list");
    }
    if (answer->support == ROCLOAD_CANNOT_RUN)
        return;
    if (rocload_find_tensile(reader, library, &gpu->target, folder))
        rocload_check_tensile(folder, &gpu->target, answer);
    else if (rocload_find_miopen(reader, library, folder))
        rocload_check_miopen(folder, gpu, answer);
    if (rocload_has_plugins(library->path, folder))
        rocload_check_plugins(folder, &gpu->target, answer);
}
