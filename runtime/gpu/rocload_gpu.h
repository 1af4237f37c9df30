/* Says whether libraries have code for a GPU, from their files alone. Nothing is loaded or pinned.
 *
 *     if (rocload_check_gpu("rocblas", NULL, NULL, &error) == ROCLOAD_UNSUPPORTED_GPU)
 *         fprintf(stderr, "%s\n", error.message);
 *
 * Both functions are safe from any thread. They use the heap, and give it back. */
#ifndef ROCLOAD_GPU_H
#define ROCLOAD_GPU_H

#include "rocload.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Checks a library or a list, and all that it relies on, under the root that a preload would use.
 * With a portable table, `name` may be the path of a plugin, as for rocload_open_file().
 * `target` is a GPU such as "gfx1100" or "gfx90a:xnack-"; NULL means each that HIP would see.
 *
 *     OK               it has code and data for it, or needs none. `error->message` is "", or else
 *                      a warning about speed, or about an import that it can do without.
 *     UNSUPPORTED_GPU  `error->library` has not, and the message says what to try
 *     CANNOT_TELL      the files, or the machine, do not say
 *     NO_GPU           HIP would see none
 *
 * Any other status is as from rocload_find(). */
ROCLOAD_API rocload_status rocload_check_gpu(const char *name, const char *target,
                                             const rocload_options *options, rocload_error *error);

typedef struct rocload_gpu {
    char target[64];         /* as HIP would have it, less any feature that is not known */
    unsigned node;           /* in the kernel's topology */
    unsigned compute_units;  /* as HIP counts them */
    char real_processor[32]; /* whatever HSA_OVERRIDE_GFX_VERSION says; "" if it is not known */
} rocload_gpu;

/* Stores the GPUs that HIP would see, in its order, and how many there are. Returns OK, NO_GPU,
 * CANNOT_TELL, or BUFFER_TOO_SMALL if there are more than `capacity`. */
ROCLOAD_API rocload_status rocload_list_gpus(rocload_gpu *gpus, size_t capacity, size_t *count,
                                             rocload_error *error);

/* The rest is for the generated table. */

typedef struct rocload_recorded {
    size_t library;
    const char *code_hash;      /* of the build that was scanned, or "" */
    const char *const *targets; /* ends with NULL */
} rocload_recorded;

/* Ends with one that has no targets. */
ROCLOAD_API const rocload_recorded *rocload_get_recorded(void);

#ifdef __cplusplus
}
#endif

#endif
