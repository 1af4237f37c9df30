/* POSIX only: what the posix_*.c files share. */
#if !defined _WIN32 && !defined ROCLOAD_POSIX_H
#define ROCLOAD_POSIX_H

#include "os.h"

#include <dlfcn.h>
#include <link.h>
#include <locale.h>

/* The identity of the file at `path`, or 0. */
ROCLOAD_PRIVATE uintptr_t rocload_identify(const char *path);

/* For messages that are neither translated nor in some other encoding. It is a constant object of
 * the C library, and needs no freeing. */
ROCLOAD_PRIVATE locale_t rocload_c_locale(void);

#endif
