/* Tensile's files, which hold the matrix kernels of rocBLAS and its like. They are named for the
 * bare processor, with no generic fallback, and a library that lacks its own ends the process. */
#include "gpu.h"
#include "names.h"

#include <stdio.h>
#include <string.h>

struct tensile_user {
    const char *stem, *variable;
};

/* Best first. */
enum tensile_file { TENSILE_OWN, TENSILE_SHARED, TENSILE_UNREADABLE, TENSILE_ABSENT };

static const struct tensile_user *find_tensile_user(const char *path)
{
    static const struct tensile_user users[] = {{"rocblas", "ROCBLAS_TENSILE_LIBPATH"},
                                                {"hipblaslt", "HIPBLASLT_TENSILE_LIBPATH"},
                                                {"hipsparselt", "HIPSPARSELT_TENSILE_LIBPATH"}};

    for (size_t i = 0; i < ROCLOAD_COUNT(users); i++)
        if (rocload_has_file_stem(path, users[i].stem))
            return &users[i];
    return NULL;
}

/* Leaves in `path` the file that would be read, or else the one that is looked for first. */
static enum tensile_file find_tensile_file(const char *folder, const char *processor, char *path)
{
    static const char *const starts[] = {"_lazy_", "_", ""};
    static const char *const extensions[] = {"dat", "yaml"};
    const size_t count = ROCLOAD_COUNT(starts) * ROCLOAD_COUNT(extensions);
    char inner[ROCLOAD_PATH_MAX];

