/* One library on one GPU: its device code and its data, taken together. */
#include "gpu.h"
#include "layouts.h"
#include "names.h"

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

/* "; it has gfx1030, gfx1100", or nothing if they are none. */
static void tell_targets(rocload_gpu_answer *answer, const rocload_targets *targets)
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

/* Makes the fix the wheel that has the GPU's files, if the library is in a wheel. */
static void suggest_wheel(rocload_gpu_answer *answer, const char *library,
                          const rocload_target *gpu)
{
    if (strstr(library, ROCLOAD_FAMILY_WHEEL_START))
        snprintf(answer->fix, sizeof answer->fix,
                 "install the rocm-sdk-libraries wheel of the family of %s", gpu->processor);
    else if (strstr(library, ROCLOAD_SDK_WHEEL_START) && !has_device_wheel(library, gpu))
        snprintf(answer->fix, sizeof answer->fix, "pip install " ROCLOAD_DEVICE_WHEEL_START "%s",
                 gpu->processor);
}

/* Tensile's files, which hold the matrix kernels of rocBLAS and its like. A GPU's *index* names all
 * its other files. Without it rocBLAS ends the process, and hipBLASLt fails each call. */

/* Best first. A shared index is for all GPUs, and only the kernels beside it say which. */
enum tensile_index { TENSILE_OWN, TENSILE_SHARED, TENSILE_UNREADABLE, TENSILE_ABSENT };

static int enter_subfolder(char *folder, const char *processor, const char *mode)
{
    char name[2 * ROCLOAD_PROCESSOR_MAX];
    char inner[ROCLOAD_PATH_MAX];

    snprintf(name, sizeof name, "%s%s", processor, mode);
    return rocload_path_join(inner, folder, name) && rocload_os_probe(inner) == ROCLOAD_OS_FOLDER &&
           rocload_path_copy(folder, inner);
}

/* `mode` is "-xnack+", "-xnack-" or "". Leaves in `path` the index that would be read, or else the
 * one that is looked for first. */
static enum tensile_index find_index(const rocload_tensile *tensile, const char *processor,
                                     const char *mode, char *path)
{
    static const char *const starts[] = {"_lazy_", "_", ""};
    static const char *const extensions[] = {"dat", "dat.zlib", "yaml"};
    const size_t count = ROCLOAD_COUNT(starts) * ROCLOAD_COUNT(extensions);
    char folder[ROCLOAD_PATH_MAX];
    int is_inner;

    rocload_path_copy(folder, tensile->folder);
    is_inner = !tensile->is_flat &&
               (enter_subfolder(folder, processor, mode) || enter_subfolder(folder, processor, ""));
    for (size_t i = 0; i <= count; i++) { /* one more, to leave the first name in `path` */
        const char *start = starts[i % ROCLOAD_COUNT(starts)];
        char name[2 * ROCLOAD_PROCESSOR_MAX];
        rocload_os_kind kind;

        snprintf(name, sizeof name, "TensileLibrary%s%s.%s", start, *start ? processor : "",
                 extensions[i % count / ROCLOAD_COUNT(starts)]);
        kind = rocload_path_join(path, folder, name) ? rocload_os_probe(path) : ROCLOAD_OS_UNKNOWN;
        if (kind == ROCLOAD_OS_UNKNOWN)
            return TENSILE_UNREADABLE;
        if (kind == ROCLOAD_OS_FILE)
            return *start || is_inner ? TENSILE_OWN : TENSILE_SHARED;
    }
    return TENSILE_ABSENT;
}

static int has_tensile_kernels(const char *index, const char *processor, const char *mode)
{
    char name[3 * ROCLOAD_PROCESSOR_MAX];
    char path[ROCLOAD_PATH_MAX];

    snprintf(name, sizeof name, "Kernels.so-000-%s%s.hsaco", processor, mode);
    return rocload_path_beside(path, index, name) && rocload_os_probe(path) == ROCLOAD_OS_FILE;
}

/* Adds the processor with the states of xnack that it has files for, if any. One index may serve
 * both, though the kernels beside it are for only one. */
static int add_tensile_target(const rocload_tensile *tensile, rocload_target target,
                              enum tensile_index worst, rocload_targets *targets)
{
    static const char *const modes[] = {"-xnack+", "-xnack-"};
    char path[ROCLOAD_PATH_MAX];
    int serves[2];

