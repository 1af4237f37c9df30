/* Which file of the tree a name or an entry means. */
#include "stages.h"

#include <string.h>

/* Gathering candidates */

static void add_named(file_vector *files, const struct folder *folder, enum platform platform,
                      const char *name)
{
    for (struct file *file = map_get(&folder->by_name, name); file; file = file->next_of_name)
        if (rocload_same_name(format_of(platform), file->name, name))
            PUSH(*files, file);
}

static void add_matching(file_vector *files, const struct folder *folder, enum platform platform,
                         const char *pattern)
{
    FOR_EACH (struct file *, file, folder->files)
        if (file->stem && rocload_match(pattern, file->name, platform == PLATFORM_WINDOWS))
            PUSH(*files, file);
}

/* `name` is an entry's `file` or `pattern`: exact, a pattern, empty or NULL. */
static void add_fitting(file_vector *files, const struct folder *folder, enum platform platform,
                        const char *name)
{
    if (name && strchr(name, '*'))
        add_matching(files, folder, platform, name);
    else if (name && *name)
        add_named(files, folder, platform, name);
}

/* `start` is a stem; or one with a number left on, which tells libpcre2-8-0.dll from
 * libpcre2-16-0.dll. */
static void add_of_stem(file_vector *files, const struct folder *folder, enum platform platform,
                        const char *start)
{
    const char *stem = stem_of(format_string("lib%s", start));
    const char *pattern = strcmp(stem, start) == 0 ? "*" : format_string("*%s*", start);

    for (struct file *file = map_get(&folder->by_stem, stem); file; file = file->next_of_stem)
        if ((rocload_format_of_name(file->name) == format_of(platform) || !file->binary->fault) &&
            !rocload_is_system(format_of(platform), file->name) &&
            rocload_match(pattern, file->name, true))
            PUSH(*files, file);
}

/* The stems to try, best first: of the old file, the name, and the other platform's file. */
static string_vector stems_of_entry(const struct library *library, enum platform platform)
{
    string_vector stems = {0};
    char *lower = arena_string(library->name);

    if (library->file[platform] && !library->file[platform][0])
        return stems;
    for (char *c = lower; *c; c++)
        *c = rocload_lower(*c);
    if (library_has_exact_file(library, platform))
        PUSH(stems, stem_of(library->file[platform]));
    PUSH(stems, lower);
    if (rocload_format_of_name(lower) != ROCLOAD_NO_FORMAT || strncmp(lower, "lib", 3) == 0 ||
        rocload_has_hash(lower))
        PUSH(stems, stem_of(lower));
    if (library_has_exact_file(library, !platform))
        PUSH(stems, stem_of(library->file[!platform]));
    return stems;
}

bool folder_may_hold(struct folder *folder, const struct library *library, enum platform platform)
{
    file_vector files = {0};
    string_vector stems;

    add_fitting(&files, folder, platform, library->file[platform]);
    if (library_has_exact_file(library, platform))
        add_fitting(&files, folder, platform, library->pattern[platform]);
    if (files.count)
        return true;
    stems = stems_of_entry(library, platform);
    FOR_EACH (const char *, stem, stems)
        add_of_stem(&files, folder, platform, stem);
    FOR_EACH (struct file *, file, files)
        if (file->binary->fault || is_library_for(file, platform))
            return true;
    return false;
}

/* Choosing among them */

static size_t depth_of(const struct file *file, enum platform platform)
{
    size_t depth = strcmp(file->directory, ".") == 0 ? 1 : 2;

    if (strcmp(file->directory, platform_words[platform].directory) == 0)
        return 0;
    for (const char *c = file->directory; *c; c++)
        depth += *c == '/';
    return depth;
}

static bool is_named_by_soname(const struct file *file)
{
    return rocload_preload_satisfies(ROCLOAD_ELF, file->binary->soname, file->name);
}

/* Earlier folders come first among the candidates, and keep their place in a tie. */
static bool is_better(const struct file *a, const struct file *b, enum platform platform)
{
    if (is_devel(a->folder) != is_devel(b->folder))
        return !is_devel(a->folder);
    if (strcmp(a->name, b->name) == 0 && is_named_by_soname(a) != is_named_by_soname(b))
        return is_named_by_soname(a);
    if (depth_of(a, platform) != depth_of(b, platform))
        return depth_of(a, platform) < depth_of(b, platform);
    if (a->is_link != b->is_link)
        return !a->is_link;
    return a->folder == b->folder && strcmp(file_path(a), file_path(b)) < 0;
}

/* Only the files of the highest rank are candidates. */
enum rank { OTHER_MACHINE, FALLBACK_FILE, ANY_FILE, IN_DIRECTORY };

static enum rank rank_of(const struct file *file, const struct library *library,
                         enum platform platform)
{
    const char *directory = library ? library->directory.on[platform] : NULL;

    if (directory && strcmp(file->directory, directory) == 0)
        return IN_DIRECTORY;
    if (file->is_other_machine)
        return OTHER_MACHINE;
    return file->is_fallback ? FALLBACK_FILE : ANY_FILE;
}

