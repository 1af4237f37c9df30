/* What the loader's search depends on. The core does not need that. */
#ifndef ROCLOAD_FOLDERS_H
#define ROCLOAD_FOLDERS_H

#include "os.h"

/* The folder of lib/ in which Debian keeps this machine's libraries, or a pattern for it. */
#if defined(__x86_64__)
#define ROCLOAD_MULTIARCH "x86_64-linux-gnu"
#else
#define ROCLOAD_MULTIARCH "*-linux-*"
#endif

/* Returns 0 if the program's path is not known. */
ROCLOAD_PRIVATE int rocload_host_program(char *path);
/* The loader's last resorts, in order: the default folders; or System32, System and the Windows
 * folder. Returns 0 past the end. */
ROCLOAD_PRIVATE int rocload_host_system_folder(unsigned index, char *folder);

#endif
