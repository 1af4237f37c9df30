#include "machine.h"

#include <stdio.h>

/* Only a loaded HIP or OpenCL knows a GPU's target there. */
rocload_status rocload_read_machine(rocload_machine *machine)
{
    machine->count = 0;
    snprintf(machine->problem, sizeof machine->problem,
             "cannot tell which GPUs there are on Windows; name the target, such as gfx1100");
    return ROCLOAD_CANNOT_TELL;
}

rocload_kfd rocload_try_kfd(void)
{
    rocload_kfd none = {NULL, NULL, NULL};

    return none;
}
