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

/* Names the wheel with the GPU's files, if `path` is in a family's wheel or those files are in a
 * wheel of their own. */
static void tell_of_wheel(rocload_gpu_answer *answer, const char *path, int has_device_wheels,
                          const rocload_target *gpu)
{
    if (strstr(path, ROCLOAD_FAMILY_WHEEL_START))
        rocload_tell(answer, "; try: install the rocm-sdk-libraries wheel of the family of %s",
                     gpu->processor);
    else if (has_device_wheels)
        rocload_tell(answer, "; try: pip install " ROCLOAD_DEVICE_WHEEL_START "%s", gpu->processor);
}

void rocload_tell_of_data_wheel(rocload_gpu_answer *answer, const char *folder,
                                const rocload_target *gpu)
{
    tell_of_wheel(answer, folder, strstr(folder, ROCLOAD_SDK_WHEEL_START) != NULL, gpu);
}

/* What lies beside the library */

int rocload_path_beside(char *path, const char *library, const char *relative)
{
    if (rocload_path_is_absolute(relative))
        return rocload_path_copy(path, relative);
    if (!rocload_path_copy(path, library))
        return 0;
    rocload_path_up(path);
    return rocload_path_join(path, *path ? path : ".", relative);
}

int rocload_has_file_stem(const char *library, const char *stem)
{
    char own[ROCLOAD_NAME_MAX];

    rocload_stem(rocload_path_name(library), own);
    return strcmp(own, stem) == 0;
}

struct named_listing {
    const char *pattern;
    rocload_targets *targets;
    long count;
};

static void add_named_target(void *context, const char *name, rocload_os_kind kind)
{
    struct named_listing *listing = (struct named_listing *)context;
    rocload_target target;

    (void)kind;
    if (!rocload_match(listing->pattern, name, 0))
        return;
    listing->count++;
    if (listing->targets && rocload_target_in_name(name, &target)) {
        target.sramecc = target.xnack = 0;
        rocload_add_target(listing->targets, &target);
    }
}

long rocload_list_named(const char *folder, const char *pattern, rocload_targets *targets)
{
    struct named_listing listing = {pattern, targets, 0};

    rocload_os_list(folder, add_named_target, &listing);
    return listing.count;
}

int rocload_data_path(const rocload_gpu_library *library, size_t index, char *path)
{
    return library->data && library->data[index].key &&
           rocload_path_join(path, library->folder, library->data[index].path);
}

int rocload_folder_variable(const rocload_gpu_reader *reader, const char *variable, char *folder)
{
    size_t length =
        reader->is_in_process ? rocload_os_variable(variable, folder, ROCLOAD_PATH_MAX) : 0;

    return length > 0 && length < ROCLOAD_PATH_MAX;
}

/* Its constants, which tell how it was built */

static int search_constants(rocload_image *image, const char *text)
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

int rocload_has_constant(rocload_gpu_reader *reader, const char *path, const char *text)
{
    rocload_os_file file;
    rocload_image image;
    rocload_fault fault;
    int has_text;

    if (rocload_open_gpu_file(reader, path, &file, &image, &fault))
        return 0;
    has_text = !fault && search_constants(&image, text);
    rocload_os_close(&file);
    return has_text;
}

/* Code and data */

rocload_reach rocload_list_targets(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                                   rocload_targets *targets)
{
    char folder[ROCLOAD_PATH_MAX];

    if (rocload_find_tensile(reader, library, NULL, folder) &&
        rocload_list_tensile(folder, targets)) {
        if (library->code.bundles > 0)
            rocload_intersect_targets(targets, &library->code.common);
        return ROCLOAD_ONLY_THESE;
    }
    *targets = library->code.common;
    if (library->code.bundles > 0)
        return ROCLOAD_ONLY_THESE;
    if (rocload_find_miopen(reader, library, folder))
        rocload_list_named(folder, "gfx*", targets);
    if (rocload_has_plugins(library->path, folder))
        rocload_list_named(folder, ROCLOAD_MIOPEN_PLUGINS, targets);
    return targets->count > 0 ? ROCLOAD_TUNED_FOR_THESE : ROCLOAD_ANY_GPU;
}

static void tell_of_no_code(const rocload_gpu_library *library, const rocload_target *gpu,
                            rocload_gpu_answer *answer)
{
    const rocload_code *code = &library->code;

    if (code->is_disabled) {
        rocload_tell(answer, "its device code is in kpack archives; try: unset ROCM_KPACK_DISABLE");
        return;
    }
    if (rocload_fit_of(&code->any, gpu) != ROCLOAD_DOES_NOT_FIT)
        rocload_tell(answer, "only a part of its device code is there for that GPU");
    else
        rocload_tell(answer, "it has no device code for that GPU");
    if (code->archives[0])
        rocload_tell(answer, " in %s", code->archives);
    rocload_tell_targets(answer, &code->common);
    tell_of_wheel(answer, library->path, code->is_split, gpu);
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
    rocload_tell(answer, "; try: name the whole target%s",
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

void rocload_check_library(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                           const rocload_device *gpu, rocload_gpu_answer *answer)
{
    char folder[ROCLOAD_PATH_MAX];

    answer->support = ROCLOAD_RUNS;
    answer->text[0] = '\0';
    check_code(reader, library, &gpu->target, answer);
    /* A table's targets are those that the scan found code and data for. */
    if (answer->support == ROCLOAD_CANNOT_RUN && library->code.is_from_table &&
        rocload_find_tensile(reader, library, &gpu->target, folder) &&
        rocload_has_tensile_for(folder, &gpu->target)) {
        answer->support = ROCLOAD_RUNS;
        rocload_worsen(answer, ROCLOAD_MAY_RUN);
        rocload_tell(answer, "it has Tensile files for that GPU, which the table does not list");
    }
    if (answer->support == ROCLOAD_CANNOT_RUN)
        return;
    if (rocload_find_tensile(reader, library, &gpu->target, folder))
        rocload_check_tensile(folder, &gpu->target, answer);
    else if (rocload_find_miopen(reader, library, folder))
        rocload_check_miopen(folder, gpu, answer);
    if (rocload_has_plugins(library->path, folder))
        rocload_check_plugins(folder, &gpu->target, answer);
}
