/* Tensile's files, which hold the matrix kernels of rocBLAS and its like. A GPU's *index* names all
 * its other files. Without it rocBLAS ends the process, and hipBLASLt fails each call. */
#include "gpu.h"

#include <stdio.h>
#include <string.h>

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

/* A layout that is newer than these rules */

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

/* Listing and finding */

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

int rocload_list_tensile(const rocload_tensile *tensile, rocload_targets *targets)
{
    return list_tensile(tensile, 1, targets);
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

/* Checking */

static void tell_of_no_tensile(const rocload_tensile *tensile, const rocload_target *gpu,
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
    rocload_tell_targets(answer, &targets);
}

void rocload_check_tensile(const rocload_tensile *tensile, const rocload_target *gpu,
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
        tell_of_no_tensile(tensile, &key, answer);
}
