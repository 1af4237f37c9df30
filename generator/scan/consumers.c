/* Consumers: the binaries that --consumer or `needs` names. */
#include "stages.h"

#include "files.h"
#include "system.h"

#include <string.h>

/* `list` is NULL if they are for no list. */
static struct consumers *new_consumers(const char *list)
{
    struct consumers *consumers = NEW(struct consumers);

    consumers->list = list;
    consumers->own_files[PLATFORM_WINDOWS].ignore_case = true;
    return consumers;
}

static void add_binary(struct consumers *consumers, const struct binary *binary, const char *name)
{
    if (map_add(&consumers->paths, binary->path)) /* it may have several names */
        PUSH(consumers->binaries, binary);
    consumers->platforms |= ONLY(binary->platform);
    map_add(&consumers->own_files[binary->platform], name);
    if (binary->soname)
        map_add(&consumers->own_files[binary->platform], binary->soname);
}

/* Returns whether it has a binary. */
static bool add_files(struct consumers *consumers, file_vector files)
{
    bool has_binary = false;

    FOR_EACH (struct file *, file, files) { /* every file: a program's name says nothing */
        has_binary |= !file_binary(file)->fault;
        if (!file->binary->fault)
            add_binary(consumers, file->binary, file->name);
        else if (is_damaged_library(file, PLATFORM_LINUX) ||
                 is_damaged_library(file, PLATFORM_WINDOWS))
            report(consumers->list ? SEVERITY_WARNING : SEVERITY_ERROR, NOWHERE,
                   "%s is %s, so what it needs is not known", file->binary->path,
                   file->binary->fault);
    }
    return has_binary;
}

/* Whether a link's folder is new to the walk. One that leads up would take in all around it. */
static bool is_worth_following(const struct tree *tree, string_vector walked, const char *folder)
{
    FOR_EACH (const char *, top, walked)
        if (path_inside(folder, top))
            return false;
    FOR_EACH (const struct folder *, package, tree->folders)
        if (path_inside(folder, package->path))
            return false;
    return !path_inside(walked.items[0], folder) && !rocload_is_wheel(rocload_path_name(folder));
}

/* The folder may be the whole of site-packages, and the tree is not its own consumer. */
static const struct folder *read_own_files(struct tree *tree, const char *path)
{
    string_vector names = list_folders(tree, path);
    struct map packages = {0};

    FOR_EACH (struct folder *, folder, tree->folders)
        map_add(&packages, folder->path);
    FOR_EACH (const char *, name, names)
        if (rocload_is_wheel(name))
            map_add(&packages, join_path(path, name));
    return read_folder_tree(tree, path, &packages);
}

static void add_folder(struct tree *tree, struct consumers *consumers, const char *path)
{
    string_vector walked = {0};
    bool has_binary = false;

    PUSH(walked, real_path(path));
    FOR_EACH (const char *, top, walked) {
        const struct folder *folder = read_own_files(tree, top);

        has_binary |= add_files(consumers, folder->files);
        FOR_EACH (const char *, directory, folder->directories)
            PUSH(tree->inputs, join_path(folder->path, directory));
        FOR_EACH (const struct file *, file, folder->files) {
            const char *target = file->is_link ? system_final_path(file_path(file)) : NULL;

            if (target && rocload_os_probe(target) == ROCLOAD_OS_FOLDER &&
                is_worth_following(tree, walked, target))
                PUSH(walked, target);
        }
    }
    if (!has_binary)
        error_at(NOWHERE, "the consumer %s holds no ELF or PE file", path);
}

/* Adds a binary, or all that are under a folder; and to the tree's inputs, the folders. */
static void add_consumer_path(struct tree *tree, struct consumers *consumers, const char *path)
{
    size_t unreadable = tree->unreadable_folders;
    const struct binary *binary;

    if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER) {
        add_folder(tree, consumers, path);
        if (tree->unreadable_folders > unreadable)
            error_at(NOWHERE, "a part of %s cannot be read, so what it needs is not known", path);
        return;
    }
    binary = read_binary(&tree->files_read, path);
    if (binary->fault)
        error_at(NOWHERE, "the consumer %s is %s", path, binary->fault);
    else
        add_binary(consumers, binary, rocload_path_name(path));
}

static void check_list_name(const struct manifest *manifest, const char *name)
{
    const struct library *list = map_get(&manifest->by_name, name);
    size_t length = strlen(name);

    trim_name(name, &length);
    if (list && !list->is_list)
        error_at(list->location, "\"%s\" is a library, so it cannot be a consumer's list too",
                 name);
    else if (name[length] || length > MAX_NAME || !is_printable(name) ||
             strcmp(name, "comment") == 0)
        error_at(NOWHERE, "a list cannot be named \"%s\"", name);
}

