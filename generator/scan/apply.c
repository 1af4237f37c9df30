/* Writing what a scan has found on one platform into the manifest. */
#include "stages.h"

#include <string.h>

static int compare_by_file(const void *a, const void *b)
{
    return strcmp((*(struct record *const *)a)->match.file->name,
                  (*(struct record *const *)b)->match.file->name);
}

/* A name that is free and that reads back the same. */
static const char *choose_name(const struct platform_scan *scan, const struct record *record,
                               const struct map *owners)
{
    const char *file = record->match.file->name;
    const char *name = stem_of_record(record);
    bool shared = map_get(owners, key_of_record(record)) != record;
    char versioned[ROCLOAD_NAME_MAX];

    /* Beside another library of its stem, its hash tells it apart. */
    if (rocload_has_hash(file) && (shared || map_get(owners, name) || record_of(scan, name))) {
        rocload_versioned_stem(arena_copy(file, strcspn(file, ".")), versioned);
        name = arena_string(versioned);
        shared = false;
    }
    if (!shared && is_plain_name(name) && !record_of(scan, name))
        return name;
    rocload_versioned_stem(file, versioned);
    name = arena_string(is_plain_name(versioned) && strlen(versioned) < MAX_NAME - 8 ? versioned
                                                                                     : "library");
    for (unsigned number = 1;; number++) {
        const char *numbered = number == 1 ? name : format_string("%s-%u", name, number);

        if (!record_of(scan, numbered))
            return numbered;
    }
}

/* An entry has the stem of a new file, but could not take it, for it has only one package. */
static void note_same_stem(const struct platform_scan *scan, struct record *record,
                           struct library *same_stem)
{
    if (!same_stem->file[scan->platform])
        record->same_stem = same_stem;
    else if (!library_has_file(same_stem, scan->platform))
        warn_at(same_stem->location,
                "\"%s\" is marked as not on %s, so its file there has the new entry \"%s\"",
                same_stem->name, platform_words[scan->platform].name, record->library->name);
}

