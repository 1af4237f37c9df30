#include "linking.h"

#include <string.h>

static const char *suggest_name(const struct manifest *manifest, const char *name,
                                const struct library *except)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < manifest->sorted.count && !errors_capped(); i++) {
        const struct library *library = manifest->sorted.items[i];

        if (library != except && !(except && library->is_list))
            suggestion_offer(&suggestion, library->name);
    }
    return suggestion_text(&suggestion);
}

static void index_names(struct manifest *manifest, library_vector entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        struct library *library = entries.items[i];
        void **slot = map_at(&manifest->by_name, library->name);
        const struct library *first = *slot;

        if (first) {
            error_at(library->place, "duplicate name \"%s\": the %s on line %u has it too%s",
                     library->name, first->is_list ? "list" : "library", first->place.line,
                     first->derived == YES || library->derived == YES
                         ? "; to make a derived entry your own, delete its \"derived\""
                         : "");
            continue;
        }
        *slot = library;
        PUSH(manifest->sorted, library);
    }
}

/* A process can hold only one library of a name, whichever packages they come from. */
static void check_files(const struct manifest *manifest, enum platform platform)
{
    struct map files = {.ignore_case = platform == PLATFORM_WINDOWS};

    map_reserve(&files, manifest->libraries.count);
    for (size_t i = 0; i < manifest->libraries.count; i++) {
        struct library *library = manifest->libraries.items[i];
        const struct library *first;
        void **slot;

        if (!library_has_file(library, platform) || library_has_pattern(library, platform))
            continue;
        slot = map_at(&files, library->file[platform]);
        first = *slot;
        if (!first)
            *slot = library;
        else if (compare_libraries(&first, &library) != 0)
            error_at(library->place,
                     "\"%s\" (%s) and \"%s\" (%s, line %u) are one file; keep one entry",
                     library->name, library->file[platform], first->name, first->file[platform],
                     first->place.line);
    }
}

static void link_references(const struct manifest *manifest, struct library *library,
                            bool rescanning)
{
    size_t kept = 0;

    for (size_t i = 0; i < library->references.count; i++) {
        struct reference reference = library->references.items[i];
        const char *role = library->is_list                    ? "member"
                           : reference.kind == EDGE_DEPENDENCY ? "dependency"
                                                               : "library";

        reference.target = map_get(&manifest->by_name, reference.name);
        if (reference.target && !reference.target->is_list)
            library->references.items[kept++] = reference;
        else if (reference.target)
            error_at(reference.place, "\"%s\" is a list, and \"%s\" can name only libraries",
                     reference.name, library->name);
        else if (rescanning && reference.kind != EDGE_DEPENDENCY)
            warn_at(reference.place, "\"%s\" has no entry, so it is dropped from the %s of \"%s\"",
                    reference.name, edge_keys[reference.kind], library->name);
        else
            error_at(reference.place,
                     "\"%s\" has an unknown %s \"%s\", which needs an entry of its own%s",
                     library->name, role, reference.name,
                     suggest_name(manifest, reference.name, library));
    }
    library->references.count = kept;
}

/* "Core" beside "core" is a second package with no folder of its own, and hardly ever meant. */
static void check_packages(const struct manifest *manifest)
{
    struct map by_letters = {.ignore_case = true};

    for (size_t i = 0; i < manifest->packages.count; i++) {
        struct package *package = manifest->packages.items[i];
        size_t length = strlen(package->name);
        void **first;

        while (length > 1 && strchr(".,;", package->name[length - 1]))
            length--;
        first = map_at(&by_letters, arena_copy(package->name, length));
        if (*first)
            warn_at(package->place, "\"%s\" is another package than \"%s\"; is it a typo?",
                    package->name, ((const struct package *)*first)->name);
        else
            *first = package;
    }
}

void manifest_link(struct manifest *manifest, bool rescanning)
{
    manifest->sorted = (library_vector){0};
    manifest->by_name = (struct map){0};
    map_reserve(&manifest->by_name, manifest->libraries.count + manifest->lists.count);
    check_packages(manifest);
    index_names(manifest, manifest->libraries);
    index_names(manifest, manifest->lists);
    if (manifest->sorted.count > MAX_ENTRIES)
        error_at(manifest->sorted.items[MAX_ENTRIES]->place,
                 "too many libraries and lists: the limit is %d", MAX_ENTRIES);
    SORT(manifest->sorted, compare_libraries);
    for (size_t i = 0; i < manifest->sorted.count; i++)
        manifest->sorted.items[i]->index = i;
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        check_files(manifest, platform);
    for (size_t i = 0; i < manifest->libraries.count; i++)
        link_references(manifest, manifest->libraries.items[i], rescanning);
    for (size_t i = 0; i < manifest->lists.count; i++)
        link_references(manifest, manifest->lists.items[i], rescanning);
}

struct library *manifest_find(const struct manifest *manifest, const char *name)
{
    struct library *library = map_get(&manifest->by_name, name);

    if (!library)
        error_at(NOWHERE, "%s has no library or list \"%s\"%s", manifest->source, name,
                 suggest_name(manifest, name, NULL));
    return library;
}

void manifest_require_files(const struct manifest *manifest, unsigned platforms)
{
    for (size_t i = 0; i < manifest->libraries.count; i++) {
        const struct library *library = manifest->libraries.items[i];
        /* A scan cannot name the file of an optional library that the tree does not have. */
        enum severity severity = library->optional == YES ? SEVERITY_WARNING : SEVERITY_ERROR;
        const char *outcome =
            library->optional == YES ? ", so this optional library is left out" : "";

        if (!library_has_any_file(library))
            report(severity, library->place,
                   "\"%s\" has no soname or dllname%s; give one, or run rocload scan",
                   library->name, outcome);
        else if (!library->package)
            report(severity, library->place,
                   "\"%s\" has no package%s; give one, or run rocload scan", library->name,
                   outcome);
        FOR_PLATFORMS (platform, platforms)
            if (library_has_pattern(library, platform))
                report(severity, library->place,
                       "the %s of \"%s\" is a pattern, \"%s\"%s; run rocload scan on a %s tree, or "
                       "pass --platform %s",
                       platform_words[platform].file_key, library->name, library->file[platform],
                       outcome, platform_words[platform].name, platform_words[!platform].name);
    }
}
