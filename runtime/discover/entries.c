/* Which of a root's files will do for an entry, or for an import. */
#include "discovery.h"

#include <string.h>

const rocload_file *rocload_find_accepted(rocload_discovery *discovery, rocload_root *root,
                                          const rocload_library *library, const char *partner)
{
    rocload_query query = {library, NULL, NULL};
    const rocload_file *first = NULL;
    const rocload_file *ruled_out = NULL;
    char version[ROCLOAD_VERSION_MAX];

    rocload_version_in_name(partner ? partner : "", version);
    for (const char *const *each = rocload_entry_of(discovery, library)->accept; *each; each++) {
        const rocload_file *file;

        query.pattern = *each;
        file = rocload_look_in(discovery, root, &query);
        if (!file || rocload_is_ruled_out(discovery, library, file))
            ruled_out = ruled_out ? ruled_out : file;
        else if (!rocload_has_other_major(rocload_loader_name(file), version))
            return file;
        else
            first = first ? first : file;
    }
    return first ? first : ruled_out;
}

const rocload_file *rocload_find_any_version(rocload_discovery *discovery, rocload_root *root,
                                             const rocload_library *library)
{
    rocload_query query = {library, NULL, NULL};

    return rocload_look_in(discovery, root, &query);
}

/* PyTorch ships libamdhip64.so.6 as libamdhip64.so. Once that is loaded, glibc goes by its SONAME.
 */
const rocload_file *rocload_find_import(rocload_discovery *discovery, rocload_root *root,
                                        const rocload_query *query)
{
    const rocload_file *file = rocload_look_in(discovery, root, query);

    if (file || !query->library || ROCLOAD_OS_WINDOWS)
        return file;
    file = rocload_find_any_version(discovery, root, query->library);
    return file && strcmp(file->soname, query->pattern) == 0 ? file : NULL;
}
