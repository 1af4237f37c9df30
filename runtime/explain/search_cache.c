/* Which entry of its cache glibc takes. */
#include "internal.h"
#include "loader_cache.h"

#include <string.h>

enum { PLAIN_RANK = 100, NO_RANK };

/* An entry with capability bits is a build in a subfolder, whose path says what it needs. */
static unsigned rank_entry(rocload_analysis *analysis, const rocload_cached *entry)
{
    int is_named_subfolder = (entry->hwcap >> 62 & 1) != 0;
    const rocload_glibc *glibc = &analysis->glibc;
    const char *folder = rocload_folder_of(analysis, entry->path);

    for (unsigned i = 0; is_named_subfolder && glibc->hwcaps[i]; i++)
        if (strcmp(rocload_path_name(folder), glibc->hwcaps[i]) == 0)
            return i;
    if (is_named_subfolder)
        return NO_RANK;
    for (uint64_t bits = entry->hwcap; bits; bits &= bits - 1) {
        const char *const *name = glibc->legacy_names;

        while (*name && strcmp(rocload_path_name(folder), *name) != 0)
            name++;
        if (!*name)
            return NO_RANK;
        folder = rocload_folder_of(analysis, folder);
    }
    return PLAIN_RANK;
}

const char *rocload_find_cached(rocload_analysis *analysis, const char *name,
                                int skips_default_folders)
{
    rocload_cached entry = {0, NULL, NULL, 0};
    const char *best = NULL;
    unsigned best_rank = NO_RANK;

    if (!analysis->loader_cache)
        analysis->loader_cache =
            rocload_read_text(analysis, ROCLOAD_LOADER_CACHE_PATH, &analysis->loader_cache_size);
    while (rocload_next_cached(analysis->loader_cache, analysis->loader_cache_size, &entry)) {
        unsigned rank =
            strcmp(entry.name, name) == 0 ? rank_entry(analysis, &entry) : (unsigned)NO_RANK;

        /* The entry's flags tell the loader the machine; its file tells us. */
        if (rank < best_rank && !rocload_open_module(analysis, entry.path)->is_passed_over) {
            best = entry.path;
            best_rank = rank;
        }
    }
    rocload_spend(analysis, entry.cursor);
    if (!best || (skips_default_folders && rocload_is_in_default_folder(best)))
        return NULL;
    return rocload_os_probe(best) == ROCLOAD_OS_ABSENT ? NULL : best;
}
