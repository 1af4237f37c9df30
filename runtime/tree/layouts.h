/* The names that ROCm's installations give their folders. */
#ifndef ROCLOAD_LAYOUTS_H
#define ROCLOAD_LAYOUTS_H

#include "text.h"

#define ROCLOAD_WHEEL_START "_rocm_"
#define ROCLOAD_SDK_WHEEL_START ROCLOAD_WHEEL_START "sdk_" /* and then the package's name */
#define ROCLOAD_FAMILY_WHEEL_START ROCLOAD_SDK_WHEEL_START "libraries_gfx"
#define ROCLOAD_DEVICE_WHEEL_START "rocm-sdk-device-" /* as pip knows it; and then the GPU */

/* Patterns */
#define ROCLOAD_ANY_WHEEL ROCLOAD_WHEEL_START "*"
#define ROCLOAD_FAMILY_WHEEL ROCLOAD_WHEEL_START "*_gfx*" /* one for a single GPU family */
#define ROCLOAD_CORE_WHEEL ROCLOAD_SDK_WHEEL_START "core*"
#define ROCLOAD_LIBRARIES_WHEEL ROCLOAD_SDK_WHEEL_START "libraries*"
#define ROCLOAD_DEVEL_WHEEL ROCLOAD_SDK_WHEEL_START "devel*"
#define ROCLOAD_PROFILER_WHEEL ROCLOAD_WHEEL_START "profiler*"
#define ROCLOAD_DEFAULT_RELEASE "core" /* these two are in /opt/rocm */
#define ROCLOAD_ANY_RELEASE "core-*"

/* Where a prefix such as /usr has its libraries, on one platform or another. */
static const char rocload_library_folders[][sizeof "lib64"] = {"lib", "lib64", "bin"};

ROCLOAD_INLINE int rocload_is_library_folder(const char *name)
{
    for (size_t i = 0; i < ROCLOAD_COUNT(rocload_library_folders); i++)
        if (rocload_match(rocload_library_folders[i], name, 1))
            return 1;
    return 0;
}

ROCLOAD_INLINE int rocload_is_wheel(const char *name)
{
    return rocload_match(ROCLOAD_ANY_WHEEL, name, 0);
}

#endif
