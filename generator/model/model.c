#include "model.h"

#include "names.h"

#include <string.h>

const struct platform_words platform_words[PLATFORM_COUNT] = {
    {"linux", "soname", LINUX_DIRECTORY}, {"windows", "dllname", WINDOWS_DIRECTORY}};
const char not_on_platform[] = "";

struct package *manifest_package(struct manifest *manifest, const char *name)
{
    void **slot = map_at(&manifest->packages_by_name, name);

    if (!*slot) {
        struct package *package = NEW(struct package);

        package->name = name;
        package->index = manifest->packages.count;
        PUSH(manifest->packages, package);
        *slot = package;
    }
    return *slot;
}

struct library *new_list(const char *name)
{
    struct library *list = NEW(struct library);

    *list = (struct library){.name = name, .is_list = true};
    return list;
}

bool library_has_file(const struct library *library, enum platform platform)
{
    return library->file[platform] && library->file[platform][0];
}

bool library_has_any_file(const struct library *library)
{
    return library_has_file(library, PLATFORM_LINUX) || library_has_file(library, PLATFORM_WINDOWS);
}

bool library_has_pattern(const struct library *library, enum platform platform)
{
    return library->file[platform] && strchr(library->file[platform], '*');
}

bool library_has_exact_file(const struct library *library, enum platform platform)
{
    return library_has_file(library, platform) && !library_has_pattern(library, platform);
}

bool library_has_alias(const struct library *library, const char *name)
{
    return matches_any(library->aliases, PLATFORM_LINUX, name);
}

bool matches_one_of(const char *const *patterns, size_t count, const char *name, bool ignore_case)
{
    for (size_t i = 0; i < count; i++)
        if (rocload_match(patterns[i], name, ignore_case))
            return true;
    return false;
}

bool matches_any(string_vector patterns, enum platform platform, const char *file)
{
    return matches_one_of(patterns.items, patterns.count, file, platform == PLATFORM_WINDOWS);
}

const char *fill_stars(const char *pattern, const char *filling)
{
    struct buffer name = {0};

    for (const char *star; (star = strchr(pattern, '*')) != NULL; pattern = star + 1)
        buffer_format(&name, "%.*s%s", (int)(star - pattern), pattern, filling);
    buffer_add(&name, pattern);
    return name.text;
}

string_vector library_accepted(const struct library *library, enum platform platform)
{
    rocload_format other = platform == PLATFORM_WINDOWS ? ROCLOAD_ELF : ROCLOAD_PE;
    string_vector names = {0};

    FOR_EACH (const char *, name, library->accept)
        if (rocload_format_of_name(fill_stars(name, "")) != other)
            PUSH(names, name);
    return names;
}

bool library_is_on(const struct library *library, enum platform platform)
{
    if (library->file[platform])
        return library->file[platform][0] != '\0';
    return library->accept.count ? library_accepted(library, platform).count > 0
                                 : !library_has_any_file(library);
}

string_vector library_references(const struct library *library, enum edge_kind kind,
                                 enum platform platform)
{
    string_vector names = {0};
    size_t kept = 0;

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
        if (reference->kind == kind && (reference->platforms & ONLY(platform)))
            PUSH(names, reference->name);
    SORT(names, compare_strings);
    FOR_EACH (const char *, name, names)
        if (kept == 0 || strcmp(names.items[kept - 1], name) != 0)
            names.items[kept++] = name;
    names.count = kept;
    return names;
}

int compare_libraries(const void *a, const void *b)
{
    return strcmp((*(struct library *const *)a)->name, (*(struct library *const *)b)->name);
}

/* Linking: joining a manifest's names up, and the rules that span its entries */

static const char *suggest_name(const struct manifest *manifest, const char *name,
                                const struct library *except)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < manifest->sorted.count && !errors_capped(); i++) {
        const struct library *library = manifest->sorted.items[i];

        if (library != except && (!except || except->is_list || !library->is_list))
            suggestion_offer(&suggestion, library->name);
    }
    return suggestion_text(&suggestion);
}

/* "line 3", or with the file if one manifest extends the other. */
static const char *line_of(struct location other, struct location here)
{
    return other.file && here.file && strcmp(other.file, here.file) != 0
               ? format_string("line %u of %s", other.line, other.file)
               : format_string("line %u", other.line);
}

static void index_names(struct manifest *manifest, library_vector entries)
{
    FOR_EACH (struct library *, library, entries) {
        void **slot = map_at(&manifest->by_name, library->name);
        const struct library *first = *slot;

        if (first) {
            error_at(library->location, "duplicate name \"%s\": the %s on %s has it too%s",
                     library->name, first->is_list ? "list" : "library",
                     line_of(first->location, library->location),
                     first->derived == YES || library->derived == YES
                         ? "; to make a derived entry your own, delete its \"derived\""
                         : "");
            continue;
        }
        *slot = library;
        PUSH(manifest->sorted, library);
    }
}