/* Leaves the libraries that the entry's package allows. A derived entry's package is the scan's to
 * change, unless its file for the other platform stays behind. */
static file_vector keep_allowed(const struct platform_scan *scan, file_vector files,
                                const struct library *library, struct match *match)
{
    enum platform platform = scan->platform;
    file_vector inside = {0};
    file_vector outside = {0};

    FOR_EACH (struct file *, file, files) {
        bool in_package = !library || !library->package ||
                          package_folder(scan->tree, library->package) == file->folder;

        if (!is_library_for(file, platform))
            match->unusable = in_package ? file : match->unusable;
        else if (in_package)
            PUSH(inside, file);
        else
            PUSH(outside, file);
    }
    if (!inside.count && outside.count && library && library->derived == YES &&
        (!library_has_file(library, !platform) ||
         folder_may_hold(outside.items[0]->folder, library, !platform)))
        return outside;
    match->elsewhere = outside.count ? outside.items[0] : NULL;
    return inside;
}

static struct match choose(const struct platform_scan *scan, file_vector files,
                           const struct library *library)
{
    enum platform platform = scan->platform;
    struct match match = {0};
    enum rank best = OTHER_MACHINE;

    files = keep_allowed(scan, files, library, &match);
    FOR_EACH (struct file *, file, files) {
        enum rank rank = rank_of(file, library, platform);

        if (!match.file || rank > best || (rank == best && is_better(file, match.file, platform))) {
            match.file = file;
            best = rank;
        }
    }
    FOR_EACH (struct file *, file, files) {
        if (same_bytes(match.file->binary, file->binary))
            continue;
        match.contested = true;
        if (rank_of(file, library, platform) == best &&
            (!match.other_copy || is_better(file, match.other_copy, platform)))
            match.other_copy = file;
    }
    return match;
}

static file_vector files_named(const struct platform_scan *scan, const char *name)
{
    file_vector files = {0};

    FOR_EACH (struct folder *, folder, scan->tree->folders)
        add_named(&files, folder, scan->platform, name);
    return files;
}

/* A preloaded library is found again by its SONAME only, so that name is the one to use. */
static struct match prefer_soname(const struct platform_scan *scan, struct match match,
                                  const struct library *library)
{
    file_vector copies = {0};
    file_vector named;

    if (!match.file || !match.file->binary->soname || is_named_by_soname(match.file))
        return match;
    named = files_named(scan, match.file->binary->soname);
    FOR_EACH (struct file *, file, named) {
        if (!is_library_for(file, scan->platform) || file->folder != match.file->folder)
            continue;
        if (same_bytes(match.file->binary, file->binary))
            PUSH(copies, file);
        else
            match.contested = true;
    }
    if (copies.count)
        match.file = choose(scan, copies, library).file;
    return match;
}

struct match match_name(const struct platform_scan *scan, const char *name,
                        const struct library *library)
{
    return prefer_soname(scan, choose(scan, files_named(scan, name), library), library);
}

typedef bool preference(const struct file *file, const struct library *library,
                        enum platform platform);

/* Those that pass a test, or all of them if none does. */
static file_vector prefer(file_vector files, preference *passes, const struct library *library,
                          enum platform platform)
{
    file_vector kept = {0};

    FOR_EACH (struct file *, each, files)
        if (passes(each, library, platform))
            PUSH(kept, each);
    return kept.count ? kept : files;
}

/* MIOpen*.dll is meant for the versions of MIOpen.dll, and not for MIOpenCKGroupedConv.dll. */
static bool has_stem_of_pattern(const struct file *file, const struct library *library,
                                enum platform platform)
{
    return rocload_same_stem(file->name, fill_stars(library->file[platform], ""));
}

/* amd_comgr0604.dll and amd_comgr_3.dll have one stem, and each has an entry. */
static bool is_accepted(const struct file *file, const struct library *library,
                        enum platform platform)
{
    return matches_any(library->accept, platform, file->name);
}

/* Whether its name differs from the old file's only in the last number. */
static bool is_numbered_alike(const struct file *file, const struct library *library,
                              enum platform platform)
{
    const char *old = library->file[platform] ? library->file[platform] : "";
    size_t length = strlen(old);

    while (length > 0 && !strchr("-_", old[length - 1]))
        length--;
    return strncmp(file->name, old, length) == 0;
}

static bool is_hashed_alike(const struct file *file, const struct library *library,
                            enum platform platform)
{
    const char *old = library->file[platform] ? library->file[platform] : library->name;

    return rocload_has_hash(file->name) == rocload_has_hash(old);
}

struct match match_entry(const struct platform_scan *scan, const struct library *library)
{
    enum platform platform = scan->platform;
    file_vector files = {0};

