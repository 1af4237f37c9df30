/* glibc's /etc/ld.so.cache, which is in this machine's byte order. */
#include "internal.h"

#include <string.h>

enum { CACHE_HEADER = 48, CACHE_ENTRY = 24, OLD_HEADER = 16, OLD_ENTRY = 12 };

static size_t cache_word(const char *at)
{
    uint32_t word;

    memcpy(&word, at, sizeof word);
    return word;
}

static void read_loader_cache(rocload_analysis *analysis)
{
    size_t size;
    const char *bytes = rocload_read_text(analysis, "/etc/ld.so.cache", &size);
    size_t start = 0;

    analysis->loader_cache = "";
    if (size < CACHE_HEADER)
        return;
    /* Before glibc 2.32, a table in the old format came first. */
    if (strncmp(bytes, "ld.so-1.7.0", 11) == 0 && cache_word(bytes + 12) < size)
        start = (OLD_HEADER + OLD_ENTRY * cache_word(bytes + 12) + 7) / 8 * 8;
    if (start + CACHE_HEADER <= size && strncmp(bytes + start, "glibc-ld.so.cache1.1", 20) == 0) {
        analysis->loader_cache = bytes + start;
        analysis->loader_cache_size = size - start;
    }
}

enum { PLAIN_RANK = 100, NO_RANK };

/* An entry with capability bits is a build in a subfolder, whose path says what it needs. */
static unsigned rank_entry(rocload_analysis *analysis, const char *path, size_t low, size_t high)
{
    enum { NAMED_SUBFOLDER = 1 << 30 };
    const rocload_glibc *glibc = &analysis->glibc;
    const char *folder = rocload_folder_of(analysis, path);

    for (unsigned i = 0; (high & NAMED_SUBFOLDER) && glibc->hwcaps[i]; i++)
        if (strcmp(rocload_path_name(folder), glibc->hwcaps[i]) == 0)
            return i;
    if (high & NAMED_SUBFOLDER)
        return NO_RANK;
    for (uint64_t bits = (uint64_t)high << 32 | low; bits; bits &= bits - 1) {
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
    enum { COUNT_AT = 20, KEY_AT = 4, VALUE_AT = 8, HWCAP_AT = 16 };
    const char *cache;
    const char *best = NULL;
    unsigned best_rank = NO_RANK;
    size_t size;

    if (!analysis->loader_cache)
        read_loader_cache(analysis);
    cache = analysis->loader_cache;
    size = analysis->loader_cache_size;
    rocload_spend(analysis, size / CACHE_ENTRY);
    for (size_t i = 0;
         CACHE_HEADER + CACHE_ENTRY * (i + 1) <= size && i < cache_word(cache + COUNT_AT); i++) {
        const char *entry = cache + CACHE_HEADER + CACHE_ENTRY * i;
        size_t key = cache_word(entry + KEY_AT);
        size_t value = cache_word(entry + VALUE_AT);
        unsigned rank;

        if (key >= size || value >= size || strcmp(cache + key, name) != 0)
            continue;
        rank = rank_entry(analysis, cache + value, cache_word(entry + HWCAP_AT),
                          cache_word(entry + HWCAP_AT + 4));
        /* The entry's flags tell the loader the machine; its file tells us. */
        if (rank < best_rank && !rocload_open_module(analysis, cache + value)->is_passed_over) {
            best = cache + value;
            best_rank = rank;
        }
    }
    if (!best || (skips_default_folders && rocload_is_in_default_folder(best)))
        return NULL;
    return rocload_os_probe(best) == ROCLOAD_OS_ABSENT ? NULL : best;
}