    for (size_t i = 0; i < 2; i++)
        serves[i] = find_index(tensile, target.processor, modes[i], path) <= worst &&
                    (has_tensile_kernels(path, target.processor, modes[i]) ||
                     has_tensile_kernels(path, target.processor, "") ||
                     !has_tensile_kernels(path, target.processor, modes[!i]));
    target.sramecc = 0;
    target.xnack = (char)(serves[0] == serves[1] ? 0 : serves[0] ? '+' : '-');
    if (serves[0] || serves[1])
        rocload_add_target(targets, &target);
    return serves[0] || serves[1];
}

static int is_named_library(const char *folder)
{
    return strcmp(rocload_path_name(folder), "library") == 0;
}

/* The search for a GPU's files in a layout that is newer than these rules. */
struct unknown_search {
    const rocload_target *gpu;
    const char *folder;
    int depth;       /* how many more levels to enter */
    int is_gpus_own; /* the folder's name is for the GPU */
    char *found;
};

/* These are of no use without an index, in any layout so far. */
static int is_tensile_part(const char *name)
{
    return rocload_match("TensileLibrary_*Type_*", name, 0) || rocload_match("*.co", name, 0) ||
           rocload_match("*.hsaco", name, 0);
}

static void find_unknown_file(void *context, const char *name, rocload_os_kind kind)
{
    const struct unknown_search *search = (const struct unknown_search *)context;
    struct unknown_search inner = *search;
    char path[ROCLOAD_PATH_MAX];
    rocload_target named;

    if (is_tensile_part(name) || !rocload_name_is_for(name, search->gpu) ||
        !rocload_path_join(path, search->folder, name))
        return;
    inner.folder = path;
    inner.is_gpus_own |= rocload_target_in_name(name, &named);
    if (kind != ROCLOAD_OS_FILE && inner.depth-- > 0 &&
        rocload_os_list(path, find_unknown_file, &inner))
        return;
    if (inner.is_gpus_own && (!search->found[0] || strcmp(path, search->found) < 0))
        rocload_path_copy(search->found, path);
}

/* Sets `found` to a file for the GPU that may be an index. If the folder is gone, it may have been
 * renamed. */
static int has_unknown_files(const rocload_tensile *tensile, const rocload_target *gpu, char *found)
{
    char folder[ROCLOAD_PATH_MAX];
    struct unknown_search search = {gpu, folder, 2, 0, found};

    found[0] = '\0';
    rocload_path_copy(folder, tensile->folder);
    if (!rocload_os_list(folder, find_unknown_file, &search) && is_named_library(folder)) {
        rocload_path_up(folder);
        rocload_os_list(folder, find_unknown_file, &search);
    }
    return found[0] != '\0';
}

/* Stores the targets that it has files for; `with_unknown`, even in a layout that is not known.
 * Returns 0 if the folder does not say which GPUs it is for. */
static int list_tensile(const rocload_tensile *tensile, int with_unknown, rocload_targets *targets)
{
    rocload_targets named;
    char path[ROCLOAD_PATH_MAX];

    memset(&named, 0, sizeof named);
    memset(targets, 0, sizeof *targets);
    rocload_list_named(tensile->folder, "*", &named);
    for (const rocload_target *each = named.items; each < named.items + named.count; each++)
        if (!strstr(each->processor, "generic") && /* no library looks for such a name */
            !add_tensile_target(tensile, *each, TENSILE_SHARED, targets) && with_unknown &&
            has_unknown_files(tensile, each, path))
            rocload_add_target(targets, each);
    return named.count > 0 || find_index(tensile, "gfx", "", path) == TENSILE_ABSENT;
}

/* Known by its files, whatever the library is called. */
static int is_tensile_folder(const rocload_tensile *tensile, const rocload_target *gpu)
{
    rocload_targets targets;
    char path[ROCLOAD_PATH_MAX];

    return (gpu && find_index(tensile, gpu->processor, "", path) <= TENSILE_SHARED) ||
           rocload_list_named(tensile->folder, "TensileLibrary*", NULL) > 0 ||
           (list_tensile(tensile, 0, &targets) && targets.count > 0);
}

/* Where a library that has no folder will say that it should be. A declared path is believed only
 * if it is below that one, as Debian's rocblas/5/library is. */
