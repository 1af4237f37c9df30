/* Choosing the tree's machine, and pairing entries with files. */
#include "stages.h"

#include <string.h>

/* A root such as /usr also has libraries for other machines, in lib32 or a cross compiler's folder.
 */

static bool is_mixed(file_vector files)
{
    for (size_t i = 1; i < files.count; i++)
        if (!same_machine(files.items[0]->binary, files.items[i]->binary))
            return true;
    return false;
}

/* That of the first hand-written entry whose file is not in doubt, or NULL. */
static const struct binary *machine_of_entries(const struct platform_scan *scan)
{
    FOR_EACH (const struct library *, library, scan->manifest->libraries) {
        struct match match;

        if (library->derived == YES)
            continue;
        match = match_entry(scan, library);
        if (!match.file)
            match = match_stem(scan, library);
        if (match.file && !match.other_copy)
            return match.file->binary;
    }
    return NULL;
}

/* Between equals, the one with the longer word. */
static const struct binary *most_common_machine(file_vector files)
{
    const struct binary *best = NULL;
    size_t most = 0;
    struct map counts = {0};

    FOR_EACH (struct file *, file, files) {
        const struct binary *binary = file->binary;
        void **slot = map_at(&counts, format_string("%u/%u", binary->machine, binary->word));
        size_t *count = *slot = *slot ? *slot : NEW(size_t);

        if (++*count > most || (best && *count == most && binary->word > best->word)) {
            most = *count;
            best = binary;
        }
    }
    return best;
}

void match_machine(const struct platform_scan *scan)
{
    file_vector files = libraries_of_platform(scan);
    struct map native_directories = {0};
    const struct binary *machine;

    if (!is_mixed(files))
        return;
    machine = machine_of_entries(scan);
    if (!machine)
        machine = most_common_machine(files);
    FOR_EACH (struct file *, file, files) {
        file->is_other_machine = !same_machine(machine, file->binary);
        if (!file->is_other_machine)
            map_add(&native_directories, file_directory(file));
    }
    /* Among the tree's own, or where those belong, such a file is a fault, which is reported. */
    FOR_EACH (struct file *, file, files)
        file->is_foreign = !map_get(&native_directories, file_directory(file)) &&
                           strcmp(file->directory, platform_words[scan->platform].directory) != 0;
}

/* Entries */

