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
    enum { LARGEST = 8 * 1024 * 1024 };
    static const char path[] = "/etc/ld.so.cache";
    rocload_os_file file;
    size_t size;
    size_t start = 0;
    char *bytes;

    analysis->loader_cache = "";
    if (rocload_os_open(path, &file))
        return;
    rocload_os_close(&file); /* allocating may jump, and must not leave it open */
    if (file.size > LARGEST)
        return;
    size = (size_t)file.size;
    bytes = (char *)rocload_allocate(analysis, size + CACHE_HEADER); /* zeros end its last string */
    if (rocload_os_open(path, &file))
        return;
    size = rocload_os_read(&file, 0, bytes, size);
    rocload_os_close(&file);

    /* Before glibc 2.32, a table in the old format came first. */
    if (strncmp(bytes, "ld.so-1.7.0", 11) == 0 && cache_word(bytes + 12) < size)
        start = (OLD_HEADER + OLD_ENTRY * cache_word(bytes + 12) + 7) / 8 * 8;
    if (start + CACHE_HEADER <= size && strncmp(bytes + start, "glibc-ld.so.cache1.1", 20) == 0) {
        analysis->loader_cache = bytes + start;
        analysis->loader_cache_size = size - start;
    }
}

const char *rocload_next_cached(rocload_analysis *analysis, const char *name, size_t *cursor)
{
    enum { COUNT_AT = 20, KEY_AT = 4, VALUE_AT = 8, HWCAP_AT = 16 };
    const char *cache;
    size_t size;

    if (!analysis->loader_cache)
        read_loader_cache(analysis);
    cache = analysis->loader_cache;
    size = analysis->loader_cache_size;
    while (CACHE_HEADER + CACHE_ENTRY * (*cursor + 1) <= size &&
           *cursor < cache_word(cache + COUNT_AT)) {
        const char *entry = cache + CACHE_HEADER + CACHE_ENTRY * (*cursor)++;
        size_t key = cache_word(entry + KEY_AT);
        size_t value = cache_word(entry + VALUE_AT);

        rocload_spend(analysis, 1);
        /* An entry with capability bits is a tuned build of one that has none. */
        if (key < size && value < size && strcmp(cache + key, name) == 0 &&
            !cache_word(entry + HWCAP_AT) && !cache_word(entry + HWCAP_AT + 4))
            return cache + value;
    }
    return NULL;
}