static int expect_tensile(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                          const rocload_data_rule *rule, char *folder)
{
    char own[ROCLOAD_PATH_MAX];
    int is_declared = 0;

    if (!rocload_path_beside(own, library->path, rule->stem))
        return 0;
    for (size_t i = 0; rocload_data_path(library, i, folder); i++) {
        is_declared |= is_named_library(folder);
        if (is_named_library(folder) && strncmp(folder, own, strlen(own)) == 0)
            return 1;
    }
    /* rocBLAS can be built without Tensile, and then does not know the variable's name. */
    return rocload_path_join(folder, own, "library") &&
           (is_declared || rocload_has_constant(reader, library->path, rule->variable));
}

int rocload_find_tensile(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                         const rocload_target *gpu, rocload_tensile *tensile)
{
    const rocload_data_rule *rule = rocload_find_data_rule(library->path, ROCLOAD_TENSILE_FILES);
    char *folder = tensile->folder;

    tensile->variable = NULL;
    tensile->is_flat = 0;
    if (rocload_find_data_rule(library->path, ROCLOAD_MIOPEN_DATABASES))
        return 0;
    if (rule && rocload_folder_variable(reader, rule->variable, folder)) {
        tensile->variable = rule->variable;
        tensile->is_flat = strcmp(rule->stem, "rocblas") != 0;
        return 1;
    }
    for (size_t i = 0; rocload_data_path(library, i, folder); i++)
        if ((rule && is_named_library(folder) && rocload_os_probe(folder) == ROCLOAD_OS_FOLDER) ||
            is_tensile_folder(tensile, gpu))
            return 1;
    return rule && (rocload_find_place(rule, library->path, folder) ||
                    expect_tensile(reader, library, rule, folder));
}

static void describe_missing_tensile(const rocload_tensile *tensile, const rocload_target *gpu,
                                     rocload_gpu_answer *answer)
{
    const char *mode = !gpu->xnack ? "" : gpu->xnack == '+' ? "-xnack+" : "-xnack-";
    char path[ROCLOAD_PATH_MAX] = "";
    char unknown[ROCLOAD_PATH_MAX];
    enum tensile_index found = find_index(tensile, gpu->processor, mode, path);
    rocload_targets targets;
    int names_gpus = list_tensile(tensile, 0, &targets);
    rocload_fit fit = rocload_fit_of(&targets, gpu);
    int is_unknown = found == TENSILE_ABSENT && has_unknown_files(tensile, gpu, unknown);
    int is_sure =
        found != TENSILE_UNREADABLE && names_gpus && fit == ROCLOAD_DOES_NOT_FIT && !is_unknown;

    if (fit == ROCLOAD_FITS ||
        !rocload_worsen(answer, is_sure ? ROCLOAD_CANNOT_RUN : ROCLOAD_MAY_RUN))
        return;
    if (found == TENSILE_UNREADABLE || !names_gpus)
        rocload_tell(answer, "its Tensile folder %s %s", tensile->folder,
                     names_gpus ? "cannot be read" : "has no kernels that name a GPU");
    else if (fit == ROCLOAD_MAY_FIT)
        rocload_tell(answer, "the Tensile kernels in %s are for one mode of xnack",
                     tensile->folder);
    else if (is_unknown)
        rocload_tell(answer, "there is no %s, and rocload does not know whether it reads %s", path,
                     unknown);
    else if (found == TENSILE_ABSENT)
        rocload_tell(answer, "its Tensile file %s is missing", path);
    else
        rocload_tell(answer, "there are no Tensile kernels for it in %s", tensile->folder);
    tell_targets(answer, &targets);
}

static void check_tensile(const rocload_tensile *tensile, const rocload_target *gpu,
                          rocload_gpu_answer *answer)
{
    rocload_target key = *gpu;
    char *suffix = strchr(key.processor, '-');
    rocload_targets own;
    char path[ROCLOAD_PATH_MAX];

    /* With no files of its own, gfx1250-strict takes those of gfx1250. */
    if (suffix && find_index(tensile, key.processor, "", path) != TENSILE_OWN)
        *suffix = '\0';
    memset(&own, 0, sizeof own);
    add_tensile_target(tensile, key, TENSILE_OWN, &own);
    if (rocload_fit_of(&own, &key) != ROCLOAD_FITS)
        describe_missing_tensile(tensile, &key, answer);
}

/* MIOpen's databases and per-GPU libraries. It runs without them, but more slowly. */

/* Sets `folder` and returns 1 if the library has such databases, or should have. */
static int find_miopen(rocload_gpu_reader *reader, const rocload_gpu_library *library, char *folder)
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

