/* This machine's GPUs, as HIP would see them. */
#ifndef ROCLOAD_MACHINE_H
#define ROCLOAD_MACHINE_H

#include "os.h"
#include "target.h"

enum { ROCLOAD_MOST_NODES = 256 };

/* With "_N" after it, it is for node N alone. */
#define ROCLOAD_OVERRIDE_VARIABLE "HSA_OVERRIDE_GFX_VERSION"

typedef struct rocload_machine_gpu {
    rocload_device device;
    unsigned node;
    unsigned ordinal;   /* by which HIP_VISIBLE_DEVICES names it */
    uint64_t unique_id; /* or 0 */
    int is_overridden;  /* by HSA_OVERRIDE_GFX_VERSION */
} rocload_machine_gpu;

typedef struct rocload_machine {
    size_t count;
    rocload_machine_gpu gpus[ROCLOAD_MOST_NODES];
    char problem[512]; /* the message of a failure */
} rocload_machine;

/* The device file by which ROCm reaches the driver. */
typedef struct rocload_kfd {
    const char *path;   /* NULL on any system but Linux */
    const char *reason; /* why it does not open, or NULL; as long-lived as rocload_os_reason() */
    const char *advice; /* or NULL */
} rocload_kfd;

/* posix_topology.c on Linux, and no_topology.c elsewhere */

/* Returns OK, NO_GPU or CANNOT_TELL. */
ROCLOAD_PRIVATE rocload_status rocload_read_machine(rocload_machine *machine);
/* Opens it as ROCm would, and closes it. */
ROCLOAD_PRIVATE rocload_kfd rocload_try_kfd(void);

#endif
