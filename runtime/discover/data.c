/* Where a library's data lies in an installation. */
#include "discovery.h"

#include <string.h>

/* The first path that exists and fits `pattern` under `folder`, or NULL. The library's own version
 * comes first, and then the highest. */
static const char *find_under(rocload_discovery *discovery, const rocload_file *library,
                              const char *folder, const char *pattern)
{
    const char *star = strchr(pattern, '*');
    size_t length = star ? (size_t)(star - pattern) + strcspn(star, "/") : strlen(pattern);
    const char *rest = pattern + length + (pattern[length] == '/');
    rocload_list paths = rocload_expand_star(
        discovery, NULL, folder, rocload_new_text(discovery, "%.*s", (int)length, pattern));
    const char *found = NULL;

    for (int is_own = 1; is_own >= 0; is_own--) {
        for (size_t i = 0; !found && i < paths.count; i++) {
            const char *path = rocload_text_at(&paths, i);

            if (rocload_is_numbered_for(rocload_path_name(path), library->name) != is_own)
                continue;
            rocload_charge(discovery, 200);
            if (rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
                found = *rest ? find_under(discovery, library, path, rest) : path;
        }
    }
    return found;
}

/* "lib/rocblas/library" may also lie beside a library in lib64, or in a wheel's own folder. */
static const char *find_path(rocload_discovery *discovery, const rocload_file *library,
                             const char *pattern)
{
    const rocload_folder *folder = library->folder;
    const char *found = find_under(discovery, library, folder->home, pattern);

    if (!found && (rocload_match("lib/*", pattern, 0) || rocload_match("bin/*", pattern, 0)))
        found = find_under(discovery, library, folder->path, pattern + strlen("lib/"));
    return found ? found
                 : find_under(discovery, library, rocload_prefix_of(discovery, folder->path),
                              pattern);
}

/* Of a key's alternatives, the first that is there; or else where the first was expected. */
static const char *choose_path(rocload_discovery *discovery, const rocload_file *library,
                               const rocload_data *first)
{
    for (const rocload_data *each = first; each->key && strcmp(each->key, first->key) == 0;
         each++) {
        const char *found = find_path(discovery, library, each->path);

        if (found)
            return found;
    }
    return rocload_new_text(discovery, "%s/%s", library->folder->home, first->path);
}

const rocload_data *rocload_find_data_paths(rocload_discovery *discovery, const rocload_need *need)
{
    const rocload_data *declared = need->library->data;
    rocload_data *found;
    size_t count = 0;
    size_t keys = 0;

    while (declared && declared[count].key)
        count++;
    found = ROCLOAD_NEW(discovery, rocload_data, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && strcmp(declared[i].key, declared[i - 1].key) == 0)
            continue;
        found[keys].key = declared[i].key;
        found[keys++].path = choose_path(discovery, need->file, &declared[i]);
    }
    return found;
}