/* `files` maps the names that are taken to their entries. */
static void check_aliases(struct library *library, struct map *files)
{
    FOR_EACH (const char *, alias, library->aliases) {
        void **slot = map_at(files, alias);
        const struct library *owner = *slot;

        if (strchr(alias, '*') || rocload_format_of_name(alias) == ROCLOAD_PE)
            error_at(library->location,
                     "\"%s\" has the alias \"%s\", but that must be an exact file name on Linux, "
                     "such as libx.so",
                     library->name, alias);
        else if (owner && owner != library)
            error_at(
                library->location,
                "%s is a name of both \"%s\" and \"%s\"; take it out of the \"aliases\" of one",
                alias, owner->name, library->name);
        else
            *slot = library;
    }
}

/* A process can hold only one library of a name, whichever packages they come from. */
static void check_files(const struct manifest *manifest, enum platform platform)
{
    struct map files = {.ignore_case = platform == PLATFORM_WINDOWS};

    FOR_EACH (struct library *, library, manifest->libraries) {
        const struct library *first;
        void **slot;

        if (!library_has_exact_file(library, platform))
            continue;
        slot = map_at(&files, library->file[platform]);
        first = *slot;
        if (!first)
            *slot = library;
        else if (compare_libraries(&first, &library) != 0)
            error_at(library->location,
                     "\"%s\" (%s) and \"%s\" (%s, %s) are one file; keep one entry", library->name,
                     library->file[platform], first->name, first->file[platform],
                     line_of(first->location, library->location));
    }
    for (size_t i = 0; platform == PLATFORM_LINUX && i < manifest->libraries.count; i++)
        if (library_is_on(manifest->libraries.items[i], platform))
            check_aliases(manifest->libraries.items[i], &files);
}

static void link_references(const struct manifest *manifest, struct library *library,
                            bool rescanning)
{
    size_t kept = 0;

    FOR_EACH (struct reference, reference, library->references) {
        const char *role = library->is_list                    ? "member"
                           : reference.kind == EDGE_DEPENDENCY ? "dependency"
                                                               : "library";

        reference.target = map_get(&manifest->by_name, reference.name);
        if (reference.target && (library->is_list || !reference.target->is_list))
            library->references.items[kept++] = reference;
        else if (reference.target)
            error_at(reference.location, "\"%s\" is a list, and \"%s\" can name only libraries",
                     reference.name, library->name);
        else if (rescanning && reference.kind != EDGE_DEPENDENCY)
            warn_at(reference.location,
                    "\"%s\" has no entry, so the edge to it from \"%s\" is dropped", reference.name,
                    library->name);
        else
            error_at(reference.location,
                     "\"%s\" has an unknown %s \"%s\", which needs an entry of its own%s",
                     library->name, role, reference.name,
                     suggest_name(manifest, reference.name, library));
    }
    library->references.count = kept;
}

/* "Core" beside "core" is a second package with no folder of its own, and hardly ever meant. */
void warn_of_package_typos(const struct manifest *manifest)
{
    struct map by_letters = {.ignore_case = true};

    FOR_EACH (struct package *, package, manifest->packages) {
        size_t length = strlen(package->name);
        void **first;

        while (length > 1 && strchr(".,;", package->name[length - 1]))
            length--;
        first = map_at(&by_letters, arena_copy(package->name, length));
        if (*first)
            warn_at(package->location, "\"%s\" is another package than \"%s\"; is it a typo?",
                    package->name, ((const struct package *)*first)->name);
        else
            *first = package;
    }
}

void manifest_link(struct manifest *manifest, bool rescanning)
{
    manifest->sorted = (library_vector){0};
    manifest->by_name = (struct map){0};
    index_names(manifest, manifest->libraries);
    index_names(manifest, manifest->lists);
    if (manifest->sorted.count > MAX_ENTRIES)
        error_at(manifest->sorted.items[MAX_ENTRIES]->location,
                 "too many libraries and lists: the limit is %d", MAX_ENTRIES);
    SORT(manifest->sorted, compare_libraries);
    for (size_t i = 0; i < manifest->sorted.count; i++)
        manifest->sorted.items[i]->index = i;
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        check_files(manifest, platform);
    FOR_EACH (struct library *, library, manifest->libraries)
        link_references(manifest, library, rescanning);
    FOR_EACH (struct library *, list, manifest->lists)
        link_references(manifest, list, rescanning);
}

void manifest_expect_list(struct manifest *manifest, const char *name)
{
    bool is_member = false;

    FOR_EACH (const struct library *, library, manifest->libraries)
        if (strcmp(library->name, name) == 0)
            return;
    FOR_EACH (const struct library *, list, manifest->lists) {
        if (strcmp(list->name, name) == 0)
            return;
        FOR_EACH_ADDRESS (const struct reference *, reference, list->references)
            is_member |= strcmp(reference->name, name) == 0;
    }
    if (is_member)
        PUSH(manifest->lists, new_list(name));
}

struct library *manifest_find(const struct manifest *manifest, const char *name)
{
    struct library *library = map_get(&manifest->by_name, name);