    if (rocload_path_join(inner, folder, processor) && rocload_os_probe(inner) == ROCLOAD_OS_FOLDER)
        folder = inner;
    for (size_t i = 0; i <= count; i++) { /* the last is the first again */
        const char *start = starts[i % ROCLOAD_COUNT(starts)];
        char name[2 * ROCLOAD_PROCESSOR_MAX];
        rocload_os_kind kind;

        snprintf(name, sizeof name, "TensileLibrary%s%s.%s", start, *start ? processor : "",
                 extensions[i % count / ROCLOAD_COUNT(starts)]);
        if (!rocload_path_join(path, folder, name))
            return TENSILE_UNREADABLE;
        kind = rocload_os_probe(path);
        if (kind == ROCLOAD_OS_UNKNOWN)
            return TENSILE_UNREADABLE;
        if (kind == ROCLOAD_OS_FILE)
            return *start || folder == inner ? TENSILE_OWN : TENSILE_SHARED;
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

/* One index serves both modes of xnack, but the kernels beside it may be for only one: '+' or '-'.
 */
static char xnack_of_kernels(const char *index, const char *processor)
{
    int is_on = has_tensile_kernels(index, processor, "-xnack+");
    int is_off = has_tensile_kernels(index, processor, "-xnack-");

    return (char)(is_on == is_off || has_tensile_kernels(index, processor, "") ? 0
                  : is_on                                                      ? '+'
                                                                               : '-');
}

int rocload_list_tensile(const char *folder, rocload_targets *targets)
{
    rocload_targets named;
    char path[ROCLOAD_PATH_MAX];

    memset(&named, 0, sizeof named);
    memset(targets, 0, sizeof *targets);
    rocload_list_named(folder, "*", &named);
    for (size_t i = 0; i < named.count; i++) {
        rocload_target *target = &named.items[i];

        if (strstr(target->processor, "generic") ||
            find_tensile_file(folder, target->processor, path) > TENSILE_SHARED)
            continue;
        target->xnack = xnack_of_kernels(path, target->processor);
        rocload_add_target(targets, target);
    }
    return named.count > 0 || find_tensile_file(folder, "gfx", path) == TENSILE_ABSENT;
}

static int fits_xnack(const char *index, const rocload_target *gpu)
{
    char xnack = xnack_of_kernels(index, gpu->processor);

    return !xnack || xnack == gpu->xnack;
}

int rocload_has_tensile_for(const char *folder, const rocload_target *gpu)
{
    char path[ROCLOAD_PATH_MAX];

    return find_tensile_file(folder, gpu->processor, path) == TENSILE_OWN && fits_xnack(path, gpu);
}

/* Known by its files, whatever the library is called. */
static int is_tensile_folder(const char *folder, const rocload_target *gpu)
{
    rocload_targets targets;
    char path[ROCLOAD_PATH_MAX];

    return (gpu && find_tensile_file(folder, gpu->processor, path) <= TENSILE_SHARED) ||
           rocload_list_named(folder, "TensileLibrary*", NULL) > 0 ||
           (rocload_list_tensile(folder, &targets) && targets.count > 0);
}

static int is_named_library(const char *folder)
{
    return strcmp(rocload_path_name(folder), "library") == 0;
}

struct numbered_folder {
    const char *library; /* its file name */
    char best[ROCLOAD_NAME_MAX];
};

static void keep_best_number(void *context, const char *name, rocload_os_kind kind)
{
    struct numbered_folder *search = (struct numbered_folder *)context;
    int order = rocload_is_numbered_for(name, search->library) -
                rocload_is_numbered_for(search->best, search->library);

    (void)kind;
    if (name[0] >= '0' && name[0] <= '9' &&
        (order ? order : rocload_compare_versions(name, search->best)) > 0)
        snprintf(search->best, sizeof search->best, "%s", name);
}

/* The places that rocBLAS tries, and then Debian's rocblas/5/library. If none is there, `folder` is
 * the usual one. */
static int find_usual_tensile(const char *library, const char *stem, char *folder)
{
    char places[5][2 * ROCLOAD_NAME_MAX] = {"../../Tensile/library", "library"};
    struct numbered_folder numbered = {"", ""};

    numbered.library = rocload_path_name(library);
    snprintf(places[2], sizeof places[2], "../%s/library", stem);
    snprintf(places[3], sizeof places[3], "%s/library", stem);
    if (rocload_path_beside(folder, library, stem))
        rocload_os_list(folder, keep_best_number, &numbered);
    snprintf(places[4], sizeof places[4], "%s/%s/library", stem, numbered.best);
    for (size_t i = 0; i < ROCLOAD_COUNT(places); i++)
        if (rocload_path_beside(folder, library, places[i]) &&
            rocload_os_probe(folder) == ROCLOAD_OS_FOLDER)
            return 1;
    rocload_path_beside(folder, library, places[3]);
    return 0;
}

int rocload_find_tensile(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                         const rocload_target *gpu, char *folder)
{
    const struct tensile_user *user = find_tensile_user(library->path);

    if (rocload_has_file_stem(library->path, ROCLOAD_MIOPEN_STEM)) /* its data is of another kind */
        return 0;
    if (user && rocload_folder_variable(reader, user->variable, folder))
        return 1;
    for (size_t i = 0; rocload_data_path(library, i, folder); i++)
        if ((user && is_named_library(folder) && rocload_os_probe(folder) == ROCLOAD_OS_FOLDER) ||
            is_tensile_folder(folder, gpu))
            return 1;
    if (!user)
        return 0;
    if (find_usual_tensile(library->path, user->stem, folder))
        return 1;
    for (size_t i = 0; library->data && library->data[i].key; i++)
        if (is_named_library(library->data[i].path))
            return rocload_data_path(library, i, folder);
    /* rocBLAS can be built without Tensile, and then does not know the variable's name. */
    return rocload_has_constant(reader, library->path, user->variable);
}

void rocload_check_tensile(const char *folder, const rocload_target *gpu,
                           rocload_gpu_answer *answer)
{
    char path[ROCLOAD_PATH_MAX] = "";
    enum tensile_file found = find_tensile_file(folder, gpu->processor, path);
    rocload_targets targets;
    rocload_fit fit;

    if (found == TENSILE_OWN && fits_xnack(path, gpu))
        return;
    if (found == TENSILE_UNREADABLE || !rocload_list_tensile(folder, &targets)) {
        if (rocload_worsen(answer, ROCLOAD_MAY_RUN))
            rocload_tell(answer, "its Tensile folder %s %s", folder,
                         found == TENSILE_UNREADABLE ? "cannot be read"
                                                     : "has no kernels that name a GPU");
        return;
    }
    fit = rocload_fit_of(&targets, gpu);
    if (fit == ROCLOAD_FITS ||
        !rocload_worsen(answer, fit == ROCLOAD_MAY_FIT ? ROCLOAD_MAY_RUN : ROCLOAD_CANNOT_RUN))
        return;
    if (found == TENSILE_ABSENT)
        rocload_tell(answer, "its Tensile file %s is missing", path);
    else if (fit == ROCLOAD_MAY_FIT)
        rocload_tell(answer, "the Tensile kernels in %s are for one mode of xnack", folder);
    else
        rocload_tell(answer, "there are no Tensile kernels for it in %s", folder);
    rocload_tell_targets(answer, &targets);
    rocload_tell_of_data_wheel(answer, folder, gpu);
}
