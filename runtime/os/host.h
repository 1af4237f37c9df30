/* What the explainer needs to know of this process and machine, beyond os.h. */
#ifndef ROCLOAD_HOST_H
#define ROCLOAD_HOST_H

#include "os.h"

/* Visits the path of each loaded module, oldest first; the first is the program. */
ROCLOAD_PRIVATE void rocload_host_modules(void (*visit)(void *context, const char *path),
                                          void *context);
/* The loader's last resorts, in order: the default folders, or System32 and the Windows folder.
 * Returns 0 past the end. */
ROCLOAD_PRIVATE int rocload_host_system_folder(unsigned index, char *folder);
/* Whether the process's global scope has this symbol. */
ROCLOAD_PRIVATE int rocload_host_has_symbol(const char *name);
/* Whether glibc has this symbol: 1 or 0, or -1 if this machine has no glibc to ask. */
ROCLOAD_PRIVATE int rocload_host_glibc_has(const char *name);
ROCLOAD_PRIVATE int rocload_host_is_musl(void);
ROCLOAD_PRIVATE int rocload_host_refuses_executable_stack(void);

#endif