    FOR_EACH (struct folder *, folder, scan->tree->folders)
        add_fitting(&files, folder, platform, library->file[platform]);
    if (files.count == 0 && library_has_exact_file(library, platform) &&
        library->pattern[platform]) {
        struct library earlier = *library; /* as it was before a scan chose its file */

        earlier.file[platform] = library->pattern[platform];
        earlier.pattern[platform] = NULL;
        return match_entry(scan, &earlier);
    }
    if (library_has_pattern(library, platform))
        files = prefer(files, has_stem_of_pattern, library, platform);
    return prefer_soname(scan, choose(scan, files, library), library);
}

/* Drops each file that is, under whatever name, some entry's already. */
static file_vector keep_unmatched(file_vector files)
{
    file_vector free_files = {0};

    FOR_EACH (struct file *, file, files) {
        size_t j = 0;

        while (j < files.count &&
               !(files.items[j]->record && same_bytes(files.items[j]->binary, file->binary)))
            j++;
        if (j == files.count)
            PUSH(free_files, file);
    }
    return free_files;
}

struct match match_stem(const struct platform_scan *scan, const struct library *library)
{
    string_vector stems = stems_of_entry(library, scan->platform);
    struct match match = {0};

    for (size_t i = 0; i < stems.count && !has_any_file(&match); i++) {
        file_vector files = {0};

        FOR_EACH (struct folder *, folder, scan->tree->folders)
            add_of_stem(&files, folder, scan->platform, stems.items[i]);
        files = prefer(keep_unmatched(files), is_accepted, library, scan->platform);
        files = prefer(files, is_hashed_alike, library, scan->platform);
        files = prefer(files, is_numbered_alike, library, scan->platform);
        match = choose(scan, files, library);
        if (match.unusable && !match.unusable->binary->fault) /* the other platform's file */
            match.unusable = NULL;
    }
    return prefer_soname(scan, match, library);
}

struct match match_accepted(const struct platform_scan *scan, const struct library *library)
{
    string_vector accepted = library_accepted(library, scan->platform);
    struct match match = {0};

    for (size_t i = 0; !library->file[scan->platform] && !match.file && i < accepted.count; i++) {
        file_vector files = {0};

        FOR_EACH (struct folder *, folder, scan->tree->folders)
            add_matching(&files, folder, scan->platform, accepted.items[i]);
        match = choose(scan, keep_unmatched(files), library);
    }
    return prefer_soname(scan, match, library);
}

file_vector libraries_of_platform(const struct platform_scan *scan)
{
    file_vector files = {0};

    FOR_EACH (struct folder *, folder, scan->tree->folders)
        FOR_EACH (struct file *, file, folder->libraries)
            if (file->binary->platform == scan->platform)
                PUSH(files, file);
    return files;
}

static file_vector libraries_of_stem(const struct platform_scan *scan, const char *stem)
{
    file_vector files = {0};

    FOR_EACH (struct folder *, folder, scan->tree->folders)
        for (struct file *file = map_get(&folder->by_stem, stem); file; file = file->next_of_stem)
            if (is_library_for(file, scan->platform))
                PUSH(files, file);
    return files;
}

const struct file *find_near_name(const struct platform_scan *scan, const char *name)
{
    file_vector files = libraries_of_stem(scan, stem_of(name));

    return prefer_soname(scan, choose(scan, files, NULL), NULL).file;
}

bool is_unversioned_name(const char *name, const char *versioned)
{
    size_t length = strlen(name);

    return rocload_match("*.so", name, 0) && strncmp(name, versioned, length) == 0 &&
           versioned[length] == '.';
}

const struct file *find_only_version(const struct platform_scan *scan, const char *name)
{
    file_vector files = libraries_of_stem(scan, stem_of(name));
    const struct file *only = NULL;

    FOR_EACH (struct file *, file, files) {
        const char *soname = file->binary->soname;

        if (!soname || !is_unversioned_name(name, soname))
            continue;
        if (only && strcmp(only->binary->soname, soname) != 0)
            return NULL;
        if (!only || is_named_by_soname(file))
            only = file;
    }
    return only;
}

bool is_own_name(const struct platform_scan *scan, struct file *file)
{
    file_vector copies = {0};
    file_vector files;
    const struct file *best;

    if (is_named_by_soname(file))
        return true;
    files = libraries_of_stem(scan, file->stem);
    FOR_EACH (struct file *, each, files)
        if (same_bytes(file->binary, each->binary))
            PUSH(copies, each);
    best = prefer_soname(scan, choose(scan, copies, NULL), NULL).file;
    return best && strcmp(best->name, file->name) == 0;
}

const char *describe_unusable(const struct file *file)
{
    if (file->binary->fault)
        return file->binary->fault;
    if (file->is_foreign)
        return format_string("for another machine (%u-bit %s)", 8 * file->binary->word,
                             rocload_machine_name(file->binary->machine));
    return file->binary->is_program ? rocload_fault_text(ROCLOAD_FAULT_PROGRAM)
                                    : "a library for the other platform";
}

/* Choosing the tree's machine. A root such as /usr also has libraries for other machines, in lib32
 * or a cross compiler's folder. */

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
