/* Pairing entries with files, and reporting those that cannot be paired. */
#include "stages.h"

#include "files.h"
#include "overlay.h"

#include <string.h>

static void set_match(struct platform_scan *scan, struct record *record, struct match match)
{
    record->matched = true;
    record->match = match;
    if (!match.file)
        return;
    if (match.file->record && match.file->record != record && record->library &&
        match.file->record->library)
        error_at(record->library->location, "\"%s\" and \"%s\" both mean %s; keep one entry",
                 match.file->record->library->name, record->library->name, file_label(match.file));
    match.file->record = record;
    *map_at(&scan->by_file, match.file->name) = record;
}

/* A tree may have a library both as it was built and bundled with a hash, and those are two. */
static const char *key_of(const char *stem, const char *file)
{
    return rocload_has_hash(file) ? format_string("%s-*", stem) : stem;
}

/* A build may be for some GPUs only. It is for those of --gpu, and for those that any of its
 * libraries is named for. */
static bool is_for_other_gpu(const struct platform_scan *scan, const char *name)
{
    rocload_target gpu;

    if (scan->options->drop_missing || !rocload_target_in_name(name, &gpu))
        return false;
    FOR_EACH_ADDRESS (const rocload_target *, wanted, scan->options->gpus)
        if (rocload_name_is_for(name, wanted))
            return false;
    FOR_EACH (const struct folder *, folder, scan->tree->folders)
        FOR_EACH (const struct file *, file, folder->files)
            if (file->stem && strstr(file->name, gpu.processor))
                return false;
    return true;
}

static void add_record(struct platform_scan *scan, struct library *library)
{
    const char *file = library->file[scan->platform];
    struct record *record = NEW(struct record);
    bool exact = library_has_exact_file(library, scan->platform);

    record->library = library;
    record->is_for_other_gpu = exact && is_for_other_gpu(scan, file);
    *map_at(&scan->by_library, library->name) = record;
    if (exact)
        *map_at(&scan->by_file, file) = record;
    if (library->derived == YES && (exact || !file))
        *map_at(&scan->by_stem, exact ? key_of(stem_of(file), file) : library->name) = record;
    if (scan->platform == PLATFORM_LINUX && library_is_on(library, PLATFORM_LINUX))
        FOR_EACH (const char *, alias, library->aliases)
            *map_at(&scan->by_alias, alias) = library;
    if (library->is_list)
        PUSH(scan->lists, record);
}

/* An entry has one package, so it cannot leave one that still has its file for the other platform.
 * Nor does it follow a file that only devel has left. Returns `stuck` if it stays. */
static struct match follow_move(const struct platform_scan *scan, const struct library *library,
                                struct match stuck)
{
    struct library anywhere = *library;
    struct folder *old = package_folder(scan->tree, library->package);
    struct match match = match_stem(scan, library);

    anywhere.package = NULL;
    if (!match.file && !(old && folder_may_hold(old, &anywhere, !scan->platform))) {
        match = match_entry(scan, &anywhere);
        if (!match.file)
            match = match_stem(scan, &anywhere);
    }
    return match.file && (match.file->folder == old || !is_devel(match.file->folder)) ? match
                                                                                      : stuck;
}

void match_entries(struct platform_scan *scan, consumers_vector consumers)
{
    /* Every exact name is settled before any stem, so that a stem never takes another's file. */
    static struct match (*const passes[])(const struct platform_scan *, const struct library *) = {
        match_entry, match_stem, match_accepted};
    library_vector libraries = scan->manifest->libraries;

    scan->by_file.ignore_case = scan->by_import.ignore_case = scan->platform == PLATFORM_WINDOWS;
    FOR_EACH (struct library *, library, libraries)
        add_record(scan, library);
    FOR_EACH (struct library *, list, scan->manifest->lists)
        add_record(scan, list);
    FOR_EACH (const struct consumers *, list, consumers)
        if (list->platforms & ONLY(scan->platform))
            record_of(scan, list->list)->consumers = list;
    for (size_t pass = 0; pass < ROCLOAD_COUNT(passes); pass++) {
        FOR_EACH (struct library *, library, libraries) {
            struct record *record = record_of(scan, library->name);

            if (library->derived != YES && !has_any_file(&record->match))
                set_match(scan, record, passes[pass](scan, library));
        }
    }
    FOR_EACH (struct library *, library, libraries) {
        struct record *record = record_of(scan, library->name);

        if (!record->match.file && !record->match.unusable && record->match.elsewhere)
            set_match(scan, record, follow_move(scan, record->library, record->match));
    }
}

static void match_derived(struct platform_scan *scan, struct record *record, bool by_stem)
{
    struct match match = match_entry(scan, record->library);

    /* Programs may ask for any of these by name, so none may be split in two by a move. */
    if (!match.file && match.elsewhere && scan->manifest->all == YES)
        match = follow_move(scan, record->library, match);
    if (!has_any_file(&match) && by_stem)
        match = match_stem(scan, record->library);
    if (by_stem || (match.file && !match.file->record))
        set_match(scan, record, match);
}

