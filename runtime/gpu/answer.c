#include "gpu.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int rocload_worsen(rocload_gpu_answer *answer, rocload_support support)
{
    if (support <= answer->support)
        return 0;
    answer->support = support;
    answer->text[0] = '\0';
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

void rocload_tell_of_wheel(rocload_gpu_answer *answer, const char *path, int has_device_wheels,
                           const rocload_target *gpu)
{
    if (strstr(path, "_rocm_sdk_libraries_gfx"))
        rocload_tell(answer, "; try: install the rocm-sdk-libraries wheel of the family of %s",
                     gpu->processor);
    else if (has_device_wheels)
        rocload_tell(answer, "; try: pip install rocm-sdk-device-%s", gpu->processor);
}

void rocload_tell_of_data_wheel(rocload_gpu_answer *answer, const char *folder,
                                const rocload_target *gpu)
{
    rocload_tell_of_wheel(answer, folder, strstr(folder, "_rocm_sdk_") != NULL, gpu);
}
