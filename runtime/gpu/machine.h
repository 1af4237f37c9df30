/* This machine's GPUs, as HIP would see them. */
#ifndef ROCLOAD_MACHINE_H
#define ROCLOAD_MACHINE_H

#include "os.h"
#include "target.h"

#include <string.h>

enum { ROCLOAD_MOST_NODES = 256 };

/* With "_N" after it, it is for one GPU alone. */
#define ROCLOAD_OVERRIDE_VARIABLE "HSA_OVERRIDE_GFX_VERSION"

typedef struct rocload_machine_gpu {
    rocload_device device;
    char real_processor[ROCLOAD_PROCESSOR_MAX];                  /* whatever overrides it; or "" */
    char overridden_by[sizeof ROCLOAD_OVERRIDE_VARIABLE "_255"]; /* or "" */
    unsigned node;                                               /* in the kernel's topology */
    unsigned rocr_node; /* the N of an override; ROCr does not count the nodes that it skips */
    unsigned ordinal;   /* by which HIP_VISIBLE_DEVICES names it */
    uint64_t unique_id; /* or 0 */
} rocload_machine_gpu;

/* Whether an override makes it out to be another processor. */
ROCLOAD_INLINE int rocload_is_disguised(const rocload_machine_gpu *gpu)
{
    return gpu->real_processor[0] && strcmp(gpu->real_processor, gpu->device.target.processor) != 0;
}

typedef struct rocload_machine {
    size_t count;
    rocload_machine_gpu gpus[ROCLOAD_MOST_NODES];
    int is_named; /* a person has named these GPUs, so they may be another machine's */

    int is_wsl;
    const char *device;      /* by which ROCm reaches the driver, or NULL */
    char device_reason[128]; /* why it does not open, or "" */
    char problem[512];       /* why there is no GPU to list */
    char advice[256];        /* what to do about that, or about a GPU that is skipped; or "" */
} rocload_machine;

/* posix_topology.c on Linux, and no_topology.c elsewhere */

/* `machine` is zeroed. Returns OK, NO_GPU or CANNOT_TELL. */
ROCLOAD_PRIVATE rocload_status rocload_read_machine(rocload_machine *machine);

#endif
