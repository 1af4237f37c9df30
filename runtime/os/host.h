/* What the explainer and the scanner need to know of this process and machine, beyond os.h. */
#ifndef ROCLOAD_HOST_H
#define ROCLOAD_HOST_H

#include "os.h"

#include <stdio.h>

/* Spells a key that is the same for every name of a file, and that starts with a slash. Returns 0
 * where there is none: some network file systems give every file the number 0. */
enum { ROCLOAD_IDENTITY_MAX = 48 };
static inline int rocload_host_identity(const rocload_os_file *file, char *key)
{
    snprintf(key, ROCLOAD_IDENTITY_MAX, "/%lx:%lx:%lx", (unsigned long)file->device,
             (unsigned long)(file->inode >> 32), (unsigned long)(file->inode & 0xffffffff));
    return file->inode != 0;
}

/* Visits the path of each loaded module, oldest first; the first is the program. */
ROCLOAD_PRIVATE void rocload_host_modules(void (*visit)(void *context, const char *path),
                                          void *context);
/* The loader's last resorts, in order: the default folders, or System32 and the Windows folder.
 * Returns 0 past the end. */
ROCLOAD_PRIVATE int rocload_host_system_folder(unsigned index, char *folder);
/* As rocload_os_variable(), but the value that the loader goes by: glibc keeps that of the
 * process's start. */
ROCLOAD_PRIVATE size_t rocload_host_loader_variable(const char *name, char *value, size_t size);
/* Whether the process's global scope has this symbol. */
ROCLOAD_PRIVATE int rocload_host_has_symbol(const char *name);
/* Whether glibc has this symbol: 1 or 0, or -1 if this machine has no glibc to ask. */
ROCLOAD_PRIVATE int rocload_host_glibc_has(const char *name);
ROCLOAD_PRIVATE int rocload_host_is_musl(void);
ROCLOAD_PRIVATE int rocload_host_refuses_executable_stack(void);

#endif