consumers_vector list_consumers(struct tree *tree, const struct manifest *manifest,
                                const struct scan_options *options)
{
    consumers_vector lists = {0};
    struct map by_list = {0};

    FOR_EACH (struct consumer, consumer, options->consumers) {
        struct consumers *consumers = map_get(&by_list, consumer.list);
        size_t first;

        if (!consumers) {
            check_list_name(manifest, consumer.list);
            *map_at(&by_list, consumer.list) = consumers = new_consumers(consumer.list);
            PUSH(lists, consumers);
        }
        first = consumers->binaries.count;
        add_consumer_path(tree, consumers, consumer.path);
        for (size_t j = first; j < consumers->binaries.count; j++)
            PUSH(tree->inputs, consumers->binaries.items[j]->path);
    }
    return lists;
}

/* What consumers need of a manifest, with no tree to ask */

struct needs {
    const struct manifest *manifest;
    struct tree tree; /* has no root: it only reads the binaries */
    struct consumers *consumers;
    struct map by_file[PLATFORM_COUNT];
    struct map by_alias;
    bool is_unscanned[PLATFORM_COUNT]; /* some required entry has no exact file */
    struct map found;                  /* the names of entries */
    string_vector names;
};

static void add_need(struct needs *needs, const struct library *library)
{
    if (map_add(&needs->found, library->name))
        PUSH(needs->names, library->name);
}

/* The stem of the entry's file, or of its name while it has none. */
static bool has_stem_of(const struct library *library, enum platform platform, const char *name)
{
    return library_is_on(library, platform) &&
           rocload_same_stem(name, library_has_file(library, platform)
                                       ? fill_stars(library->file[platform], "")
                                       : library->name);
}

/* As a portable table takes a manifest that has not been scanned. */
static bool fits(const struct library *library, enum platform platform, const char *name)
{
    if (library_has_exact_file(library, platform))
        return false;
    if (library_accepted(library, platform).count > 0)
        return matches_any(library->accept, platform, name);
    if (library_has_pattern(library, platform))
        return rocload_match(library->file[platform], name, platform == PLATFORM_WINDOWS);
    return has_stem_of(library, platform, name);
}

static const struct library *
find_entry(const struct needs *needs, enum platform platform, const char *name,
           bool (*test)(const struct library *, enum platform, const char *))
{
    const struct library *found = NULL;

    FOR_EACH (const struct library *, library, needs->manifest->libraries) {
        if (!test(library, platform, name))
            continue;
        if (has_stem_of(library, platform, name)) /* HIP 5 is HIP, although hiprtc accepts it */
            return library;
        found = found ? found : library;
    }
    return found;
}

static const struct library *find_supplier(const struct needs *needs, enum platform platform,
                                           const char *name)
{
    const struct library *exact = map_get(&needs->by_file[platform], name);

    /* After a scan, an optional entry that still has no file is one that the release lacks. */
    return exact || !needs->is_unscanned[platform] ? exact
                                                   : find_entry(needs, platform, name, fits);
}

/* A copy that glibc would not find, such as one among the tests, does not stand in for an entry. */
static bool is_own_or_system(const struct needs *needs, const struct binary *binary,
                             const char *name)
{
    if (map_get(&needs->consumers->own_files[binary->platform], name))
        return binary->platform == PLATFORM_WINDOWS || is_shipped_with(binary, name) ||
               (binary->soname && strcmp(binary->soname, name) == 0) ||
               !find_supplier(needs, binary->platform, name);
    return is_system_library(needs->manifest, binary->platform, name);
}

static void report_unsupplied(const struct needs *needs, const struct binary *binary,
                              const char *name)
{
    const struct library *other = find_entry(needs, binary->platform, name, has_stem_of);

    if (is_shipped_with(binary, name))
        error_at(NOWHERE, "%s imports %s, which lies with it; give that file too, or their folder",
                 binary->path, name);
    else if (other && library_has_file(other, binary->platform))
        error_at(NOWHERE, "%s imports %s, but %s has %s; rebuild it against this release",
                 binary->path, name, needs->manifest->source, other->file[binary->platform]);
    else
        error_at(NOWHERE,
                 "%s imports %s, which is not in %s, nor part of the system; ship it, and give "
                 "that file too",
                 binary->path, name, needs->manifest->source);
}

