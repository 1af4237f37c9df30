/* The runtime's knowledge of GPUs, for the generator: with libzstd, and reported as messages. */
#ifndef DEVICE_H
#define DEVICE_H

#include "gpu.h"
#include "model.h"

/* Reads a file's device code. `folder` and `data` are as in the result, which is good until the
 * next call. */
const rocload_gpu_library *read_device_code(const char *path, const char *folder,
                                            const rocload_data *data);

/* Only a build that has found libzstd has this. */
rocload_zstd_decoder decode_first_block;
/* That, or NULL. */
rocload_zstd_decoder *zstd_decoder(void);

/* As rocload_list_targets(), by their IDs. */
rocload_reach list_target_ids(const rocload_gpu_library *library, string_vector *ids);
string_vector target_ids(const rocload_targets *targets);

rocload_support support_of(const rocload_gpu_library *library, const rocload_target *gpu);
/* Reports that `label` cannot run on the GPU with that severity, and any doubt as a warning. */
void report_support(const rocload_gpu_library *library, const char *label,
                    const rocload_target *gpu, enum severity severity);

/* The same for a manifest's entry on each GPU, but for those that its file is not named for. */
void report_entry_support(const rocload_gpu_library *library, const char *name, gpu_vector gpus,
                          enum severity severity);

/* Visits its kpack archives, and what the rules in rocm_libraries.c say that it opens. */
void visit_companions(const char *path, rocload_path_visitor *visit, void *context);
/* What it reads from the machine, wherever it is moved to; each is a phrase. */
string_vector list_outside_reads(const char *path);
/* The Tensile folder that a library cannot do without, if that is not there; or NULL. */
const char *find_absent_tensile(const char *path, const char *package, const rocload_data *data);

/* The binaries under a folder that may have device code, each file once, sorted. */
string_vector list_device_files(const char *folder);

#endif