    if (!library)
        error_at(NOWHERE, "%s has no library or list \"%s\"%s", manifest->source, name,
                 suggest_name(manifest, name, NULL));
    return library;
}

static bool is_only_accepted_elsewhere(const struct library *library, unsigned platforms)
{
    FOR_PLATFORMS (platform, platforms)
        if (library_is_on(library, platform))
            return false;
    return library->accept.count > 0;
}

static bool requires_pattern(const struct manifest *manifest, unsigned platforms)
{
    FOR_EACH (const struct library *, library, manifest->libraries)
        FOR_PLATFORMS (platform, library->optional == YES ? 0 : platforms)
            if (library_has_pattern(library, platform))
                return true;
    return false;
}

void manifest_require_files(const struct manifest *manifest, unsigned platforms)
{
    /* Or each entry of the base would get an error, in a file that the reader has not written. */
    if (manifest->is_extension && !manifest->takes_patterns &&
        requires_pattern(manifest, platforms)) {
        error_at(NOWHERE,
                 "%s has patterns in place of file names, with those that it extends; run rocload "
                 "scan and use its output, or generate with --portable",
                 manifest->source);
        return;
    }
    FOR_EACH (const struct library *, library, manifest->libraries) {
        /* A scan cannot name the file of an optional library that the tree does not have. */
        enum severity severity = library->optional == YES ? SEVERITY_WARNING : SEVERITY_ERROR;
        const char *outcome =
            library->optional == YES ? ", so this optional library is left out" : "";

        if (is_only_accepted_elsewhere(library, platforms) ||
            (library->optional == YES && library->accept.count && !library_has_any_file(library)))
            continue;
        if (!library_has_any_file(library) && !manifest->takes_patterns)
            report(severity, library->location,
                   "\"%s\" has no soname or dllname%s; give one, or run rocload scan",
                   library->name, outcome);
        else if (!library->package)
            report(severity, library->location,
                   "\"%s\" has no package%s; give one, or run rocload scan", library->name,
                   outcome);
        FOR_PLATFORMS (platform, manifest->takes_patterns ? 0 : platforms)
            if (library_has_pattern(library, platform))
                report(severity, library->location,
                       "the %s of \"%s\" is a pattern, \"%s\"%s; run rocload scan on a %s tree, or "
                       "pass --platform %s, or generate with --portable",
                       platform_words[platform].file_key, library->name, library->file[platform],
                       outcome, platform_words[platform].name, platform_words[!platform].name);
    }
}

static library_vector copy_libraries(library_vector originals)
{
    library_vector copies = {0};

    FOR_EACH (const struct library *, original, originals) {
        struct library *copy = NEW(struct library);

        *copy = *original;
        copy->references = (reference_vector){0};
        PUSH_ALL(copy->references, original->references);
        PUSH(copies, copy);
    }
    return copies;
}

struct manifest *manifest_copy(const struct manifest *manifest)
{
    struct manifest *copy = NEW(struct manifest);

    *copy = *manifest;
    copy->libraries = copy_libraries(manifest->libraries);
    copy->lists = copy_libraries(manifest->lists);
    copy->packages = (package_vector){0};
    copy->packages_by_name = (struct map){0};
    PUSH_ALL(copy->packages, manifest->packages);
    FOR_EACH (struct package *, package, copy->packages)
        *map_at(&copy->packages_by_name, package->name) = package;
    manifest_link(copy, false);
    return copy;
}

/* Names */

static size_t space_length(const char *text, size_t length, bool at_end)
{
    static const char *const spaces[] = {" ",        "\t",           "\r",          "\n",
                                         "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf"};

    for (size_t i = 0; i < ROCLOAD_COUNT(spaces); i++) {
        size_t size = strlen(spaces[i]);

        if (size <= length && memcmp(text + (at_end ? length - size : 0), spaces[i], size) == 0)
            return size;
    }
    return 0;
}

char *trim_name(const char *text, size_t *length)
{
    size_t size;

    while ((size = space_length(text, *length, true)) != 0)
        *length -= size;
    /* Only a space is trimmed in front: "\temp" is a path with a forgotten backslash. */
    while (*text != '\t' && *text != '\r' && *text != '\n' &&
           (size = space_length(text, *length, false)) != 0) {
        text += size;
        *length -= size;
    }
    return (char *)text;
}

bool is_printable(const char *text)
{
    uint32_t code;

    for (size_t length; *text; text += length)
        if ((length = rocload_decode(text, &code)) == 0 || rocload_is_control(code))
            return false;
    return true;
}

bool leaves_folder(const char *component)
{
    return component[strspn(component, ". ")] == '\0' || component[1] == ':';
}

bool is_plain_name(const char *name)
{
    size_t length = strlen(name);

    trim_name(name, &length);
    return !name[length] && is_printable(name) && !strpbrk(name, "/\\*") && !leaves_folder(name);
}

bool is_identifier(const char *text)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    return *text && !text[strspn(text, allowed)] && !(*text >= '0' && *text <= '9');
}
