/* Writing a survey into the manifest. */
#include "survey.h"

#include "naming.h"

#include <string.h>

static int compare_by_file(const void *a, const void *b)
{
    return strcmp((*(struct entry *const *)a)->match.file->name,
                  (*(struct entry *const *)b)->match.file->name);
}

/* A name that is free and that reads back the same. */
static const char *choose_name(const struct survey *survey, const struct entry *entry, bool shared)
{
    const char *name = stem_of_entry(entry);
    char versioned[ROCLOAD_NAME_MAX];

    if (!shared && is_plain_name(name) && !map_get(&survey->by_library, name))
        return name;
    rocload_versioned_stem(entry->match.file->name, versioned);
    name = arena_string(is_plain_name(versioned) && strlen(versioned) < MAX_NAME - 8 ? versioned
                                                                                     : "library");
    for (unsigned number = 1;; number++) {
        const char *numbered = number == 1 ? name : format_string("%s-%u", name, number);

        if (!map_get(&survey->by_library, numbered))
            return numbered;
    }
}

/* A new file has a namesake that could not take it, since an entry has only one package. */
static void part_from_namesake(const struct survey *survey, struct library *library,
                               struct library *namesake)
{
    enum platform platform = survey->platform;

    if (namesake->file[platform] && !namesake->file[platform][0]) {
        warn_at(namesake->place,
                "\"%s\" is marked as not on %s, so its file there has the new entry \"%s\"",
                namesake->name, platform_words[platform].name, library->name);
    } else if (survey->options->everything && !namesake->file[platform]) {
        /* Or the next scan would look for the other's file for each. */
        namesake->file[platform] = not_on_platform;
        library->file[!platform] = not_on_platform;
    }
}

static void name_new_entries(struct survey *survey)
{
    entry_vector fresh = {0};
    struct map owners;

    for (size_t i = 0; i < survey->reached.count; i++)
        if (!survey->reached.items[i]->library)
            PUSH(fresh, survey->reached.items[i]);
    SORT(fresh, compare_by_file);
    owners = owners_of_stems(fresh);
    for (size_t i = 0; i < fresh.count; i++) {
        struct entry *entry = fresh.items[i];
        const struct entry *namesake = map_get(&survey->by_library, stem_of_entry(entry));
        struct library *library = NEW(struct library);

        library->name = choose_name(survey, entry, map_get(&owners, stem_of_entry(entry)) != entry);
        if (namesake && namesake->library && !namesake->match.file)
            part_from_namesake(survey, library, namesake->library);
        library->derived = survey->options->everything ? UNSET : YES;
        if (rocload_is_common(format_of(survey->platform), entry->match.file->name))
            library->reuse = YES;
        entry->library = library;
        *map_at(&survey->by_library, library->name) = entry;
        PUSH(survey->manifest->libraries, library);
    }
}

static void set_directory(struct library *library, enum platform platform,
                          const struct match *match)
{
    const char **own = &library->directory.on[platform];
    const char **other = &library->directory.on[!platform];
    const char *found = match->file->directory;

    if (*own && strcmp(*own, found) == 0)
        return;
    /* One string stood for both platforms, and the other has no file for it to be true of. */
    if (*own && *other && strcmp(*own, *other) == 0 && !library_has_file(library, !platform))
        *other = NULL;
    *own =
        match->contested || strcmp(found, platform_words[platform].directory) != 0 ? found : NULL;
}

/* Returns the platforms on which a reference is to stay. */
typedef unsigned reference_filter(const void *context, const struct reference *reference);

static void filter_library(struct library *library, reference_filter *keep, const void *context)
{
    reference_vector kept = {0};

    for (size_t i = 0; i < library->references.count; i++) {
        struct reference reference = library->references.items[i];

        reference.platforms &= (unsigned char)keep(context, &reference);
        if (reference.platforms)
            PUSH(kept, reference);
    }
    library->references = kept;
}

static void filter_references(struct manifest *manifest, reference_filter *keep,
                              const void *context)
{
    for (size_t i = 0; i < manifest->libraries.count; i++)
        filter_library(manifest->libraries.items[i], keep, context);
    for (size_t i = 0; i < manifest->lists.count; i++)
        filter_library(manifest->lists.items[i], keep, context);
}

struct removal {
    enum platform platform;
    unsigned kinds;
};

static unsigned keep_other_kinds(const void *context, const struct reference *reference)
{
    const struct removal *removal = context;

    return removal->kinds & 1U << reference->kind ? ~ONLY(removal->platform) : ALL_PLATFORMS;
}

static void remove_references(struct library *library, enum platform platform, unsigned kinds)
{
    filter_library(library, keep_other_kinds, &(struct removal){platform, kinds});
}

static int compare_edges(const void *a, const void *b)
{
    return compare_libraries(&((const struct found_edge *)a)->to->library,
                             &((const struct found_edge *)b)->to->library);
}

static void replace_references(struct entry *entry, enum platform platform, unsigned kinds)
{
    struct library *library = entry->library;

    remove_references(library, platform, kinds);
    SORT(entry->edges, compare_edges);
    for (size_t i = 0; i < entry->edges.count; i++) {
        struct found_edge edge = entry->edges.items[i];

        if (i == 0 || edge.to != entry->edges.items[i - 1].to)
            PUSH(library->references,
                 ((struct reference){.name = edge.to->library->name,
                                     .target = edge.to->library,
                                     .place = library->place,
                                     .kind = edge.kind,
                                     .platforms = (unsigned char)ONLY(platform)}));
    }
}

