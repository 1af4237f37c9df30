/* docs/gpus.md says which sources these facts were read from. */
#include "rocm_libraries.h"

#include "names.h"
#include "os.h"

#include <string.h>

int rocload_has_file_stem(const char *path, const char *stem)
{
    char own[ROCLOAD_NAME_MAX];

    return strcmp(rocload_stem(rocload_path_name(path), own), stem) == 0;
}

const rocload_data_rule *rocload_data_rule_at(size_t index)
{
    /* The numbered folders are Debian's, and so is each "../../share". */
    /* clang-format off */
    static const rocload_data_rule rules[] = {
        {"rocblas", ROCLOAD_TENSILE_FILES, "ROCBLAS_TENSILE_LIBPATH",
         {"../../Tensile/library", "library", "../rocblas/library", "rocblas/library",
          "rocblas/*/library"}, NULL, NULL, NULL},
        {"hipblaslt", ROCLOAD_TENSILE_FILES, "HIPBLASLT_TENSILE_LIBPATH",
         {"hipblaslt/library", "../Tensile/library", "library", "../lib/hipblaslt/library",
          "hipblaslt/*/library"}, NULL, NULL, NULL},
        {"hipsparselt", ROCLOAD_TENSILE_FILES, "ROCSPARSELT_TENSILE_LIBPATH",
         {"../Tensile/library", "hipsparselt/library", "hipsparselt/*/library"}, NULL, NULL, NULL},
        {"miopen", ROCLOAD_MIOPEN_DATABASES, "MIOPEN_SYSTEM_DB_PATH",
         {"../share/miopen/db", "../../share/miopen/db"}, "gfx*",
         "/usr/share/miopen/db", "/usr/share/miopen/db, unless MIOPEN_SYSTEM_DB_PATH is set"},
        {"miopen", ROCLOAD_MIOPEN_PLUGINS, "MIOPEN_CK_LIB_PATH",
         {NULL}, "*MIOpenCK*_gfx*", NULL, NULL},
        {"hipdnn_backend", ROCLOAD_OTHER_FILES, "HIPDNN_PLUGIN_DIR",
         {"hipdnn_plugins"}, NULL, NULL, NULL},
        {"rocfft", ROCLOAD_OTHER_FILES, "ROCFFT_RTC_SYS_CACHE_PATH",
         {"rocfft"}, "rocfft_kernel_cache*.db", NULL, NULL},
        {"rocfft", ROCLOAD_OTHER_FILES, "ROCFFT_RTC_PROCESS_HELPER",
         {NULL}, "rocfft_rtc_helper*", NULL, NULL},
        {"rccl", ROCLOAD_OTHER_FILES, "MSCCL_ALGO_DIR",
         {"msccl-algorithms"}, NULL, NULL, NULL},
        {"rccl", ROCLOAD_OTHER_FILES, NULL,
         {"../share/rccl", "../../share/rccl"}, NULL, NULL, NULL},
        {"rocprofiler-sdk", ROCLOAD_OTHER_FILES, "ROCPROFILER_METRICS_PATH",
         {"../share/rocprofiler-sdk"}, NULL, NULL, NULL},
        {ROCLOAD_HSA_STEM, ROCLOAD_OTHER_FILES, NULL,
         {NULL}, "librocdxg.so*",
         ROCLOAD_WSL_DEVICE, "librocdxg.so under WSL, unless it finds one in the bundle"},
        {"drm_amdgpu", ROCLOAD_OTHER_FILES, NULL,
         {NULL}, NULL,
         "/amdgpu.ids", "libdrm's amdgpu.ids, only to name the GPU"},
    };
    /* clang-format on */

    return index < ROCLOAD_COUNT(rules) ? &rules[index] : NULL;
}

const rocload_data_rule *rocload_find_data_rule(const char *path, rocload_data_kind kind)
{
    const rocload_data_rule *rule;

    for (size_t i = 0; (rule = rocload_data_rule_at(i)) != NULL; i++)
        if (rule->kind == kind && rocload_has_file_stem(path, rule->stem))
            break;
    return rule;
}

int rocload_relies_on(const char *path, const char *import)
{
    /* Each has at most one import that does its usual work. Other libraries rely on all. */
    static const char *const backends[][2] = {
        {"hipblas", "rocblas"},     {"hipblaslt", NULL},        {"hipdnn_backend", NULL},
        {"hipsolver", "rocsolver"}, {"hipsparse", "rocsparse"}, {"hipsparselt", NULL},
        {"miopen", "rocblas"},      {"rocblas", NULL},          {"rocsolver", "rocblas"},
        {"rocsparse", NULL}};

    for (size_t i = 0; i < ROCLOAD_COUNT(backends); i++)
        if (rocload_has_file_stem(path, backends[i][0]))
            return backends[i][1] && rocload_has_file_stem(import, backends[i][1]);
    return 1;
}

int rocload_is_for_fewer_gpus(const char *path)
{
    return rocload_has_file_stem(path, "hipblaslt") || rocload_has_file_stem(path, "hipsparselt") ||
           rocload_has_file_stem(path, "rccl");
}
