/* glibc's /etc/ld.so.cache, which is in this machine's byte order. */
#ifndef ROCLOAD_LOADER_CACHE_H
#define ROCLOAD_LOADER_CACHE_H

#include "text.h"

#define ROCLOAD_LOADER_CACHE_PATH "/etc/ld.so.cache"

typedef struct rocload_cached {
    size_t cursor; /* starts at 0 */
    const char *name, *path;
    uint64_t hwcap; /* not 0 for a build in a subfolder, which is for some processors only */
} rocload_cached;

/* Steps to the next entry, and returns 0 at the end. A NUL must follow the file's `size` bytes. */
ROCLOAD_PRIVATE int rocload_next_cached(const char *bytes, size_t size, rocload_cached *entry);

#endif
