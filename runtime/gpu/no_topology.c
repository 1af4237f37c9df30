/* Any system but Linux. */
#include "machine.h"

#include <stdio.h>

/* On Windows, only a loaded HIP or OpenCL knows a GPU's target. */
rocload_status rocload_read_machine(rocload_machine *machine)
{
    snprintf(machine->problem, sizeof machine->problem,
             "cannot tell which GPUs there are on %s; name the target, such as gfx1100",
             ROCLOAD_OS_WINDOWS ? "Windows" : "this system");
    return ROCLOAD_CANNOT_TELL;
}
