/* What ROCm's libraries do by themselves, which no import table shows. A library is known by the
 * stem of its file's name, so this holds with any manifest, and with none. */
#ifndef ROCLOAD_ROCM_LIBRARIES_H
#define ROCLOAD_ROCM_LIBRARIES_H

#include "text.h"

#define ROCLOAD_HSA_STEM "hsa-runtime64"
#define ROCLOAD_WSL_DEVICE "/dev/dxg" /* an HSA runtime that supports WSL has this string */

typedef enum rocload_data_kind {
    ROCLOAD_TENSILE_FILES,
    ROCLOAD_MIOPEN_DATABASES,
    ROCLOAD_MIOPEN_PLUGINS,
    ROCLOAD_OTHER_FILES /* on which no GPU's support depends */
} rocload_data_kind;

/* Some files that a library opens by itself. */
typedef struct rocload_data_rule {
    const char *stem;
    rocload_data_kind kind;
    const char *variable; /* that moves them, or NULL */
    /* Their folder, from the library's: the first of these that is there. A `*` is a version, and
     * the list ends with NULL. */
    const char *places[6];
    const char *own_files; /* a pattern for those that lie in the library's own folder, or NULL */
    /* A build that has `marker` among its constants reads `outside`, wherever it is moved to. */
    const char *marker, *outside;
} rocload_data_rule;

/* NULL past the last. */
ROCLOAD_PRIVATE const rocload_data_rule *rocload_data_rule_at(size_t index);
/* The first of this kind for the library at `path`, or NULL. */
ROCLOAD_PRIVATE const rocload_data_rule *rocload_find_data_rule(const char *path,
                                                                rocload_data_kind kind);
ROCLOAD_PRIVATE int rocload_has_file_stem(const char *path, const char *stem);

/* Whether a library fails on a GPU that one of its imports cannot run on. HIP loads device code
 * only when it is called, and ROCm's libraries import others that they can do without. */
ROCLOAD_PRIVATE int rocload_relies_on(const char *path, const char *import);
/* Whether even a whole release has it for only some of its GPUs. */
ROCLOAD_PRIVATE int rocload_is_for_fewer_gpus(const char *path);

#endif
