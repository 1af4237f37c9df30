/* Which library a file name belongs to. */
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

static int accepts_name(const rocload_entry *entry, const char *name)
{
    for (const char *const *pattern = entry->accept; *pattern; pattern++)
        if (rocload_match(*pattern, name, ROCLOAD_OS_WINDOWS))
            return 1;
    return !entry->accept[0] && rocload_has_stem(entry, name);
}

int rocload_accepts_file(const rocload_entry *entry, const rocload_file *file)
{
    char real[ROCLOAD_OS_PATH];

    return accepts_name(entry, file->name) || accepts_name(entry, file->soname) ||
           (rocload_os_resolve(file->path, real) > 0 &&
            accepts_name(entry, rocload_path_name(real)));
}

static uint32_t letter_bit(char letter)
{
    return (uint32_t)1 << (letter & 31); /* the same for both cases */
}

/* The letter after any "lib". */
static uint32_t initial_of(const char *name)
{
    return letter_bit(name[rocload_match("lib*", name, 1) ? strlen("lib") : 0]);
}

static uint32_t initials_of_pattern(const char *pattern)
{
    const char *star = strchr(pattern, '*');

    return star && (size_t)(star - pattern) <= strlen("lib") ? UINT32_MAX : initial_of(pattern);
}

/* Most of the loader's thousands of names belong to nothing, and one letter tells so. */
static const uint32_t *get_initials(rocload_discovery *discovery)
{
    size_t count = discovery->portable->table.count;

    if (discovery->initials)
        return discovery->initials;
    discovery->initials = ROCLOAD_NEW(discovery, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        const rocload_entry *entry = &discovery->portable->entries[i];

        if (!discovery->portable->table.libraries[i].file)
            continue;
        discovery->initials[i] = letter_bit(entry->stem[0]);
        for (const char *const *pattern = entry->accept; *pattern; pattern++)
            discovery->initials[i] |= initials_of_pattern(*pattern);
        discovery->initials[count] |= discovery->initials[i];
    }
    return discovery->initials;
}

/* The stem counts for more than `accept`: HIP 5 is HIP, although it will also do for hiprtc. */
const rocload_library *rocload_owner_of(rocload_discovery *discovery, const char *name)
{
    const rocload_table *table = &discovery->portable->table;
    const rocload_library *owner = NULL;
    const uint32_t *initials = get_initials(discovery);
    uint32_t initial = initial_of(name);
    char stem[ROCLOAD_NAME_MAX];
    int best_fit = 0;

    if (!(initials[table->count] & initial))
        return NULL;
    rocload_charge(discovery, table->count);
    stem[0] = '\0';
    if (rocload_format_of_name(name) == ROCLOAD_HOST_FORMAT)
        rocload_stem(name, stem);
    for (size_t i = 0; i < table->count; i++) {
        const rocload_entry *entry = &discovery->portable->entries[i];
        int has_stem;
        int fit;

        if (!(initials[i] & initial))
            continue;
        has_stem = strcmp(stem, entry->stem) == 0;
        fit = 2 * has_stem + (entry->accept[0] ? accepts_name(entry, name) : has_stem);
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
