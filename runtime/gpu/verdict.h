/* The libraries of a plan on a machine's GPUs, and what to try if they cannot run there. */
#ifndef ROCLOAD_VERDICT_H
#define ROCLOAD_VERDICT_H

#include "gpu.h"
#include "machine.h"
#include "plan.h"
#include "rocload_gpu.h"

/* A step whose device code has been read. Each list below is of these. */
typedef struct rocload_gpu_step {
    const rocload_step *step;
    int is_target; /* of the request, so it counts even if its file is named for another GPU */
    rocload_gpu_library library;
} rocload_gpu_step;

/* Reads the steps that the plan's target relies on, or else the rest, last loaded first. It leaves
 * out those to which no GPU matters. Only a fixed table needs `recorded`. */
ROCLOAD_PRIVATE rocload_list rocload_read_steps(rocload_gpu_reader *reader, rocload_plan *plan,
                                                const rocload_recorded *recorded, int relied_on);
/* Adds a GPU that a person has named. */
ROCLOAD_PRIVATE void rocload_name_gpu(rocload_machine *machine, const rocload_target *target);
/* Sets `worst` to the worst answer of the steps on a GPU, and returns the step that gave it. That
 * is NULL if all is well, or if the fault is that of an override. */
ROCLOAD_PRIVATE const rocload_step *rocload_judge_gpu(rocload_gpu_reader *reader,
                                                      const rocload_list *steps,
                                                      const rocload_machine_gpu *gpu,
                                                      rocload_gpu_answer *worst);
/* What to do about that answer, or "". */
ROCLOAD_PRIVATE const char *rocload_find_remedies(rocload_work *work, rocload_gpu_reader *reader,
                                                  const rocload_list *steps,
                                                  const rocload_machine *machine,
                                                  const rocload_machine_gpu *gpu,
                                                  const rocload_gpu_answer *worst);

#endif