static void add_new_entries(struct platform_scan *scan, struct manifest *manifest)
{
    record_vector fresh = {0};
    struct map owners;

    FOR_EACH (struct record *, record, scan->reached)
        if (!record->library)
            PUSH(fresh, record);
    SORT(fresh, compare_by_file);
    owners = owners_of_stems(fresh);
    FOR_EACH (struct record *, record, fresh) {
        const struct record *same_stem = record_of(scan, stem_of_record(record));
        struct library *library = NEW(struct library);

        library->name = choose_name(scan, record, &owners);
        library->derived = YES;
        seed_entry(library, record->match.file->name, scan->platform);
        record->library = library;
        if (same_stem && same_stem->library && !same_stem->match.file)
            note_same_stem(scan, record, same_stem->library);
        *map_at(&scan->by_library, library->name) = record;
        PUSH(manifest->libraries, library);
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

/* Sets of the kinds of edges */
enum { IMPORTS = 1 << EDGE_IMPORT, DEPENDENCIES = 1 << EDGE_DEPENDENCY, OPENS = 1 << EDGE_OPEN };

/* Those to the names in `targets`; or to any, if that is NULL. */
static void remove_references(struct library *library, unsigned platforms, unsigned kinds,
                              const struct map *targets)
{
    size_t kept = 0;

    FOR_EACH (struct reference, reference, library->references) {
        if ((kinds & 1U << reference.kind) && (!targets || map_get(targets, reference.name)))
            reference.platforms &= (unsigned char)~platforms;
        if (reference.platforms)
            library->references.items[kept++] = reference;
    }
    library->references.count = kept;
}

static void remove_references_to(struct manifest *manifest, unsigned platforms, unsigned kinds,
                                 const struct map *targets)
{
    FOR_EACH (struct library *, library, manifest->libraries)
        remove_references(library, platforms, kinds, targets);
    FOR_EACH (struct library *, list, manifest->lists)
        remove_references(list, platforms, kinds, targets);
}

static int compare_edges(const void *a, const void *b)
{
    return compare_libraries(&((const struct found_edge *)a)->to->library,
                             &((const struct found_edge *)b)->to->library);
}

static void replace_references(struct record *record, enum platform platform, unsigned kinds)
{
    struct library *library = record->library;

    remove_references(library, ONLY(platform), kinds, NULL);
    SORT(record->edges, compare_edges);
    for (size_t i = 0; i < record->edges.count; i++) {
        struct found_edge edge = record->edges.items[i];

        if (i == 0 || edge.to != record->edges.items[i - 1].to)
            PUSH(library->references,
                 ((struct reference){.name = edge.to->library->name,
                                     .target = edge.to->library,
                                     .location = library->location,
                                     .kind = edge.kind,
                                     .platforms = (unsigned char)ONLY(platform)}));
    }
}

/* A pattern stays, so that the next scan chooses again. */
static void set_file(struct library *library, enum platform platform, const char *file)
{
    if (library_has_pattern(library, platform))
        library->pattern[platform] = library->file[platform];
    library->file[platform] = file;
}

static void add_alias(struct record *record)
{
    string_vector aliases = {0}; /* the manifest from before the scan shares the old ones */

    /* It may have taken over a derived entry that has the alias. */
    if (!record->new_alias || library_has_alias(record->library, record->new_alias)) {
        record->new_alias = NULL;
        return;
    }
    PUSH_ALL(aliases, record->library->aliases);
    PUSH(aliases, record->new_alias);
    record->library->aliases = aliases;
}

static void set_package(const struct platform_scan *scan, struct library *library,
                        struct package *package)
{
    enum platform other = !scan->platform;

    if (library->package && library_has_exact_file(library, other))
        note("rocload: note: \"%s\" moves to package \"%s\" on %s too; if %s stays in \"%s\", give "
             "each platform an entry",
             library->name, package->name, platform_words[other].name, library->file[other],
             library->package->name);
    library->package = package;
}

static void update_found(const struct platform_scan *scan, struct manifest *manifest,
                         struct record *record)
{
    struct library *library = record->library;
    const struct file *file = record->match.file;

    set_directory(library, scan->platform, &record->match);
    update_data(scan, record);
    add_alias(record);
    update_targets(scan, record);
    set_file(library, scan->platform, file->name);
    if (!library->package || package_folder(scan->tree, library->package) != file->folder)
        set_package(scan, library, manifest_package(manifest, file->folder->package));
    replace_references(record, scan->platform,
                       scan->options->imports_only ? IMPORTS : IMPORTS | OPENS);
}

/* Takes away its file there, and what a scan has derived from that. `file` is NULL or
 * not_on_platform. */
static void remove_from_platform(struct record *record, enum platform platform, const char *file)
{
    struct library *library = record->library;

    record->has_lost_file = library_has_file(library, platform);
    if (!record->has_lost_file)
        return;
    set_file(library, platform, file);
    library->directory.on[platform] = NULL;
    library->targets.on[platform] = (string_vector){0};
    library->code_hash.on[platform] = NULL;
    remove_references(library, ONLY(platform), IMPORTS | OPENS, NULL);
}

/* A list that is right already keeps the order and the form that a person gave it. */
static bool lists_the_same(const struct record *list, enum platform platform)
{
    string_vector old = library_references(list->library, EDGE_DEPENDENCY, platform);
    struct map found = {0};

    FOR_EACH (struct found_edge, edge, list->edges)
        map_add(&found, edge.to->library->name);
    FOR_EACH (const char *, name, old)
        if (!map_get(&found, name))
            return false;
    return found.count == old.count;
}

/* By default, the runtime and the next scan would take a folder named "core" before the root. */
static void declare_core_as_root(struct manifest *manifest)
{
    struct package *core = manifest_package(manifest, "core");

    core->declared = true;
    PUSH(core->directories, ".");
}

void apply_scan(struct platform_scan *scan, struct manifest *manifest)
{
    struct map lost = {0};
    struct map dropped = {0};

    if (scan->tree->is_core_the_root && manifest->packages.count == 0)
        declare_core_as_root(manifest);
    add_new_entries(scan, manifest);
    FOR_EACH (struct library *, library, manifest->libraries) {
        struct record *record = record_of(scan, library->name);

        if (!record->reached)
            remove_from_platform(record, scan->platform, NULL);
        else if (record->match.file)
            update_found(scan, manifest, record);
        else if (scan->options->drop_missing && !may_stay_missing(scan, record))
            remove_from_platform(record, scan->platform, not_on_platform);
        if (record->has_lost_file)
            map_add(record->reached ? &dropped : &lost, library->name);
    }
    FOR_EACH (struct record *, list, scan->lists)
        if (list->consumers && !lists_the_same(list, scan->platform))
            replace_references(list, scan->platform, DEPENDENCIES);
    /* What a person wrote stays unless --drop-missing has taken its target away. */
    remove_references_to(manifest, ONLY(scan->platform), IMPORTS | OPENS, &lost);
    remove_references_to(manifest, ONLY(scan->platform), IMPORTS | OPENS | DEPENDENCIES, &dropped);
}

/* After the last platform: which entries stay in the manifest. */

/* The scan, if any, that looked for the file of an entry that has none. */
static const struct platform_scan *find_scan_that_searched(const struct scan_result *result,
                                                           const struct library *library)
{
    FOR_PLATFORMS (platform, library_has_any_file(library) ? 0 : result->platforms) {
        const struct record *record = record_of(result->scans[platform], library->name);

        if (record && (!library->file[platform] || record->has_lost_file))
            return result->scans[platform];
    }
    return NULL;
}

static struct map names_in_dependencies(const struct manifest *manifest)
{
    struct map names = {0};

    FOR_EACH (const struct library *, library, manifest->sorted)
        FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
            if (reference->kind == EDGE_DEPENDENCY &&
                (library->derived != YES || library_has_any_file(library)))
                map_add(&names, reference->name);
    return names;
}

static void warn_of_lost_keys(const struct library *library)
{
    if (library && library->derived == YES && find_edited_key(library))
        warn_at(library->location,
                "\"%s\" is removed, and with it the keys that a person wrote; an entry without "
                "\"derived\" is kept when nothing needs it",
                library->name);
}

void prune_manifest(const struct scan_result *result, const struct manifest *before)
{
    struct manifest *manifest = result->manifest;
    struct map declared = names_in_dependencies(manifest);
    struct map removed = {0};
    library_vector kept = {0};
    library_vector derived = {0};

    FOR_EACH (struct library *, library, manifest->libraries) {
        const struct platform_scan *searcher = find_scan_that_searched(result, library);

        if (searcher && (searcher->options->drop_missing ||
                         (library->derived == YES && !map_get(&declared, library->name)))) {
            warn_of_lost_keys(map_get(&before->by_name, library->name));
            map_add(&removed, library->name);
        } else if (library->derived == YES) {
            PUSH(derived, library);
        } else {
            if (searcher && library->optional != YES &&
                !has_any_file(&record_of(searcher, library->name)->match))
                report_missing(searcher, record_of(searcher, library->name));
            PUSH(kept, library);
        }
    }
    SORT(derived, compare_libraries);
    PUSH_ALL(kept, derived);
    manifest->libraries = kept;
    remove_references_to(manifest, ALL_PLATFORMS, IMPORTS | OPENS | DEPENDENCIES, &removed);
}

void keep_all_entries(const struct scan_result *result)
{
    FOR_PLATFORMS (platform, result->platforms) {
        FOR_EACH (struct record *, record, result->scans[platform]->reached) {
            struct library *library = record->library;

            library->derived = UNSET;
            /* Or the next scan would look for the other's file for each. */
            if (record->same_stem) {
                record->same_stem->file[platform] = not_on_platform;
                library->file[!platform] = not_on_platform;
            }
        }
    }
}

void forget_other_libraries(const struct scan_result *result, const struct manifest *before)
{
    struct manifest *manifest = result->manifest;
    library_vector kept = {0};

    FOR_PLATFORMS (platform, result->platforms) {
        FOR_EACH (struct record *, record, result->scans[platform]->reached) {
            if (record->is_unasked)
                remove_from_platform(record, platform, NULL);
            if (record->new_alias && !record->is_alias_asked && record->match.file)
                record->library->aliases.count--;
        }
    }
    FOR_EACH (struct library *, library, manifest->libraries) {
        const struct library *old = map_get(&before->by_name, library->name);

        if (library->derived != YES || library_has_any_file(library) ||
            (old && !library_has_any_file(old)))
            PUSH(kept, library);
    }
    manifest->libraries = kept;
    manifest->all = before->all;
    manifest_link(manifest, false);
}
