/* Finding what lies beside a library. */
#include "gpu.h"
#include "names.h"

#include <stdio.h>
#include <string.h>

int rocload_path_beside(char *path, const char *library, const char *relative)
{
    if (rocload_path_is_absolute(relative))
        return rocload_path_copy(path, relative);
    if (!rocload_path_copy(path, library))
        return 0;
    rocload_path_up(path);
    return rocload_path_join(path, *path ? path : ".", relative);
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

int rocload_find_place(const rocload_data_rule *rule, const char *library, char *folder)
{
    for (const char *const *place = rule->places; *place; place++) {
        struct numbered_folder numbered = {"", ""};
        int start = (int)strcspn(*place, "*");
        char relative[2 * ROCLOAD_NAME_MAX];

        numbered.library = rocload_path_name(library);
        snprintf(relative, sizeof relative, "%.*s", start, *place);
        if ((*place)[start] && rocload_path_beside(folder, library, relative)) {
            rocload_os_list(folder, keep_best_number, &numbered);
            snprintf(relative, sizeof relative, "%.*s%s%s", start, *place, numbered.best,
                     *place + start + 1);
        }
        if (rocload_path_beside(folder, library, relative) &&
            rocload_os_probe(folder) == ROCLOAD_OS_FOLDER)
            return 1;
    }
    return 0;
}

int rocload_folder_variable(const rocload_gpu_reader *reader, const char *variable, char *folder)
{
    size_t length =
        reader->is_in_process ? rocload_os_variable(variable, folder, ROCLOAD_PATH_MAX) : 0;

    return length > 0 && length < ROCLOAD_PATH_MAX;
}

/* The library's constants, which tell how it was built */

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
