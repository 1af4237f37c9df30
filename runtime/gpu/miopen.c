/* MIOpen's databases and per-GPU libraries. It runs without them, but more slowly. */
#include "gpu.h"
#include "names.h"

#include <stdio.h>
#include <string.h>

int rocload_find_miopen(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                        char *folder)
{
    const rocload_data_rule *rule = rocload_find_data_rule(library->path, ROCLOAD_MIOPEN_DATABASES);
    int is_dll = rocload_format_of_name(library->path) == ROCLOAD_PE; /* it has them beside it */

    if (rule && rocload_folder_variable(reader, rule->variable, folder))
        return 1;
    for (size_t i = 0; rocload_data_path(library, i, folder); i++)
        if ((rule && !is_dll && strcmp(rocload_path_name(folder), "db") == 0) ||
            rocload_list_named(folder, "gfx*.kdb", NULL) > 0 ||
            rocload_list_named(folder, "gfx*db.txt", NULL) > 0)
            return 1;
    if (!rule)
        return 0;
    if ((is_dll && rocload_path_beside(folder, library->path, ".") &&
         rocload_list_named(folder, rule->own_files, NULL) > 0) ||
        rocload_find_place(rule, library->path, folder))
        return 1;
    return rocload_has_constant(reader, library->path, rule->variable) &&
           rocload_path_beside(folder, library->path, is_dll ? "." : rule->places[0]);
}

enum { MIOPEN_BASE_MAX = 2 * ROCLOAD_PROCESSOR_MAX, MIOPEN_MOST_BASES = 8 };

/* The names that MIOpen may have for a GPU. With its compute units unknown, each that some database
 * has for its processor. */
struct miopen_bases {
    const rocload_target *gpu;
    size_t count;
    char names[MIOPEN_MOST_BASES][MIOPEN_BASE_MAX];
};

static void add_base(struct miopen_bases *bases, const char *base)
{
    size_t at = 0;

    while (at < bases->count && strcmp(bases->names[at], base) < 0)
        at++;
    if (bases->count == MIOPEN_MOST_BASES ||
        (at < bases->count && strcmp(bases->names[at], base) == 0))
        return;
    memmove(bases->names + at + 1, bases->names + at, (bases->count++ - at) * MIOPEN_BASE_MAX);
    snprintf(bases->names[at], MIOPEN_BASE_MAX, "%s", base);
}

static void add_base_of_file(void *context, const char *name, rocload_os_kind kind)
{
    struct miopen_bases *bases = (struct miopen_bases *)context;
    char base[MIOPEN_BASE_MAX];
    rocload_target named;

    (void)kind;
    if (!strstr(name, bases->gpu->processor) ||
        !(rocload_match("gfx*.kdb", name, 0) || rocload_match("gfx*db.txt", name, 0)))
        return;
    snprintf(base, sizeof base, "%.*s", (int)strcspn(name, "."), name);
    if (rocload_target_in_name(base, &named) &&
        strcmp(named.processor, bases->gpu->processor) == 0 && strcmp(base, named.processor) != 0)
        add_base(bases, base);
}

static void find_bases(const char *folder, const rocload_device *gpu, struct miopen_bases *bases)
{
    char base[MIOPEN_BASE_MAX];

    bases->gpu = &gpu->target;
    bases->count = 0;
    if (gpu->compute_units == 0) {
        rocload_os_list(folder, add_base_of_file, bases);
        return;
    }
    snprintf(base, sizeof base, gpu->compute_units <= 64 ? "%s%s_%u" : "%s%s%x",
             gpu->target.processor, gpu->target.xnack == '+' ? "_xnack" : "", gpu->compute_units);
    add_base(bases, base);
}

static int has_kernel_cache(const char *folder, const char *base, char *path)
{
    char name[MIOPEN_BASE_MAX + sizeof ".kdb"];

    snprintf(name, sizeof name, "%s.kdb", base);
    return rocload_path_join(path, folder, name) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT;
}

void rocload_check_miopen(const char *folder, const rocload_device *gpu, rocload_gpu_answer *answer)
{
    struct miopen_bases bases;
    char path[ROCLOAD_PATH_MAX] = "";

    if (has_kernel_cache(folder, gpu->target.processor, path))
        return;
    find_bases(folder, gpu, &bases);
    for (size_t i = bases.count; i-- > 0;)
        if (has_kernel_cache(folder, bases.names[i], path))
            return;
    if (!rocload_worsen(answer, ROCLOAD_RUNS_SLOWLY))
        return;
    rocload_tell(answer, "it compiles each kernel on first use, since there is no %s", path);
    for (size_t i = 1; i < bases.count; i++)
        rocload_tell(answer, ", nor %s.kdb", bases.names[i]);
    if (bases.count > 0)
        rocload_tell(answer, ", nor %s.kdb", gpu->target.processor);
}

int rocload_list_plugins(const rocload_gpu_reader *reader, const char *library,
                         rocload_targets *targets)
{
    const rocload_data_rule *rule = rocload_find_data_rule(library, ROCLOAD_MIOPEN_PLUGINS);
    char folder[ROCLOAD_PATH_MAX];
    long count = 0;

    if (rule && rocload_folder_variable(reader, rule->variable, folder))
        count += rocload_list_named(folder, rule->own_files, targets);
    if (rule && rocload_path_beside(folder, library, "."))
        count += rocload_list_named(folder, rule->own_files, targets);
    return count > 0;
}

void rocload_check_plugins(const rocload_gpu_reader *reader, const char *library,
                           const rocload_target *gpu, rocload_gpu_answer *answer)
{
    rocload_targets targets;

    memset(&targets, 0, sizeof targets);
    if (!rocload_list_plugins(reader, library, &targets) ||
        rocload_fit_of(&targets, gpu) != ROCLOAD_DOES_NOT_FIT)
        return;
    if (answer->support == ROCLOAD_RUNS_SLOWLY)
        rocload_tell(answer, "; and ");
    else if (!rocload_worsen(answer, ROCLOAD_RUNS_SLOWLY))
        return;
    rocload_tell(answer, "there is no MIOpenCK library for this GPU beside it");
    rocload_tell_targets(answer, &targets);
    rocload_suggest_wheel(answer, library, gpu);
}
