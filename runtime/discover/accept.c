/* Which library a file name belongs to, and which of two names is the later version. */
#include "discovery.h"

#include <string.h>

int rocload_has_stem(const rocload_entry *entry, const char *name)
{
    char stem[ROCLOAD_NAME_MAX];

    if (rocload_format_of_name(name) != ROCLOAD_HOST_FORMAT)
        return 0;
    rocload_stem(name, stem);
    return strcmp(stem, entry->stem) == 0;
}

int rocload_accepts(const rocload_entry *entry, const char *name)
{
    for (const char *const *pattern = entry->accept; *pattern; pattern++)
        if (rocload_match(*pattern, name, ROCLOAD_OS_WINDOWS))
            return 1;
    return !entry->accept[0] && rocload_has_stem(entry, name);
}

int rocload_accepts_file(const rocload_entry *entry, const rocload_file *file)
{
    return rocload_accepts(entry, file->name) || rocload_accepts(entry, file->soname);
}

/* The stem counts for more than `accept`: HIP 5 is HIP, although it will also do for hiprtc. */
const rocload_library *rocload_owner_of(rocload_discovery *discovery, const char *name)
{
    const rocload_table *table = &discovery->portable->table;
    const rocload_library *owner = NULL;
    char stem[ROCLOAD_NAME_MAX] = "";
    int best_fit = 0;

    rocload_charge(discovery, table->count);
    if (rocload_format_of_name(name) == ROCLOAD_HOST_FORMAT)
        rocload_stem(name, stem);
    for (size_t i = 0; i < table->count; i++) {
        const rocload_entry *entry = &discovery->portable->entries[i];
        int has_stem;
        int fit;

        if (!table->libraries[i].file)
            continue;
        has_stem = stem[0] == entry->stem[0] && strcmp(stem, entry->stem) == 0;
        fit = 2 * has_stem + (entry->accept[0] ? rocload_accepts(entry, name) : has_stem);
        if (fit > best_fit) {
            best_fit = fit;
            owner = &table->libraries[i];
        }
    }
    return owner;
}

int rocload_is_own(const rocload_discovery *discovery, const rocload_library *library)
{
    return library && !(library->flags & ROCLOAD_IS_REUSABLE) &&
           !(rocload_entry_of(discovery, library)->flags & ROCLOAD_IS_DERIVED);
}

int rocload_compare_versions(const char *a, const char *b)
{
    for (;; a++, b++) {
        size_t a_digits = strspn(a, "0123456789");
        size_t b_digits = strspn(b, "0123456789");
        int difference = (unsigned char)rocload_lower(*a) - (unsigned char)rocload_lower(*b);

        if (a_digits != b_digits) /* the longer number is the higher */
            return a_digits < b_digits ? -1 : 1;
        if (difference || !*a)
            return difference;
    }
}