static void update_found(const struct survey *survey, struct entry *entry)
{
    struct library *library = entry->library;
    const struct file *file = entry->match.file;

    set_directory(library, survey->platform, &entry->match);
    library->file[survey->platform] = file->name;
    if (!library->package ||
        map_get(&survey->tree->by_package, library->package->name) != file->folder)
        library->package = file->folder->package;
    replace_references(entry, survey->platform,
                       1U << EDGE_IMPORT | (survey->options->imports_only ? 0 : 1U << EDGE_OPEN));
}

static void take_off_platform(struct entry *entry, enum platform platform, const char *file)
{
    struct library *library = entry->library;

    entry->is_taken_off = library_has_file(library, platform);
    if (!entry->is_taken_off)
        return;
    library->file[platform] = file;
    library->directory.on[platform] = NULL;
    remove_references(library, platform, 1U << EDGE_IMPORT | 1U << EDGE_OPEN);
}

/* What a person wrote stays unless --drop-missing has taken its target away. */
static unsigned keep_unless_taken_off(const void *context, const struct reference *reference)
{
    const struct survey *survey = context;
    const struct entry *target = entry_of(survey, reference->target);

    return target->is_taken_off && (target->reached || reference->kind != EDGE_DEPENDENCY)
               ? ~ONLY(survey->platform)
               : ALL_PLATFORMS;
}

/* A list that is right already keeps the order and the form that a person gave it. */
static bool lists_the_same(const struct entry *list, enum platform platform)
{
    string_vector old = library_references(list->library, EDGE_DEPENDENCY, platform);
    struct map found = {0};

    for (size_t i = 0; i < list->edges.count; i++)
        *map_at(&found, list->edges.items[i].to->library->name) = &found;
    for (size_t i = 0; i < old.count; i++)
        if (!map_get(&found, old.items[i]))
            return false;
    return found.count == old.count;
}

void update_manifest(struct survey *survey)
{
    struct manifest *manifest = survey->manifest;

    name_new_entries(survey);
    for (size_t i = 0; i < manifest->libraries.count; i++) {
        struct entry *entry = entry_of(survey, manifest->libraries.items[i]);

        if (!entry->reached)
            take_off_platform(entry, survey->platform, NULL);
        else if (entry->match.file)
            update_found(survey, entry);
        else if (survey->options->drop_missing && !may_stay_missing(survey, entry))
            take_off_platform(entry, survey->platform, not_on_platform);
    }
    for (size_t i = 0; i < manifest->lists.count; i++) {
        struct entry *list = entry_of(survey, manifest->lists.items[i]);

        if (list->is_rewritten && !lists_the_same(list, survey->platform))
            replace_references(list, survey->platform, 1U << EDGE_DEPENDENCY);
    }
    filter_references(manifest, keep_unless_taken_off, survey);
}

static unsigned keep_unless_removed(const void *context, const struct reference *reference)
{
    return map_get(context, reference->name) ? 0 : ALL_PLATFORMS;
}

/* The survey, if any, that looked for the file of an entry that has none. */
static const struct survey *find_seeker(const struct library *library, const struct survey *surveys,
                                        unsigned platforms)
{
    FOR_PLATFORMS (platform, platforms)
        if (entry_of(&surveys[platform], library) &&
            (!library->file[platform] || entry_of(&surveys[platform], library)->is_taken_off))
            return &surveys[platform];
    return NULL;
}

static struct map names_in_dependencies(const struct manifest *manifest)
{
    struct map names = {0};

    for (size_t i = 0; i < manifest->sorted.count; i++) {
        const struct library *library = manifest->sorted.items[i];

        for (size_t j = 0; j < library->references.count; j++)
            if (library->references.items[j].kind == EDGE_DEPENDENCY &&
                (library->derived != YES || library_has_any_file(library)))
                *map_at(&names, library->references.items[j].name) = &names;
    }
    return names;
}

static void warn_of_lost_keys(const struct library *library)
{
    bool is_edited = library->comment || library->global != UNSET || library->optional != UNSET ||
                     library->ignore.count || library->data.count;

    for (size_t i = 0; i < library->references.count; i++)
        is_edited |= library->references.items[i].kind == EDGE_DEPENDENCY;
    if (library->derived == YES && is_edited)
        warn_at(library->place,
                "\"%s\" is removed, and with it the keys that a person wrote; an entry without "
                "\"derived\" is kept when nothing needs it",
                library->name);
}

void prune_manifest(struct manifest *manifest, const struct survey *surveys, unsigned platforms)
{
    const struct scan_options *options = surveys->options;
    struct map declared = names_in_dependencies(manifest);
    struct map removed = {0};
    library_vector given = {0};
    library_vector derived = {0};

    for (size_t i = 0; i < manifest->libraries.count; i++) {
        struct library *library = manifest->libraries.items[i];
        const struct survey *seeker =
            library_has_any_file(library) ? NULL : find_seeker(library, surveys, platforms);

        if (seeker && (options->drop_missing ||
                       (library->derived == YES && !map_get(&declared, library->name)))) {
            warn_of_lost_keys(library);
            *map_at(&removed, library->name) = library;
            continue;
        }
        if (seeker && library->optional != YES && library->derived != YES)
            report_nameless(seeker, library);
        if (library->derived == YES || options->everything)
            PUSH(derived, library);
        else
            PUSH(given, library);
    }
    SORT(derived, compare_libraries);
    for (size_t i = 0; i < derived.count; i++)
        PUSH(given, derived.items[i]);
    manifest->libraries = given;
    filter_references(manifest, keep_unless_removed, &removed);
}
