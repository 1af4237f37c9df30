/* Looking at what lies beside a library. */
#include "gpu.h"
#include "names.h"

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
        reader->is_in_process ? rocload_os_variable(variable, folder, ROCLOAD_OS_PATH) : 0;

    return length > 0 && length < ROCLOAD_OS_PATH;
}
