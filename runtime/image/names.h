/* What a library's file name tells. */
#ifndef ROCLOAD_NAMES_H
#define ROCLOAD_NAMES_H

#include "image.h"
#include "versions.h"

/* The libraries whose files are numbered for ROCm's release, on both platforms */
#define ROCLOAD_HIP_STEM "amdhip64"
#define ROCLOAD_HIPRTC_STEM "hiprtc"

/* Whether the loader takes two file names for one. */
ROCLOAD_PRIVATE int rocload_same_name(rocload_format format, const char *a, const char *b);

/* Whether a file called `name` satisfies an import of that name once it is preloaded. Windows goes
 * by the file's name, but glibc by its SONAME, which may be NULL. */
ROCLOAD_PRIVATE int rocload_preload_satisfies(rocload_format format, const char *soname,
                                              const char *name);

/* The format that the name suggests, if any. */
ROCLOAD_PRIVATE rocload_format rocload_format_of_name(const char *name);

/* Stores the name in lower case without "lib", extension, hash or version, in ROCLOAD_NAME_MAX
 * bytes: libamd_comgr.so.3, libamd_comgr-46b24d76.so and amd_comgr0605.dll all give amd_comgr. */
ROCLOAD_PRIVATE char *rocload_stem(const char *name, char *stem);
ROCLOAD_PRIVATE int rocload_same_stem(const char *a, const char *b);
/* The same with its hashes and its number kept. Returns what followed ".so.", or "". */
ROCLOAD_PRIVATE const char *rocload_bare_name(const char *name, char *stem);
/* Where the first of the hashes starts that auditwheel and delvewheel put in the name of a file
 * which they bundle, as in libgomp-a34b3233.so.1; or NULL. */
ROCLOAD_PRIVATE const char *rocload_find_hash(const char *name, size_t *length);
/* Stores the release that the full name of HIP's or hiprtc's file shows, in ROCLOAD_VERSION_MAX
 * bytes: "6.3.3", "6.3", "6" or "". */
ROCLOAD_PRIVATE void rocload_release_in_name(const char *name, char *release);

/* Each list is patterns up to a NULL; those for Windows are in lower case. A name that a tree might
 * have ends in a star, or a scan would take it for a run-time load of whatever holds this code. */
ROCLOAD_PRIVATE int rocload_is_listed(rocload_format format, const char *name,
                                      const char *const *elf, const char *const *pe);
/* Part of glibc or of musl. */
ROCLOAD_PRIVATE int rocload_is_libc(const char *name);
/* libstdc++, libgcc_s or the MSVC runtime: a machine may have it, or a tree may bring its own. */
ROCLOAD_PRIVATE int rocload_is_compiler_runtime(rocload_format format, const char *name);
/* So widespread that a process is likely to hold a copy already. */
ROCLOAD_PRIVATE int rocload_is_common(rocload_format format, const char *name);

#endif