/* A hand-written entry with no file keeps its edges: it may be optional, and absent only here. */
static struct record *find_by_file(struct platform_scan *scan, const char *name)
{
    struct record *record = map_get(&scan->by_file, name);

    if (!record)
        return NULL;
    if (!record->matched)
        match_derived(scan, record, false);
    if (record->match.file)
        return rocload_same_name(format_of(scan->platform), record->match.file->name, name) ? record
                                                                                            : NULL;
    return record->library && record->library->derived != YES ? record : NULL;
}

struct record *record_for_name(struct platform_scan *scan, const char *name)
{
    struct record *record = find_by_file(scan, name);
    struct match match;

    if (record)
        return record;
    match = match_name(scan, name, NULL);
    if (!match.file)
        return NULL;
    /* The name may be a link, and its SONAME some entry's. That is followed only once, since two
     * files can have each other's name for a SONAME. */
    if (!rocload_same_name(format_of(scan->platform), match.file->name, name)) {
        struct match by_soname = match_name(scan, match.file->name, NULL);

        record = find_by_file(scan, match.file->name);
        if (record)
            return record;
        if (strcmp(by_soname.file->name, match.file->name) == 0)
            match = by_soname;
    }
    record = NEW(struct record);
    set_match(scan, record, match);
    return record;
}

/* A scan takes only the name with no version for an alias, since that stays true in later releases.
 * A common library gets none: a compiler names its runtime's files, and the name is not ROCm's. */
struct record *record_for_alias(struct platform_scan *scan, const char *name, struct record *named)
{
    const struct library *owner = map_get(&scan->by_alias, name);
    struct record *declared = NULL;
    const struct file *file;

    if (owner && owner->derived != YES)
        declared = record_of(scan, owner->name);
    else if (owner && library_has_exact_file(owner, PLATFORM_LINUX))
        declared = find_by_file(scan, owner->file[PLATFORM_LINUX]);
    if (declared || scan->platform != PLATFORM_LINUX)
        return declared;
    file = named ? named->match.file : find_only_version(scan, name);
    if (!file || !file->binary->soname || !is_unversioned_name(name, file->binary->soname) ||
        rocload_is_common(ROCLOAD_ELF, file->binary->soname))
        return NULL;
    return named ? named : record_for_name(scan, file->name);
}

void reach_record(struct platform_scan *scan, struct record *record, const struct record *dependent)
{
    if (record->reached)
        return;
    if (!record->matched && !record->library->is_list)
        match_derived(scan, record, true);
    record->reached = true;
    record->dependent = dependent;
    record->is_unasked |= dependent && dependent->is_unasked;
    PUSH(scan->reached, record);
}

/* An entry has one package, so it cannot take a file from another while it has one elsewhere. */
static bool can_adopt(const struct platform_scan *scan, const struct record *old,
                      const struct file *file)
{
    const struct library *library = old ? old->library : NULL;

    return library && !old->reached &&
           (!library_has_file(library, !scan->platform) || !library->package ||
            package_folder(scan->tree, library->package) == file->folder);
}

const char *stem_of_record(const struct record *record)
{
    return record->match.file->stem ? record->match.file->stem : stem_of(record->match.file->name);
}

const char *key_of_record(const struct record *record)
{
    return key_of(stem_of_record(record), record->match.file->name);
}

struct map owners_of_stems(record_vector records)
{
    static char several;
    struct map owners = {0};

    FOR_EACH (struct record *, record, records) {
        void **slot = map_at(&owners, key_of_record(record));

        *slot = *slot ? (void *)&several : (void *)record;
    }
    return owners;
}

void adopt_renamed_files(struct platform_scan *scan, record_vector unnamed)
{
    struct map owners;

    if (scan->by_stem.count == 0)
        return;
    owners = owners_of_stems(unnamed);
    FOR_EACH (struct record *, record, unnamed) {
        const char *stem = key_of_record(record);
        struct record *old = map_get(&scan->by_stem, stem);

        if (map_get(&owners, stem) != record || !can_adopt(scan, old, record->match.file))
            continue;
        record->library = old->library;
        *map_at(&scan->by_library, old->library->name) = record;
        if (old->match.file) /* it was looked at, but nothing needs it so far */
            old->match.file->record = NULL;
        *old = (struct record){.matched = true};
    }
}

/* What to say of an entry whose file is not there, or not clear */

