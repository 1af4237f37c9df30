/* What a library's file name tells. */
#ifndef ROCLOAD_NAMES_H
#define ROCLOAD_NAMES_H

#include "binary.h"

/* The libraries whose files are numbered for ROCm's release, on both platforms */
#define ROCLOAD_HIP_STEM "amdhip64"
#define ROCLOAD_HIPRTC_STEM "hiprtc"

/* names.c */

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
ROCLOAD_PRIVATE void rocload_stem(const char *name, char *stem);
ROCLOAD_PRIVATE int rocload_same_stem(const char *a, const char *b);
ROCLOAD_PRIVATE int rocload_has_hash(const char *name);
/* As rocload_stem(), with the version kept: amd_comgr-3 and amd_comgr0605. */
ROCLOAD_PRIVATE void rocload_versioned_stem(const char *name, char *stem);
/* Stores the release that the full name of HIP's or hiprtc's file shows, in ROCLOAD_VERSION_MAX
 * bytes: "6.3.3", "6.3", "6" or "". */
ROCLOAD_PRIVATE void rocload_release_in_name(const char *name, char *release);
/* As strcmp(), but letter case is ignored and a run of digits is a number: 6.10 is above 6.9. */
ROCLOAD_PRIVATE int rocload_compare_versions(const char *a, const char *b);
/* Whether a folder is numbered for a library's major version. Debian keeps the data of
 * librocblas.so.4 in rocblas/4.4.1, and that of other releases may lie beside it. */
ROCLOAD_PRIVATE int rocload_is_numbered_for(const char *folder, const char *library);

/* known_names.c */

/* Part of glibc or of Windows, API sets included. */
ROCLOAD_PRIVATE int rocload_is_system(rocload_format format, const char *name);
/* One of those that every process of glibc has. */
ROCLOAD_PRIVATE int rocload_is_always_loaded(const char *name);
/* One of those that Windows loads from System32 without any search: an API set or a known DLL. */
ROCLOAD_PRIVATE int rocload_is_known_dll(const char *name);
/* Part of recent Windows, but a tree may bring its own. */
ROCLOAD_PRIVATE int rocload_is_inbox_dll(const char *name);
/* libstdc++, libgcc_s or the MSVC runtime: a machine may have it, or a tree may bring its own. */
ROCLOAD_PRIVATE int rocload_is_compiler_runtime(rocload_format format, const char *name);
/* A window-system or driver library, which must be the machine's own. */
ROCLOAD_PRIVATE int rocload_is_driver(rocload_format format, const char *name);
/* So widespread that a process is likely to hold a copy already. */
ROCLOAD_PRIVATE int rocload_is_common(rocload_format format, const char *name);

#endif