static void warn_if_not_installed(const struct binary *binary, const struct library *library,
                                  const char *name)
{
    if (library->package && strcmp(library->package->name, DEVEL_PACKAGE) == 0)
        warn_at(NOWHERE, ONLY_IN_DEVEL, binary->path, name);
    else if (library->optional == YES)
        warn_at(NOWHERE, "%s imports %s, which is optional; open it at run time instead",
                binary->path, name);
}

static void add_import(struct needs *needs, const struct binary *binary, const char *import)
{
    const char *name = last_component(import);
    const struct library *library = find_supplier(needs, binary->platform, name);

    if (name != import && import[0] != '$')
        error_at(NOWHERE,
                 "%s imports %s by its path, which no preload can satisfy; give that library a "
                 "SONAME, and link again",
                 binary->path, import);
    if (is_own_or_system(needs, binary, name))
        return;
    if (library) {
        add_need(needs, library);
        warn_if_not_installed(binary, library, name);
    } else if (!is_provided_to_consumer(needs->manifest, binary->platform, name)) {
        report_unsupplied(needs, binary, name);
    }
}

static bool is_imported(const struct binary *binary, const char *name)
{
    FOR_EACH (const char *, import, binary->imports)
        if (rocload_same_name(format_of(binary->platform), import, name))
            return true;
    return false;
}

/* Code that tries several names for one library is satisfied by the one that the SDK has. */
static void add_runtime_loads(struct needs *needs, const struct binary *binary)
{
    enum platform platform = binary->platform;
    string_vector names = read_runtime_loads(binary);
    string_vector unsupplied = {0};
    struct map settled = {0};

    FOR_EACH (const char *, name, names) {
        const struct library *library;

        if (strpbrk(name, "/\\") || is_own_or_system(needs, binary, name) ||
            is_imported(binary, name))
            continue;
        library = platform == PLATFORM_LINUX ? map_get(&needs->by_alias, name) : NULL;
        if (!library || !(library_has_file(library, platform) || needs->is_unscanned[platform]))
            library = find_supplier(needs, platform, name);
        if (library) {
            add_need(needs, library);
            map_add(&settled, library->name);
        } else if (!rocload_is_common(format_of(platform), name)) {
            PUSH(unsupplied, name);
        }
    }
    FOR_EACH (const char *, name, unsupplied) {
        const struct library *meant = find_entry(needs, platform, name, has_stem_of);

        if (!meant || (!library_has_file(meant, platform) && !needs->is_unscanned[platform]) ||
            !map_add(&settled, meant->name))
            continue;
        add_need(needs, meant);
        warn_at(
            NOWHERE,
            "%s may open %s, and a preload of \"%s\" does not stand for that name; have it open "
            "%s%s",
            binary->path, name, meant->name,
            library_has_file(meant, platform) ? meant->file[platform] : "one that is accepted",
            platform == PLATFORM_LINUX && rocload_match("*.so", name, 0)
                ? ", or add the name to that entry's \"aliases\""
                : "");
    }
}

static void index_files(struct needs *needs, enum platform platform)
{
    needs->by_file[platform].ignore_case = platform == PLATFORM_WINDOWS;
    FOR_EACH (struct library *, library, needs->manifest->libraries) {
        if (library_has_exact_file(library, platform))
            *map_at(&needs->by_file[platform], library->file[platform]) = library;
        else if (library_is_on(library, platform) && library->optional != YES)
            needs->is_unscanned[platform] = true;
        if (platform == PLATFORM_LINUX && library_is_on(library, platform))
            FOR_EACH (const char *, alias, library->aliases)
                *map_at(&needs->by_alias, alias) = library;
    }
}

string_vector list_needs(const struct manifest *manifest, string_vector paths, unsigned platforms,
                         bool imports_only)
{
    struct needs needs = {.manifest = manifest, .consumers = new_consumers(NULL)};
    size_t read = 0;

    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        index_files(&needs, platform);
    FOR_EACH (const char *, path, paths)
        add_consumer_path(&needs.tree, needs.consumers, path);
    FOR_EACH (const struct binary *, binary, needs.consumers->binaries) {
        if (!(ONLY(binary->platform) & platforms))
            continue;
        read++;
        FOR_EACH (const char *, import, binary->imports)
            add_import(&needs, binary, import);
        if (!imports_only)
            add_runtime_loads(&needs, binary);
    }
    if (read == 0 && error_count() == 0)
        error_at(NOWHERE, "none of the files is for that platform");
    SORT(needs.names, compare_strings);
    return needs.names;
}