static void set_match(struct platform_scan *scan, struct entry *entry, struct match match)
{
    entry->matched = true;
    entry->match = match;
    if (!match.file)
        return;
    if (match.file->entry && match.file->entry != entry && entry->library &&
        match.file->entry->library)
        error_at(entry->library->location, "\"%s\" and \"%s\" both mean %s; keep one entry",
                 match.file->entry->library->name, entry->library->name, file_label(match.file));
    match.file->entry = entry;
    *map_at(&scan->by_file, match.file->name) = entry;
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

static void add_entry(struct platform_scan *scan, struct library *library)
{
    const char *file = library->file[scan->platform];
    struct entry *entry = NEW(struct entry);
    bool exact = library_has_exact_file(library, scan->platform);

    entry->library = library;
    entry->is_for_other_gpu = exact && is_for_other_gpu(scan, file);
    *map_at(&scan->by_library, library->name) = entry;
    if (exact)
        *map_at(&scan->by_file, file) = entry;
    if (library->derived == YES && (exact || !file))
        *map_at(&scan->by_stem, exact ? key_of(stem_of(file), file) : library->name) = entry;
    if (scan->platform == PLATFORM_LINUX && library_is_on(library, PLATFORM_LINUX))
        FOR_EACH (const char *, alias, library->aliases)
            *map_at(&scan->by_alias, alias) = library;
    if (library->is_list)
        PUSH(scan->lists, entry);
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
        add_entry(scan, library);
    FOR_EACH (struct library *, list, scan->manifest->lists)
        add_entry(scan, list);
    FOR_EACH (const struct consumers *, list, consumers)
        if (list->platforms & ONLY(scan->platform))
            entry_of(scan, list->list)->consumers = list;
    for (size_t pass = 0; pass < ROCLOAD_COUNT(passes); pass++) {
        FOR_EACH (struct library *, library, libraries) {
            struct entry *entry = entry_of(scan, library->name);

            if (library->derived != YES && !has_any_file(&entry->match))
                set_match(scan, entry, passes[pass](scan, library));
        }
    }
    FOR_EACH (struct library *, library, libraries) {
        struct entry *entry = entry_of(scan, library->name);

        if (!entry->match.file && !entry->match.unusable && entry->match.elsewhere)
            set_match(scan, entry, follow_move(scan, entry->library, entry->match));
    }
}

static void match_derived(struct platform_scan *scan, struct entry *entry, bool by_stem)
{
    struct match match = match_entry(scan, entry->library);

    /* Programs may ask for any of these by name, so none may be split in two by a move. */
    if (!match.file && match.elsewhere && scan->manifest->all == YES)
        match = follow_move(scan, entry->library, match);
    if (!has_any_file(&match) && by_stem)
        match = match_stem(scan, entry->library);
    if (by_stem || (match.file && !match.file->entry))
        set_match(scan, entry, match);
}

/* A hand-written entry with no file keeps its edges: it may be optional, and installed elsewhere.
 */
static struct entry *find_by_file(struct platform_scan *scan, const char *name)
{
    struct entry *entry = map_get(&scan->by_file, name);

    if (!entry)
        return NULL;
    if (!entry->matched)
        match_derived(scan, entry, false);
    if (entry->match.file)
        return rocload_same_name(format_of(scan->platform), entry->match.file->name, name) ? entry
                                                                                           : NULL;
    return entry->library && entry->library->derived != YES ? entry : NULL;
}

struct entry *entry_for_name(struct platform_scan *scan, const char *name)
{
    struct entry *entry = find_by_file(scan, name);
    struct match match;

    if (entry)
        return entry;
    match = match_name(scan, name, NULL);
    if (!match.file)
        return NULL;
    /* The name may be a link, and its SONAME some entry's. That is followed only once, since two
     * files can have each other's name for a SONAME. */
    if (!rocload_same_name(format_of(scan->platform), match.file->name, name)) {
        struct match by_soname = match_name(scan, match.file->name, NULL);

        entry = find_by_file(scan, match.file->name);
        if (entry)
            return entry;
        if (strcmp(by_soname.file->name, match.file->name) == 0)
            match = by_soname;
    }
    entry = NEW(struct entry);
    set_match(scan, entry, match);
    return entry;
}

/* A scan takes only the name with no version for an alias, since that stays true in later releases.
 * A common library gets none: a compiler names its runtime's files, and the name is not ROCm's. */
struct entry *entry_for_alias(struct platform_scan *scan, const char *name, struct entry *named)
{
    const struct library *owner = map_get(&scan->by_alias, name);
    struct entry *declared = NULL;
    const struct file *file;

    if (owner && owner->derived != YES)
        declared = entry_of(scan, owner->name);
    else if (owner && library_has_exact_file(owner, PLATFORM_LINUX))
        declared = find_by_file(scan, owner->file[PLATFORM_LINUX]);
    if (declared || scan->platform != PLATFORM_LINUX)
        return declared;
    file = named ? named->match.file : find_only_version(scan, name);
    if (!file || !file->binary->soname || !is_unversioned_name(name, file->binary->soname) ||
        rocload_is_common(ROCLOAD_ELF, file->binary->soname))
        return NULL;
    return named ? named : entry_for_name(scan, file->name);
}

void reach_entry(struct platform_scan *scan, struct entry *entry, const struct entry *dependent)
{
    if (entry->reached)
        return;
    if (!entry->matched && !entry->library->is_list)
        match_derived(scan, entry, true);
    entry->reached = true;
    entry->dependent = dependent;
    entry->is_unasked |= dependent && dependent->is_unasked;
    PUSH(scan->reached, entry);
}

/* An entry has one package, so it cannot take a file from another while it has one elsewhere. */
static bool can_adopt(const struct platform_scan *scan, const struct entry *old,
                      const struct file *file)
{
    const struct library *library = old ? old->library : NULL;

    return library && !old->reached &&
           (!library_has_file(library, !scan->platform) || !library->package ||
            package_folder(scan->tree, library->package) == file->folder);
}

const char *stem_of_entry(const struct entry *entry)
{
    return entry->match.file->stem ? entry->match.file->stem : stem_of(entry->match.file->name);
}

const char *key_of_entry(const struct entry *entry)
{
    return key_of(stem_of_entry(entry), entry->match.file->name);
}

struct map owners_of_stems(entry_vector entries)
{
    static char several;
    struct map owners = {0};

    FOR_EACH (struct entry *, entry, entries) {
        void **slot = map_at(&owners, key_of_entry(entry));

        *slot = *slot ? (void *)&several : (void *)entry;
    }
    return owners;
}

void adopt_renamed_files(struct platform_scan *scan, entry_vector unnamed)
{
    struct map owners;

    if (scan->by_stem.count == 0)
        return;
    owners = owners_of_stems(unnamed);
    FOR_EACH (struct entry *, entry, unnamed) {
        const char *stem = key_of_entry(entry);
        struct entry *old = map_get(&scan->by_stem, stem);

        if (map_get(&owners, stem) != entry || !can_adopt(scan, old, entry->match.file))
            continue;
        entry->library = old->library;
        *map_at(&scan->by_library, old->library->name) = entry;
        if (old->match.file) /* it was looked at, but nothing needs it so far */
            old->match.file->entry = NULL;
        *old = (struct entry){.matched = true};
    }
}
