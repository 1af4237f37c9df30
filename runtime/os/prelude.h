/* Chooses which declarations the system's headers make. It must come before any of them. */
#ifdef _WIN32
#if !defined(_WIN32_WINNT) || _WIN32_WINNT < 0x0602
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0602 /* Windows 8, for AddDllDirectory */
#endif
#else
#if defined(__GLIBC__) && !defined(__USE_GNU)
#error "a system header came first, as in a unity build: compile this file with -D_GNU_SOURCE"
#endif
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#if !defined(_FILE_OFFSET_BITS) && !defined(__GLIBC__) /* too late once glibc has chosen */
#define _FILE_OFFSET_BITS 64
#endif
#endif
