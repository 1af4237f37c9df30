/* Python may import an installation's packages from several folders, such as a virtual environment
 * and the user's own site-packages. So __init__.py gives a root, and then pairs of a package and
 * the root that has it in that one's place, up to a NULL. It keeps the texts. */
#include "plan.h"

#include <string.h>

static uintptr_t package_roots;

#ifdef __cplusplus
extern "C" {
#endif
ROCLOAD_API void rocload_set_package_roots(const char *const *texts);
#ifdef __cplusplus
}
#endif

void rocload_set_package_roots(const char *const *texts)
{
    rocload_os_set(&package_roots, (uintptr_t)texts);
}

const char *rocload_root_of_package(const char *root, const rocload_package *package)
{
    const char *const *texts = (const char *const *)rocload_os_get(&package_roots);
    char home[ROCLOAD_PATH_MAX];

    if (texts && rocload_os_resolve(texts[0], home) > 0 && strcmp(home, root) == 0)
        for (texts++; *texts; texts += 2)
            if (strcmp(texts[0], package->name) == 0)
                return texts[1];
    return root;
}
