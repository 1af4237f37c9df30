/* What the optional parts and the scanner need to know of this process and machine, beyond os.h. */
#ifndef ROCLOAD_HOST_H
#define ROCLOAD_HOST_H

#include "folders.h"

#include <stdio.h>

#if defined __linux__ && !defined __GLIBC__
#define ROCLOAD_HOST_MUSL 1
#else
#define ROCLOAD_HOST_MUSL 0
#endif

/* Spells a key that is the same for every name of a file, and that starts with a slash. Returns 0
 * where there is none: some network file systems give every file the number 0, or all ones. */
enum { ROCLOAD_IDENTITY_MAX = 48 };
ROCLOAD_INLINE int rocload_host_identity(uint64_t device, uint64_t inode, char *key)
{
    *key++ = '/';
    for (uint64_t left = device; left; left /= 16)
        *key++ = (char)('a' + left % 16);
    *key++ = ':';
    for (uint64_t left = inode; left; left /= 16)
        *key++ = (char)('a' + left % 16);
    *key = '\0';
    return inode != 0 && inode != UINT32_MAX && inode != UINT64_MAX;
}

/* The folder that this process has given to SetDllDirectory. Returns 0 if there is none. */
ROCLOAD_PRIVATE int rocload_host_dll_directory(char *folder);
/* As rocload_os_variable(), but the value that the loader goes by: glibc keeps that of the
 * process's start. */
ROCLOAD_PRIVATE size_t rocload_host_loader_variable(const char *name, char *value, size_t size);
/* Whether it is set to nothing, which rocload_os_variable() takes for unset. */
ROCLOAD_PRIVATE int rocload_host_is_empty_variable(const char *name);
/* Whether the process's global scope has this symbol. */
ROCLOAD_PRIVATE int rocload_host_has_symbol(const char *name);
/* Whether glibc has this symbol: 1 or 0, or -1 if this machine has no glibc to ask. */
ROCLOAD_PRIVATE int rocload_host_glibc_has(const char *name);

/* What this machine's glibc goes by. */
typedef struct rocload_glibc {
    unsigned version; /* 236 for 2.36; 0 if there is no glibc, and then the rest is unset */
    uint32_t kernel;  /* 0x060100 for Linux 6.1.0 */
    uint64_t page_size;
    /* Rules that distributions have backported or built without, so the version does not tell */
    int has_tls_tunables;        /* since 2.32 */
    int checks_isa_level;        /* since 2.33 */
    int has_stack_tunable;       /* since 2.41, and then dlopen never makes the stack executable */
    int asserts_version_table;   /* until 2.40 */
    unsigned isa_level;          /* 3 for x86-64-v3; 0 on other processors */
    const char *platform;        /* $PLATFORM, or NULL */
    const char *hwcaps[4];       /* the subfolders of glibc-hwcaps, best first; ends with NULL */
    const char *legacy_names[5]; /* what older subfolders are made of, outermost first; the same */
} rocload_glibc;

/* `masked` is the value of the tunable glibc.cpu.hwcaps, such as "-AVX2,-FMA". */
ROCLOAD_PRIVATE void rocload_host_glibc(rocload_glibc *glibc, const char *masked);
/* Whether the file system forbids mapping this file's code. */
ROCLOAD_PRIVATE int rocload_host_is_noexec(const char *path);
/* Whether this program would run set-uid or set-gid, if this user started it. */
ROCLOAD_PRIVATE int rocload_host_runs_securely(const char *path);
/* Whether the last probe found nothing because of a loop of links. */
ROCLOAD_PRIVATE int rocload_host_met_link_loop(void);

#endif
