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
    char inner[ROCLOAD_OS_PATH];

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

int rocload_list_tensile(const char *folder, rocload_targets *targets)
{
    rocload_targets named;
    char path[ROCLOAD_OS_PATH];

    memset(&named, 0, sizeof named);
    memset(targets, 0, sizeof *targets);
    rocload_list_named(folder, "*", &named);
    for (size_t i = 0; i < named.count; i++)
        if (!strstr(named.items[i].processor, "generic") &&
            find_tensile_file(folder, named.items[i].processor, path) <= TENSILE_SHARED)
            rocload_add_target(targets, &named.items[i]);
    return named.count > 0 || find_tensile_file(folder, "gfx", path) == TENSILE_ABSENT;
}

/* Known by its files, whatever the library is called. */
static int is_tensile_folder(const char *folder, const rocload_target *gpu)
{
    rocload_targets targets;
    char path[ROCLOAD_OS_PATH];

    return (gpu && find_tensile_file(folder, gpu->processor, path) <= TENSILE_SHARED) ||
           rocload_list_named(folder, "TensileLibrary*", NULL) > 0 ||
           (rocload_list_tensile(folder, &targets) && targets.count > 0);
}

static int is_named_library(const char *folder)
{
    return strcmp(rocload_path_name(folder), "library") == 0;
}

static void keep_highest_number(void *highest, const char *name, rocload_os_kind kind)
{
    (void)kind;
    if (name[0] >= '0' && name[0] <= '9' && rocload_compare_versions(name, (char *)highest) > 0)
        snprintf((char *)highest, ROCLOAD_NAME_MAX, "%s", name);
}

/* The places that rocBLAS tries, and then Debian's rocblas/5/library. If none is there, `folder` is
 * the usual one. */
static int find_usual_tensile(const char *library, const char *stem, char *folder)
{
    char places[5][2 * ROCLOAD_NAME_MAX] = {"../../Tensile/library", "library"};
    char number[ROCLOAD_NAME_MAX] = "";

    snprintf(places[2], sizeof places[2], "../%s/library", stem);
    snprintf(places[3], sizeof places[3], "%s/library", stem);
    if (rocload_path_beside(folder, library, stem))
        rocload_os_list(folder, keep_highest_number, number);
    snprintf(places[4], sizeof places[4], "%s/%s/library", stem, number);
    for (size_t i = 0; i < ROCLOAD_COUNT(places); i++)
        if (rocload_path_beside(folder, library, places[i]) &&
            rocload_os_probe(folder) == ROCLOAD_OS_FOLDER)
            return 1;
    rocload_path_beside(folder, library, places[3]);
    return 0;
}

static int has_constant(rocload_image *image, const char *text)
{
    rocload_section sections[ROCLOAD_SECTION_COUNT];
    const rocload_section *constants = &sections[ROCLOAD_SECTION_CONSTANTS];
    const unsigned char *bytes;
    size_t length;
    size_t matched = 0;

    rocload_find_sections(image, sections);
    for (uint64_t done = 0; done < constants->size; done += length) {
        bytes = rocload_image_bytes(image, constants->offset + done, &length);
        if (!bytes)
            break;
        for (size_t i = 0; i < length; i++) {
            matched = (char)bytes[i] == text[matched] ? matched + 1 : (char)bytes[i] == text[0];
            if (!text[matched])
                return 1;
        }
    }
    return 0;
}

/* rocBLAS can be built without Tensile, and then does not know the variable's name. */
static int is_built_with_tensile(rocload_gpu_reader *reader, const char *path, const char *variable)
{
    rocload_os_file file;
    rocload_image image;
    rocload_fault fault;
    int has_name;

    if (rocload_open_gpu_file(reader, path, &file, &image, &fault))
        return 0;
    has_name = !fault && has_constant(&image, variable);
    rocload_os_close(&file);
    return has_name;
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
    return is_built_with_tensile(reader, library->path, user->variable);
}

void rocload_check_tensile(const char *folder, const rocload_target *gpu,
                           rocload_gpu_answer *answer)
{
    char path[ROCLOAD_OS_PATH] = "";
    enum tensile_file found = find_tensile_file(folder, gpu->processor, path);
    rocload_targets targets;

    if (found == TENSILE_UNREADABLE && rocload_worsen(answer, ROCLOAD_MAY_RUN))
        rocload_tell(answer, "its Tensile folder %s cannot be read", folder);
    if (found == TENSILE_OWN || found == TENSILE_UNREADABLE)
        return;
    /* One file describes every GPU's kernels, but those are still in files of their own. */
    if (!rocload_list_tensile(folder, &targets) ||
        rocload_fit_of(&targets, gpu) != ROCLOAD_DOES_NOT_FIT ||
        !rocload_worsen(answer, ROCLOAD_CANNOT_RUN))
        return;
    if (found == TENSILE_SHARED)
        rocload_tell(answer, "there are no Tensile kernels for it in %s", folder);
    else
        rocload_tell(answer, "its Tensile file %s is missing", path);
    rocload_tell_targets(answer, &targets);
    rocload_tell_of_wheel(answer, folder, strstr(folder, "_rocm_sdk_") != NULL, gpu);
}
