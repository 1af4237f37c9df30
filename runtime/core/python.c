/* Python may import an installation's packages from several folders, such as a virtual environment
 * and the user's own site-packages. Only a Python package's folder has this file. */
#include "request.h"

#include <string.h>

static uintptr_t package_roots;

void rocload_set_package_roots(const char *const *texts)
{
    rocload_os_set(&package_roots, (uintptr_t)texts);
}

const char *rocload_imported_root(const char *root, const char *package)
{
    const char *const *texts = (const char *const *)rocload_os_get(&package_roots);
    char home[ROCLOAD_OS_PATH];

    if (!texts || rocload_os_resolve(texts[0], home) <= 0 || strcmp(home, root) != 0)
        return root;
    for (texts++; *texts; texts += 2)
        if (strcmp(texts[0], package) == 0)
            return texts[1];
    return root;
}
