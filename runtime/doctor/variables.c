/* The variables that are set, of those that change what the report says. */
#include "doctor.h"
#include "host.h"

#include <string.h>

/* Returns its value, unless it is unset or has been noted before. */
static const char *note_variable(rocload_doctor *doctor, const char *name)
{
    char value[ROCLOAD_OS_PATH];
    size_t length = rocload_os_variable(name, value, sizeof value);
    rocload_variable variable;

    if (length == 0 && !rocload_host_is_empty_variable(name)) /* which to ROCm is not unset */
        return NULL;
    for (size_t i = 0; i < doctor->variables.count; i++)
        if (strcmp(((const rocload_variable *)doctor->variables.items[i])->name, name) == 0)
            return NULL;
    variable.name = rocload_keep(doctor, "%s", name);
    variable.value = rocload_keep(doctor, "%s%s", value, length < sizeof value ? "" : "...");
    rocload_keep_item(doctor, &doctor->variables, &variable, sizeof variable);
    return variable.value;
}

static void note_root_variable(rocload_doctor *doctor, const char *root)
{
    const char *name = rocload_keep(doctor, "%.*s", (int)strcspn(root, "/"), root);
    const char *value =
        name[0] == '$' && strcmp(name, "$ORIGIN") != 0 ? note_variable(doctor, name + 1) : NULL;

    if (value && *value && rocload_os_probe(value) == ROCLOAD_OS_ABSENT)
        rocload_advise(doctor,
                       rocload_keep(doctor, "correct %s: there is no such folder", name + 1));
    else if (value && *value && doctor->table->finder && !rocload_path_is_absolute(value))
        rocload_advise(
            doctor, rocload_keep(doctor, "make %s an absolute path, or it is ignored", name + 1));
}

/* A library that it brings in is seen only through what that lacks. */
static void note_search_variable(rocload_doctor *doctor)
{
    const char *value = note_variable(doctor, "LD_LIBRARY_PATH");

    if (value && *value && doctor->chosen && !doctor->chosen->loads && !ROCLOAD_OS_WINDOWS)
        rocload_advise(doctor,
                       "try without LD_LIBRARY_PATH, which may bring in other copies of libraries");
}

void rocload_find_variables(rocload_doctor *doctor)
{
    /* clang-format off */
    static const char *const names[] = {
        /* The choice of files */
        "ROCLOAD_ROOT", ROCLOAD_FAMILY_VARIABLE,
        /* The OS loader */
        "LD_PRELOAD", "LD_BIND_NOW", "GLIBC_TUNABLES",
        /* Device code and data */
        "ROCM_KPACK_DISABLE", "ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX", "MIOPEN_SYSTEM_DB_PATH",
        "ROCBLAS_TENSILE_LIBPATH", "HIPBLASLT_TENSILE_LIBPATH", "HIPSPARSELT_TENSILE_LIBPATH",
        /* The GPUs */
        "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "HSA_XNACK",
        "HSA_ENABLE_SRAMECC", ROCLOAD_OVERRIDE_VARIABLE};
    /* clang-format on */

    for (const char *const *root = doctor->table->roots; *root; root++)
        note_root_variable(doctor, *root);
    note_search_variable(doctor);
    for (size_t i = 0; i < ROCLOAD_COUNT(names); i++)
        note_variable(doctor, names[i]);
    for (unsigned node = 0; node < ROCLOAD_MOST_NODES; node++)
        note_variable(doctor, rocload_keep(doctor, ROCLOAD_OVERRIDE_VARIABLE "_%u", node));
}
