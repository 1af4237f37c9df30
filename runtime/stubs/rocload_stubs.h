/* Link stubs: a program calls a library's functions by their real names, and does not link it.
 *
 *     if (rocload_bind("amdhip64", NULL, &error) != ROCLOAD_OK)
 *         return run_on_cpu();
 *     hipMalloc(&pointer, size);
 *
 * A stub that is not bound returns what the manifest's "stubs" says, and does nothing else. Stubs
 * are hidden in the program or shared library that links them, so each of those binds its own.
 * Both functions are safe from any thread. */
#ifndef ROCLOAD_STUBS_H
#define ROCLOAD_STUBS_H

#include "rocload.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Preloads a library or a list, and binds the stubs of each library that this loads, as far as it
 * has their functions. A failure binds nothing, and the call can be made again. A library that has
 * no stubs gives ROCLOAD_UNKNOWN_NAME. At exit the stubs are unbound, just before the library's
 * destructors run.
 *
 * Only the major version that the stubs were read from will do, unless they were generated with
 * --any-version. If there is only another, or that is loaded, it gives ROCLOAD_VERSION_MISMATCH. */
ROCLOAD_API rocload_status rocload_bind(const char *name, const rocload_options *options,
                                        rocload_error *error);

/* Whether this function has a stub, and that is bound. */
ROCLOAD_API int rocload_has(const char *function);

#ifdef __cplusplus
}
#endif

#endif
