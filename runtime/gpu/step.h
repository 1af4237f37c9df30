/* The device code of a table's library, from its file and from what a scan has recorded. */
#ifndef ROCLOAD_STEP_H
#define ROCLOAD_STEP_H

#include "gpu.h"
#include "plan.h"
#include "rocload_gpu.h"

/* The step has a file, and `library` points to its texts. Only a fixed table needs `recorded`. */
ROCLOAD_PRIVATE void rocload_read_step(rocload_gpu_reader *reader, const rocload_table *table,
                                       const rocload_recorded *recorded, const rocload_step *step,
                                       rocload_gpu_library *library);

#endif
