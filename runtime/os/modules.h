/* What the loader has loaded, and where it looks last. The core needs neither. */
#ifndef ROCLOAD_MODULES_H
#define ROCLOAD_MODULES_H

#include "os.h"

/* The folder of lib/ in which Debian keeps this machine's libraries, or a pattern for it. */
#if defined(__x86_64__)
#define ROCLOAD_MULTIARCH "x86_64-linux-gnu"
#else
#define ROCLOAD_MULTIARCH "*-linux-*"
#endif

/* Visits each loaded module, oldest first, with the name by which it is imported. The first is the
 * program, whose path is "" on Linux. */
typedef void rocload_module_visitor(void *context, const char *path, const char *name);
ROCLOAD_PRIVATE void rocload_host_modules(rocload_module_visitor *visit, void *context);
/* The loader's last resorts, in order: the default folders; or System32, System and the Windows
 * folder. Returns 0 past the end. */
ROCLOAD_PRIVATE int rocload_host_system_folder(unsigned index, char *folder);

#endif