static void report_ambiguous(const struct platform_scan *scan, const struct record *record)
{
    const struct match *match = &record->match;
    const char *first = file_label(match->file);
    const char *second = file_label(match->other_copy);
    const char *name = record->library ? record->library->name : stem_of(match->file->name);
    struct location location = record->library ? record->library->location : NOWHERE;

    if (record->is_unasked)
        warn_at(NOWHERE, "%s and %s are different files of one name; the first is used", first,
                second);
    else if (!rocload_same_name(format_of(scan->platform), match->file->name,
                                match->other_copy->name))
        error_at(location, "\"%s\" could be %s or %s; remove one, or write the exact \"%s\"", name,
                 first, second, platform_words[scan->platform].file_key);
    else
        error_at(location,
                 "%s and %s are different files of one name; choose with \"%s\" in %s entry \"%s\"",
                 first, second,
                 match->file->folder == match->other_copy->folder ? "directory" : "package",
                 record->library ? "the" : "a new", name);
}

/* Which of two that are installed at one path is left there depends on their order. */
static void report_overwritten(const struct platform_scan *scan, const struct file *file)
{
    string_vector sources = {0};

    if (scan->options->roots.count > 1)
        sources = overlay_sources(real_path(file_path(file)));
    for (size_t i = 1; i < sources.count; i++)
        if (!same_bytes(file->binary, read_binary(&scan->tree->files_read, sources.items[i])))
            error_at(NOWHERE, "%s and %s are different files for one place; leave one out",
                     sources.items[0], sources.items[i]);
}

static const char *nearest_stem(const struct platform_scan *scan, const char *name)
{
    struct suggestion suggestion = {.word = name};
    file_vector files;

    if (errors_capped())
        return "";
    files = libraries_of_platform(scan);
    FOR_EACH (struct file *, file, files)
        suggestion_offer(&suggestion, file->stem);
    return suggestion.best ? format_string(" (the nearest is \"%s\")", suggestion.best) : "";
}

void report_missing(const struct platform_scan *scan, const struct record *record)
{
    const struct library *library = record->library;
    const struct package *package = library->package;
    const char *dependent =
        record->dependent && record->dependent->library
            ? format_string(", needed by \"%s\",", record->dependent->library->name)
            : "";
    const char *file = library->file[scan->platform];
    const char *not_for_platform =
        format_string("write \"%s\": null if it is not for %s",
                      platform_words[scan->platform].file_key, platform_words[scan->platform].name);

    if (package && package->hint && !package_folder(scan->tree, package))
        error_at(
            library->location,
            "\"%s\"%s is missing: package \"%s\" is not in %s; try: %s, or pass --drop-missing",
            library->name, dependent, package->name, scan->tree->label,
            rocload_fit_hint(package->hint, scan->tree->root, false));
    else if (file)
        error_at(
            library->location,
            "\"%s\"%s is missing: there is no %s in %s; install it, mark it \"optional\", scan "
            "with --drop-missing, or %s",
            library->name, dependent, file, scan->tree->label, not_for_platform);
    else
        error_at(library->location,
                 "\"%s\"%s is missing: there is no library with the stem \"%s\" in %s%s; install "
                 "it, mark it \"optional\", or %s",
                 library->name, dependent, library->name, scan->tree->label,
                 nearest_stem(scan, library->name), not_for_platform);
}

bool report_doubtful_match(const struct platform_scan *scan, const struct record *record)
{
    const struct match *match = &record->match;
    const struct library *library = record->library;

    if (match->other_copy)
        report_ambiguous(scan, record);
    else if (match->file || !has_any_file(match))
        return false;
    else if (match->unusable)
        error_at(library->location, "\"%s\": %s is %s; install it again", library->name,
                 file_label(match->unusable), describe_unusable(match->unusable));
    else
        error_at(library->location,
                 "\"%s\" is not in package \"%s\" but at %s; ship it there, or %sset its "
                 "\"package\" to \"%s\"",
                 library->name, library->package->name, file_label(match->elsewhere),
                 is_devel(match->elsewhere->folder) ? "" : "give each platform an entry, and ",
                 match->elsewhere->folder->package);
    return true;
}

bool may_stay_missing(const struct platform_scan *scan, const struct record *record)
{
    const struct library *library = record->library;

    if (record->is_for_other_gpu)
        return true;
    if (library->optional == YES)
        return !(scan->options->drop_missing && library_has_pattern(library, scan->platform));
    /* Kept only by the old edges of an absent library, or by `opens` that were not looked at. */
    return library->derived == YES && !record->is_declared;
}

const struct file *first_file(const struct platform_scan *scan)
{
    FOR_EACH (const struct record *, record, scan->reached)
        if (record->match.file)
            return record->match.file;
    return NULL;
}

void report_files(const struct platform_scan *scan)
{
    FOR_EACH (const struct record *, record, scan->reached) {
        if (report_doubtful_match(scan, record))
            continue;
        if (record->match.file)
            report_overwritten(scan, record->match.file);
        else if (library_has_file(record->library, scan->platform) &&
                 !may_stay_missing(scan, record) && !scan->options->drop_missing)
            report_missing(scan, record);
    }
    if (!first_file(scan) && error_count() == 0)
        report(scan->options->load_severity, NOWHERE,
               "none of the manifest's libraries is among the %s ones in %s",
               platform_words[scan->platform].name, scan->tree->label);
}
