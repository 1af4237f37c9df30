/* One library on one GPU: its device code and its data, taken together. */
#include "gpu.h"
#include "layouts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Wording the answer */

int rocload_worsen(rocload_gpu_answer *answer, rocload_support support)
{
    if (support <= answer->support)
        return 0;
    answer->support = support;
    answer->text[0] = answer->fix[0] = '\0';
    return 1;
}

void rocload_tell(rocload_gpu_answer *answer, const char *format, ...)
{
    size_t used = strlen(answer->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(answer->text + used, sizeof answer->text - used, format, arguments);
    va_end(arguments);
}

void rocload_tell_targets(rocload_gpu_answer *answer, const rocload_targets *targets)
{
    char id[ROCLOAD_TARGET_MAX];

    for (size_t i = 0; i < targets->count; i++)
        rocload_tell(answer, "%s%s", i ? ", " : "; it has ",
                     rocload_target_id(&targets->items[i], id));
}

/* With kpack archives for the GPU, its device wheel is there, and has nothing for this library. */
static int has_device_wheel(const char *library, const rocload_target *gpu)
{
    char folder[ROCLOAD_PATH_MAX];
    char pattern[2 * ROCLOAD_PROCESSOR_MAX];

    snprintf(pattern, sizeof pattern, "*_%s.kpack", gpu->processor);
    return rocload_path_beside(folder, library, "../.kpack") &&
           rocload_list_named(folder, pattern, NULL) > 0;
}

void rocload_suggest_wheel(rocload_gpu_answer *answer, const char *library,
                           const rocload_target *gpu)
{
    if (strstr(library, ROCLOAD_FAMILY_WHEEL_START))
        snprintf(answer->fix, sizeof answer->fix,
                 "install the rocm-sdk-libraries wheel of the family of %s", gpu->processor);
    else if (strstr(library, ROCLOAD_SDK_WHEEL_START) && !has_device_wheel(library, gpu))
        snprintf(answer->fix, sizeof answer->fix, "pip install " ROCLOAD_DEVICE_WHEEL_START "%s",
                 gpu->processor);
}

/* Code and data */

rocload_reach rocload_list_targets(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                                   rocload_targets *targets)
{
    rocload_tensile tensile;
    char folder[ROCLOAD_PATH_MAX];

    if (rocload_find_tensile(reader, library, NULL, &tensile) &&
        rocload_list_tensile(&tensile, targets)) {
        if (library->code.bundles > 0)
            rocload_intersect_targets(targets, &library->code.common);
        return ROCLOAD_ONLY_THESE;
    }
    *targets = library->code.common;
    if (library->code.bundles > 0)
        return ROCLOAD_ONLY_THESE;
    if (rocload_find_miopen(reader, library, folder))
        rocload_list_named(folder, "gfx*", targets);
    rocload_list_plugins(reader, library->path, targets);
    return targets->count > 0 ? ROCLOAD_TUNED_FOR_THESE : ROCLOAD_ANY_GPU;
}

static void tell_of_no_code(const rocload_gpu_library *library, const rocload_target *gpu,
                            rocload_gpu_answer *answer)
{
    const rocload_code *code = &library->code;

    if (code->is_disabled) {
        rocload_tell(answer, "its device code is in kpack archives");
        snprintf(answer->fix, sizeof answer->fix, "unset ROCM_KPACK_DISABLE");
        return;
    }
    if (rocload_fit_of(&code->any, gpu) != ROCLOAD_DOES_NOT_FIT)
        rocload_tell(answer, "only a part of its device code is there for that GPU");
    else
        rocload_tell(answer, "it has no device code for that GPU");
    if (code->archives[0])
        rocload_tell(answer, " in %s", code->archives);
    rocload_tell_targets(answer, &code->common);
    if (code->is_split || strstr(library->path, ROCLOAD_FAMILY_WHEEL_START))
        rocload_suggest_wheel(answer, library->path, gpu);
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
    snprintf(answer->fix, sizeof answer->fix, "name the whole target%s",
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

static void check_tensile_user(const rocload_gpu_library *library, const rocload_tensile *tensile,
                               const rocload_target *gpu, rocload_gpu_answer *answer)
{
    int is_unlisted = answer->support == ROCLOAD_CANNOT_RUN;

    if (is_unlisted)
        answer->support = ROCLOAD_RUNS;
    rocload_check_tensile(tensile, gpu, answer);
    if (answer->support == ROCLOAD_CANNOT_RUN && tensile->variable)
        snprintf(answer->fix, sizeof answer->fix, "correct or unset %s", tensile->variable);
    else if (answer->support == ROCLOAD_CANNOT_RUN)
        rocload_suggest_wheel(answer, library->path, gpu);
    if (is_unlisted && rocload_worsen(answer, ROCLOAD_MAY_RUN))
        rocload_tell(answer, "it has Tensile files for that GPU, which the table does not list");
}

void rocload_check_library(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                           const rocload_device *gpu, rocload_gpu_answer *answer)
{
    rocload_tensile tensile;
    char folder[ROCLOAD_PATH_MAX];

    answer->support = ROCLOAD_RUNS;
    answer->text[0] = answer->fix[0] = '\0';
    check_code(reader, library, &gpu->target, answer);
    /* A table's targets are those that the scan found code and data for. Data may come later. */
    if (answer->support == ROCLOAD_CANNOT_RUN && !library->code.is_from_table)
        return;
    if (rocload_find_tensile(reader, library, &gpu->target, &tensile))
        check_tensile_user(library, &tensile, &gpu->target, answer);
    else if (rocload_find_miopen(reader, library, folder))
        rocload_check_miopen(folder, gpu, answer);
    rocload_check_plugins(reader, library->path, &gpu->target, answer);
}
