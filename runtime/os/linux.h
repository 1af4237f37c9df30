/* Linux only: what the linux*.c files share. */
#ifndef ROCLOAD_LINUX_H
#define ROCLOAD_LINUX_H
#ifdef __linux__

#include "os.h"

#include <dlfcn.h>
#include <link.h>
#include <locale.h>

/* The linker puts this name on the ELF header of the module that it is making. */
extern const ElfW(Ehdr) rocload_own_header __asm__("__ehdr_start") ROCLOAD_PRIVATE;

/* For messages that are neither translated nor in some other encoding. It is a constant object of
 * the C library, and needs no freeing. */
#define ROCLOAD_C_LOCALE newlocale(LC_ALL_MASK, "C", (locale_t)0)

#endif
#endif
