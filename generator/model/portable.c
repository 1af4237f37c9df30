#include "portable.h"

#include "buffer.h"
#include "keys.h"
#include "linking.h"
#include "names.h"

#include <string.h>

static void check_stars(string_vector roots)
{
    FOR_EACH (const char *, root, roots) {
        const char *star = strchr(root, '*');
        const char *rest = star ? strchr(star, '/') : NULL;

        if (rest && strchr(rest, '*'))
            error_at(NOWHERE,
                     "the root \"%s\" has a * in more than one part; write out all but one", root);
    }
}

static void check_accept(const struct library *library)
{
    FOR_EACH (const char *, name, library->accept)
        if (!strchr(name, '*') && !rocload_format_of_name(name))
            warn_at(
                library->location,
                "\"%s\" accepts \"%s\", which is not a library's file name such as libx.so.6 or "
                "x.dll",
                library->name, name);
}

/* With "extends", a mistyped name makes a new entry, and leaves the one that was meant as it is. */
static void check_name(const struct manifest *manifest, const struct library *library)
{
    char stem[ROCLOAD_NAME_MAX];
    const char *best = library->accept.count ? library->accept.items[0] : "";
    const struct library *other = map_get(&manifest->by_name, rocload_stem(best, stem));

    if (other && other != library && matches_any(other->accept, PLATFORM_LINUX, best))
        warn_at(
            library->location,
            "\"%s\" accepts %s, which is the file of \"%s\"; to narrow that entry, use its name",
            library->name, best, other->name);
}

void manifest_check_portable(const struct manifest *manifest)
{
    FOR_EACH (struct library *, library, manifest->libraries) {
        check_accept(library);
        check_name(manifest, library);
    }
    check_stars(manifest->roots);
    FOR_EACH (struct package *, package, manifest->packages)
        check_stars(package->roots);
}

/* A star may stand for a version, or for the rest of one, as in hiprtc0*.dll. */
static const char *stem_of_pattern(const char *pattern)
{
    static const char *const fillings[] = {"", "0", "00", "000"};
    const char *shortest = NULL;

    for (size_t i = 0; i < ROCLOAD_COUNT(fillings); i++) {
        char stem[ROCLOAD_NAME_MAX];

        rocload_stem(fill_stars(pattern, fillings[i]), stem);
        if (!shortest || strlen(stem) < strlen(shortest))
            shortest = arena_string(stem);
    }
    return shortest;
}

static rocload_entry convert_entry(const struct library *library, enum platform platform)
{
    string_vector accept = library_accepted(library, platform);
    unsigned flags = (accept.count ? ROCLOAD_IS_STRICT : 0U) |
                     (library->derived == YES ? ROCLOAD_IS_DERIVED : 0U);

    if (library->is_list || !library_is_on(library, platform))
        return (rocload_entry){library->name, "", terminated((string_vector){0}),
                               terminated((string_vector){0}), 0};
    if (accept.count == 0 && library_has_file(library, platform))
        PUSH(accept, library->file[platform]);
    return (rocload_entry){
        library->title ? library->title : library->name,
        stem_of_pattern(accept.count ? accept.items[0] : library->name), terminated(accept),
        terminated(library->package ? library->package->roots : (string_vector){0}), flags};
}

/* Gives a library what a scan would have, as far as a table needs it; and takes its imports away.
 */
static void make_portable(struct manifest *manifest, struct library *library,
                          const rocload_entry *entry, enum platform platform)
{
    reference_vector declared = {0};

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
        if (reference->kind != EDGE_IMPORT)
            PUSH(declared, *reference);
    library->references = declared;
    if (library->is_list || !library_is_on(library, platform))
        return;
    if (entry->accept[0])
        library->file[platform] = entry->accept[0];
    else
        library->file[platform] =
            format_string(platform == PLATFORM_WINDOWS ? "%s*.dll" : "lib%s.so*", entry->stem);
    if (!library->package)
        library->package = manifest_package(manifest, "core");
}

static string_vector all_directories(const struct manifest *manifest)
{
    string_vector all = {0};
    struct map seen = {0};

    FOR_EACH (struct package *, package, manifest->packages) {
        string_vector own = package_directories(package);

        FOR_EACH (const char *, directory, own)
            if (map_add(&seen, directory))
                PUSH(all, directory);
    }
    return all;
}

const rocload_table *portable_table_build(const struct manifest *manifest, enum platform platform,
                                          const number_vector *wanted)
{
    struct manifest *copy = manifest_copy(manifest);
    rocload_entry *entries = NEW_ARRAY(rocload_entry, copy->sorted.count);
    rocload_portable_table *portable = NEW(rocload_portable_table);
    const rocload_table *table;

    copy->is_portable = copy->takes_patterns = true;
    for (size_t i = 0; i < copy->sorted.count; i++) {
        entries[i] = convert_entry(copy->sorted.items[i], platform);
        make_portable(copy, copy->sorted.items[i], &entries[i], platform);
    }
    table = table_build(graph_build(copy, platform), wanted);
    if (!table)
        return NULL;
    *portable = (rocload_portable_table){*table, entries, terminated(all_directories(copy)),
                                         terminated(copy->system),
                                         copy->min_version ? copy->min_version : ""};
    portable->table.finder = &rocload_portable_finder;
    return &portable->table;
}

/* Pure Python */

bool is_scanned(const struct manifest *manifest, enum platform platform)
{
    FOR_EACH (const struct library *, library, manifest->libraries)
        if (library_references(library, EDGE_IMPORT, platform).count > 0)
            return true;
    return false;
}

string_vector wheel_patterns(const struct library *library, enum platform platform, bool scanned)
{
    const char *file = library->file[platform];
    const char *own = library_has_pattern(library, platform) ? file : library->pattern[platform];
    string_vector accepted = library_accepted(library, platform);
    string_vector patterns = {0};

    if (library->is_list || (file && !*file))
        return patterns;
    if (own)
        PUSH(patterns, own);
    FOR_EACH (const char *, name, accepted)
        if (!own || !rocload_match(own, name, 0))
            PUSH(patterns, name);
    if (library->accept.count > 0)
        return patterns;
    /* A DLL's version is inside its name, where a pattern may not expect one. */
    if (own && platform == PLATFORM_WINDOWS)
        PUSH(patterns, format_string("%s*", stem_of_pattern(own)));
    else if (!own && !file && !(scanned && library_has_any_file(library)))
        PUSH(patterns, format_string("%s*", library->name));
    return patterns;
}

const rocload_table *python_table_build(const struct manifest *manifest, enum platform platform)
{
    struct manifest *copy = manifest_copy(manifest);
    bool scanned = is_scanned(manifest, platform);

    FOR_EACH (struct library *, library, copy->libraries) {
        string_vector patterns = wheel_patterns(library, platform, scanned);

        if (library->file[platform] || patterns.count == 0)
            continue;
        if (!library_is_on(library, platform)) /* as far as the other platform's scan can tell */
            library->optional = YES;
        library->file[platform] = patterns.items[0];
    }
    return table_build(graph_build(copy, platform), NULL);
}
