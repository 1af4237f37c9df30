#include "loader_cache.h"

#include <string.h>

enum { CACHE_HEADER = 48, CACHE_ENTRY = 24 };

static size_t cache_word(const char *at)
{
    uint32_t word;

    memcpy(&word, at, sizeof word);
    return word;
}

/* Before glibc 2.32, a table in the old format came first. */
static size_t start_of_cache(const char *bytes, size_t size)
{
    enum { OLD_HEADER = 16, OLD_ENTRY = 12 };

    if (size < CACHE_HEADER || memcmp(bytes, "ld.so-1.7.0", 11) != 0 ||
        cache_word(bytes + 12) >= size)
        return 0;
    return (OLD_HEADER + OLD_ENTRY * cache_word(bytes + 12) + 7) / 8 * 8;
}

int rocload_next_cached(const char *bytes, size_t size, rocload_cached *entry)
{
    enum { COUNT_AT = 20, KEY_AT = 4, VALUE_AT = 8, HWCAP_AT = 16 };
    size_t start = start_of_cache(bytes, size);

    if (start + CACHE_HEADER > size || memcmp(bytes + start, "glibc-ld.so.cache1.1", 20) != 0)
        return 0;
    bytes += start;
    size -= start;
    while (entry->cursor < cache_word(bytes + COUNT_AT) &&
           CACHE_HEADER + CACHE_ENTRY * (entry->cursor + 1) <= size) {
        const char *record = bytes + CACHE_HEADER + CACHE_ENTRY * entry->cursor++;

        if (cache_word(record + KEY_AT) < size && cache_word(record + VALUE_AT) < size) {
            entry->name = bytes + cache_word(record + KEY_AT);
            entry->path = bytes + cache_word(record + VALUE_AT);
            memcpy(&entry->hwcap, record + HWCAP_AT, sizeof entry->hwcap);
            return 1;
        }
    }
    return 0;
}
