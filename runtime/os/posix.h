/* POSIX only: the loader's functions, in forms that are safe beside fork() and in any locale. */
#ifndef ROCLOAD_POSIX_H
#define ROCLOAD_POSIX_H

#include "os.h"

#include <dlfcn.h>
#include <link.h>
#include <locale.h>

/* A fork() waits for each thread that is between these two, which may nest. */
ROCLOAD_PRIVATE void rocload_enter_loader(void);
ROCLOAD_PRIVATE void rocload_leave_loader(void);

/* dlopen() and dl_iterate_phdr(), between those two. */
typedef int rocload_module_visitor(struct dl_phdr_info *module, size_t size, void *context);
ROCLOAD_PRIVATE void *rocload_dlopen(const char *path, int mode);
ROCLOAD_PRIVATE int rocload_each_module(rocload_module_visitor *visit, void *context);

/* For messages that are neither translated nor in some other encoding. It is a constant object of
 * the C library, and needs no freeing. */
ROCLOAD_PRIVATE locale_t rocload_c_locale(void);

#endif
