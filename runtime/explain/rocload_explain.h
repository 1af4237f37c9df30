/* Says why a call failed: what is wrong, who needed it, where we looked and what to try.
 *
 * This part is optional; the core never calls it. It reads files and runs none of their code. It
 * uses the heap, up to 64 MiB for an explanation and 100 for a report, and gives it all back. */
#ifndef ROCLOAD_EXPLAIN_H
#define ROCLOAD_EXPLAIN_H

#include "rocload.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes a report of a few lines about the call that filled in `error`, and returns the length that
 * it needs, as snprintf does. After a successful preload, it tells of what will fail later; if
 * there is nothing to tell, the report is "". */
ROCLOAD_API size_t rocload_explain(const rocload_error *error, char *text, size_t size);

/* Writes a screenful for a bug report, and returns its length in the same way: each installation
 * that the table leads to and whether `name` would load from it, the one that a preload would
 * choose, the GPUs, the variables that matter, and what to do. With the GPU check, it also says
 * which libraries have code for those GPUs. It loads and pins nothing; `options` may be NULL. */
ROCLOAD_API size_t rocload_report(const char *name, const rocload_options *options, char *text,
                                  size_t size);

#ifdef __cplusplus
}
#endif

#endif
