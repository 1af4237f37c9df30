/* Pairing entries with files. */
#include "survey.h"

#include <string.h>

struct entry *entry_of(const struct survey *survey, const struct library *library)
{
    return map_get(&survey->by_library, library->name);
}

static bool has_any_file(const struct match *match)
{
    return match->file || match->unusable || match->elsewhere;
}

static void set_match(struct survey *survey, struct entry *entry, struct match match)
{
    entry->matched = true;
    entry->match = match;
    if (!match.file)
        return;
    if (match.file->entry && match.file->entry != entry && entry->library &&
        match.file->entry->library)
        error_at(entry->library->place, "\"%s\" and \"%s\" both mean %s; keep one entry",
                 match.file->entry->library->name, entry->library->name,
                 file_label(survey->tree, match.file));
    match.file->entry = entry;
    *map_at(&survey->by_file, match.file->name) = entry;
}

static void add_entry(struct survey *survey, struct library *library)
{
    enum platform platform = survey->platform;
    struct entry *entry = NEW(struct entry);
    bool exact = library_has_file(library, platform) && !library_has_pattern(library, platform);

    entry->library = library;
    *map_at(&survey->by_library, library->name) = entry;
    if (exact)
        *map_at(&survey->by_file, library->file[platform]) = entry;
    /* With no manifest, the only entries are those that the other platform's survey has made. */
    if (!library->is_list && (library->derived == YES || survey->options->everything) &&
        (exact || !library->file[platform]))
        *map_at(&survey->by_stem, exact ? stem_of(library->file[platform]) : library->name) = entry;
}

static bool is_given(const struct survey *survey, const struct library *library)
{
    return library->derived != YES && !survey->options->everything;
}

void begin_survey(struct survey *survey)
{
    library_vector libraries = survey->manifest->libraries;

    survey->by_file.ignore_case = survey->platform == PLATFORM_WINDOWS;
    for (size_t i = 0; i < libraries.count; i++)
        add_entry(survey, libraries.items[i]);
    for (size_t i = 0; i < survey->manifest->lists.count; i++)
        add_entry(survey, survey->manifest->lists.items[i]);
    /* Every exact name is settled before any stem, so that a stem never takes another's file. */
    for (int by_stem = 0; by_stem < 2; by_stem++) {
        for (size_t i = 0; i < libraries.count; i++) {
            struct entry *entry = entry_of(survey, libraries.items[i]);

            if (!is_given(survey, entry->library) || has_any_file(&entry->match))
                continue;
            set_match(survey, entry,
                      (by_stem ? match_stem : match_entry)(survey->tree, survey->platform,
                                                           entry->library));
        }
    }
}

/* A derived entry is matched only once something needs it. */
static void match_derived(struct survey *survey, struct entry *entry, bool by_stem)
{
    struct match match = match_entry(survey->tree, survey->platform, entry->library);

    if (!has_any_file(&match) && by_stem)
        match = match_stem(survey->tree, survey->platform, entry->library);
    if (by_stem || (match.file && !match.file->entry))
        set_match(survey, entry, match);
}

struct entry *entry_for_name(struct survey *survey, const char *name)
{
    struct entry *entry = map_get(&survey->by_file, name);
    struct match match;

    if (entry && !entry->matched)
        match_derived(survey, entry, false);
    /* A given entry with no file keeps its edges: it may be optional, and installed elsewhere. */
    if (entry && (entry->match.file ? rocload_same_name(format_of(survey->platform),
                                                        entry->match.file->name, name)
                                    : entry->library && is_given(survey, entry->library)))
        return entry;

    match = match_name(survey->tree, survey->platform, name, NULL);
    if (!match.file)
        return NULL;
    /* The name may be a link, and its SONAME some entry's. */
    if (!rocload_same_name(format_of(survey->platform), match.file->name, name))
        return entry_for_name(survey, match.file->name);
    entry = NEW(struct entry);
    set_match(survey, entry, match);
    return entry;
}

void reach_entry(struct survey *survey, struct entry *entry, const struct entry *user)
{
    if (entry->reached)
        return;
    if (!entry->matched && !entry->library->is_list)
        match_derived(survey, entry, true);
    entry->reached = true;
    entry->user = user;
    PUSH(survey->reached, entry);
}

/* An entry has one package, so it cannot take a file from another while it has one elsewhere. */
static bool can_adopt(const struct survey *survey, const struct entry *old, const struct file *file)
{
    const struct library *library = old ? old->library : NULL;

    return library && !old->reached &&
           (!library_has_file(library, !survey->platform) || !library->package ||
            map_get(&survey->tree->by_package, library->package->name) == file->folder);
}

const char *stem_of_entry(const struct entry *entry)
{
    return entry->match.file->stem ? entry->match.file->stem : stem_of(entry->match.file->name);
}

struct map owners_of_stems(entry_vector entries)
{
    static char several;
    struct map owners = {0};

    for (size_t i = 0; i < entries.count; i++) {
        void **slot = map_at(&owners, stem_of_entry(entries.items[i]));

        *slot = *slot ? (void *)&several : (void *)entries.items[i];
    }
    return owners;
}

void adopt_renamed_files(struct survey *survey, entry_vector unnamed)
{
    struct map owners = owners_of_stems(unnamed);

    for (size_t i = 0; i < unnamed.count; i++) {
        struct entry *entry = unnamed.items[i];
        const char *stem = stem_of_entry(entry);
        struct entry *old = map_get(&survey->by_stem, stem);

        if (map_get(&owners, stem) != entry || !can_adopt(survey, old, entry->match.file))
            continue;
        entry->library = old->library;
        *map_at(&survey->by_library, old->library->name) = entry;
        if (old->match.file) /* it was looked at, but nothing needs it so far */
            old->match.file->entry = NULL;
        *old = (struct entry){.matched = true};
    }
}
