/* What the link stubs need from the operating system, beyond os.h. */
#ifndef ROCLOAD_SYMBOLS_H
#define ROCLOAD_SYMBOLS_H

#include "os.h"

/* The address of an export of a loaded library, in its default symbol version; or 0. */
ROCLOAD_PRIVATE uintptr_t rocload_os_symbol(void *handle, const char *name);

/* Whether an exit handler is running so late that the libraries which this module has loaded may be
 * shut down already. */
ROCLOAD_PRIVATE int rocload_os_is_unloading_all(void);

#endif