static void check_miopen(const char *folder, const rocload_device *gpu, rocload_gpu_answer *answer)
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

/* Adds the GPUs that MIOpen has a library of kernels for. Returns 0 if there are none. */
static int list_miopen_plugins(const rocload_gpu_reader *reader, const char *library,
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

static void check_miopen_plugins(const rocload_gpu_reader *reader, const char *library,
                                 const rocload_target *gpu, rocload_gpu_answer *answer)
{
    rocload_targets targets;

    memset(&targets, 0, sizeof targets);
    if (!list_miopen_plugins(reader, library, &targets) ||
        rocload_fit_of(&targets, gpu) != ROCLOAD_DOES_NOT_FIT)
        return;
    if (answer->support == ROCLOAD_RUNS_SLOWLY)
        rocload_tell(answer, "; and ");
    else if (!rocload_worsen(answer, ROCLOAD_RUNS_SLOWLY))
        return;
    rocload_tell(answer, "there is no MIOpenCK library for this GPU beside it");
    tell_targets(answer, &targets);
    suggest_wheel(answer, library, gpu);
}

/* Code and data */

rocload_reach rocload_list_targets(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                                   rocload_targets *targets)
{
    rocload_tensile tensile;
    char folder[ROCLOAD_PATH_MAX];

    if (rocload_find_tensile(reader, library, NULL, &tensile) &&
        list_tensile(&tensile, 1, targets)) {
        if (library->code.bundles > 0)
            rocload_intersect_targets(targets, &library->code.common);
        return ROCLOAD_ONLY_THESE;
    }
    *targets = library->code.common;
    if (library->code.bundles > 0)
        return ROCLOAD_ONLY_THESE;
    if (find_miopen(reader, library, folder))
        rocload_list_named(folder, "gfx*", targets);
    list_miopen_plugins(reader, library->path, targets);
    return targets->count > 0 ? ROCLOAD_TUNED_FOR_THESE : ROCLOAD_ANY_GPU;
}

static void describe_missing_code(const rocload_gpu_library *library, const rocload_target *gpu,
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
    tell_targets(answer, &code->common);
    if (code->is_split || strstr(library->path, ROCLOAD_FAMILY_WHEEL_START))
        suggest_wheel(answer, library->path, gpu);
}

static void describe_unknown_feature(const rocload_gpu_reader *reader, const rocload_code *code,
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
    tell_targets(answer, &code->common);
    snprintf(answer->fix, sizeof answer->fix, "name the whole target%s",
             is_xnack && reader->is_in_process ? ", or set HSA_XNACK" : "");
}

static void check_code(const rocload_gpu_reader *reader, const rocload_gpu_library *library,
                       const rocload_target *gpu, rocload_gpu_answer *answer)
{
    const rocload_code *code = &library->code;
    rocload_fit fit = code->bundles > 0 ? rocload_fit_of(&code->common, gpu) : ROCLOAD_FITS;

    if (fit == ROCLOAD_DOES_NOT_FIT && rocload_worsen(answer, ROCLOAD_CANNOT_RUN))
        describe_missing_code(library, gpu, answer);
    if (code->unknown && rocload_worsen(answer, ROCLOAD_MAY_RUN))
        rocload_tell(answer, "%s", code->unknown);
    if (fit == ROCLOAD_MAY_FIT && rocload_worsen(answer, ROCLOAD_MAY_RUN))
        describe_unknown_feature(reader, code, gpu, answer);
}

static void check_tensile_user(const rocload_gpu_library *library, const rocload_tensile *tensile,
                               const rocload_target *gpu, rocload_gpu_answer *answer)
{
    /* The table lacks the GPU, but a device wheel may have been installed since the scan. */
    int is_unlisted = answer->support == ROCLOAD_CANNOT_RUN;

    if (is_unlisted)
        answer->support = ROCLOAD_RUNS;
    check_tensile(tensile, gpu, answer);
    if (answer->support == ROCLOAD_CANNOT_RUN && tensile->variable)
        snprintf(answer->fix, sizeof answer->fix, "correct or unset %s", tensile->variable);
    else if (answer->support == ROCLOAD_CANNOT_RUN)
        suggest_wheel(answer, library->path, gpu);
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
    else if (find_miopen(reader, library, folder))
        check_miopen(folder, gpu, answer);
    check_miopen_plugins(reader, library->path, &gpu->target, answer);
}
