#include "contents.h"
#include "versions.h"

#include <string.h>

int rocload_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    return strncmp(path, folder, length) == 0 &&
           (!path[length] || path[length] == ROCLOAD_OS_SEPARATOR || !*rocload_path_name(folder));
}

char *rocload_read_start(rocload_work *work, const char *path, size_t limit, size_t *size)
{
    rocload_os_file file;
    char *text;

    *size = 0;
    if (rocload_os_open(path, &file))
        return ROCLOAD_NEW(work, char, 1);
    rocload_os_close(&file); /* since an allocation may jump */
    limit = file.size < limit ? (size_t)file.size : limit;
    text = ROCLOAD_NEW(work, char, limit + 1);
    if (!rocload_os_open(path, &file)) {
        *size = rocload_os_read(&file, 0, text, limit);
        rocload_os_close(&file);
    }
    return text;
}

static int has_part_numbered_for(const char *path, const char *library)
{
    while ((path = strchr(path, '/')) != NULL)
        if (rocload_is_numbered_for(++path, library))
            return 1;
    return 0;
}

const char *rocload_choose_data(const char *const *paths, size_t count, const char *folder,
                                const char *library)
{
    const char *name = rocload_path_name(library);
    const char *best = NULL;
    int best_fit = -1;

    for (size_t i = 0; i < count; i++) {
        int fit = 2 * (strncmp(paths[i], library, (size_t)(name - library)) == 0) +
                  has_part_numbered_for(paths[i] + strlen(folder), name);

        if (fit > best_fit || (fit == best_fit && rocload_compare_versions(paths[i], best) > 0)) {
            best = paths[i];
            best_fit = fit;
        }
    }
    return best;
}
