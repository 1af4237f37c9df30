/* Target IDs such as gfx90a:sramecc+:xnack-, and which code HIP takes for which GPU. */
#ifndef ROCLOAD_TARGET_H
#define ROCLOAD_TARGET_H

#include "text.h"

#define ROCLOAD_SPIRV "amdgcnspirv" /* which HIP compiles at run time, for any GPU */
#define ROCLOAD_HEX_DIGITS "0123456789abcdef"

enum { ROCLOAD_PROCESSOR_MAX = 32, ROCLOAD_TARGET_MAX = 64, ROCLOAD_MOST_TARGETS = 128 };

/* A feature is '+', '-' or 0. For code, 0 means either way; for a GPU, that it is not known. */
typedef struct rocload_target {
    char processor[ROCLOAD_PROCESSOR_MAX];
    char sramecc, xnack;
} rocload_target;

/* Sorted by ID, each once. A zeroed one is empty. */
typedef struct rocload_targets {
    size_t count;
    int has_overflowed;
    rocload_target items[ROCLOAD_MOST_TARGETS];
} rocload_targets;

/* Best first. */
typedef enum rocload_fit { ROCLOAD_FITS, ROCLOAD_MAY_FIT, ROCLOAD_DOES_NOT_FIT } rocload_fit;

typedef struct rocload_device {
    rocload_target target;
    unsigned compute_units; /* as HIP counts them; 0 if they are not known */
} rocload_device;

/* Best first. */
typedef enum rocload_support {
    ROCLOAD_RUNS,
    ROCLOAD_RUNS_SLOWLY, /* it lacks what only makes it faster */
    ROCLOAD_MAY_RUN,     /* the files cannot tell */
    ROCLOAD_CANNOT_RUN
} rocload_support;

/* For between a library and a GPU. */
ROCLOAD_INLINE const char *rocload_support_words(rocload_support support)
{
    static const char *const words[] = {"runs on", "will be slow on", "may or may not run on",
                                        "cannot run on"};

    return words[support];
}

/* For JSON. */
ROCLOAD_INLINE const char *rocload_support_answer(rocload_support support)
{
    static const char *const answers[] = {"yes", "yes", "unknown", "no"};

    return answers[support];
}

/* processors.c */

enum { ROCLOAD_HAS_XNACK = 1, ROCLOAD_HAS_SRAMECC = 2 };

typedef struct rocload_processor {
    const char *name;
    unsigned mach; /* EF_AMDGPU_MACH, or 0 */
    unsigned features;
    const char *generic;  /* the generic target that covers it, or NULL */
    const char *stand_in; /* a processor whose instructions it runs too, or NULL */
} rocload_processor;

/* NULL past the last. */
ROCLOAD_PRIVATE const rocload_processor *rocload_processor_at(size_t index);
/* NULL if it is not known. Such a processor matches by its name alone. */
ROCLOAD_PRIVATE const rocload_processor *rocload_processor_named(const char *name);
/* 9 for gfx90a, and 11 for gfx1100. The name starts with "gfx". */
ROCLOAD_PRIVATE unsigned rocload_generation(const char *processor);
/* Writes its ID in ROCLOAD_TARGET_MAX bytes, and returns `text`. */
ROCLOAD_PRIVATE const char *rocload_target_id(const rocload_target *target, char *text);

/* target.c */

/* Returns whether all of `text` is a target ID. */
ROCLOAD_PRIVATE int rocload_parse_target(const char *text, rocload_target *target);
/* The same for that of a GPU as a person gives it: in any letter case, and never a generic one. */
ROCLOAD_PRIVATE int rocload_parse_gpu(const char *text, rocload_target *gpu);
/* Finds the target that a file's or a folder's name is for, as in
 * Kernels.so-000-gfx90a-xnack+.hsaco or MIOpen's gfx90a6e.kdb. Returns 0 if there is none. */
ROCLOAD_PRIVATE int rocload_target_in_name(const char *name, rocload_target *target);
/* 0 only if the name is for a GPU that cannot be this one. */
ROCLOAD_PRIVATE int rocload_name_is_for(const char *name, const rocload_target *gpu);
/* Stores the target of the GPUs that both are for. Returns 0 if there are none. */
ROCLOAD_PRIVATE int rocload_common_target(const rocload_target *a, const rocload_target *b,
                                          rocload_target *common);

ROCLOAD_PRIVATE void rocload_add_target(rocload_targets *targets, const rocload_target *target);
ROCLOAD_PRIVATE void rocload_add_targets(rocload_targets *targets, const rocload_targets *more);
/* Leaves in `targets` only the GPUs that `other` is for too. */
ROCLOAD_PRIVATE void rocload_intersect_targets(rocload_targets *targets,
                                               const rocload_targets *other);
/* MAY_FIT if that depends on a feature of the GPU that is not known. */
ROCLOAD_PRIVATE rocload_fit rocload_fit_of(const rocload_targets *targets,
                                           const rocload_target *gpu);

#endif
