#include "changes.h"

#include <string.h>

/* A scan builds new vectors of references and never edits the old ones, so those can be shared. */
const struct manifest *snapshot_manifest(const struct manifest *manifest)
{
    struct manifest *copy = NEW(struct manifest);

    copy->version = manifest->version;
    for (size_t i = 0; i < manifest->sorted.count; i++) {
        struct library *library = NEW(struct library);

        *library = *manifest->sorted.items[i];
        PUSH(copy->sorted, library);
        *map_at(&copy->by_name, library->name) = library;
    }
    return copy;
}

/* What a line is about: "miopen soname", "miopen imports (linux)". */
struct subject {
    const char *name, *key, *platform; /* the first and the last may be NULL */
};

static void add_change(string_vector *lines, struct subject subject, const char *change)
{
    PUSH(*lines,
         format_string("~ %s%s%s%s: %s", subject.name ? subject.name : "", subject.name ? " " : "",
                       subject.key,
                       subject.platform ? format_string(" (%s)", subject.platform) : "", change));
}

static const char *or_none(const char *text)
{
    return text && *text ? text : "(none)";
}

static void compare_text(string_vector *lines, struct subject subject, const char *before,
                         const char *after)
{
    if (strcmp(or_none(before), or_none(after)) != 0)
        add_change(lines, subject, format_string("%s -> %s", or_none(before), or_none(after)));
}

static void compare_names(string_vector *lines, struct subject subject, string_vector before,
                          string_vector after)
{
    struct buffer text = {0};

    for (size_t i = 0, j = 0; i < before.count || j < after.count;) {
        int order = i == before.count  ? 1
                    : j == after.count ? -1
                                       : strcmp(before.items[i], after.items[j]);

        if (order != 0)
            buffer_format(&text, " %c%s", order < 0 ? '-' : '+',
                          order < 0 ? before.items[i] : after.items[j]);
        i += order <= 0;
        j += order >= 0;
    }
    if (text.length)
        add_change(lines, subject, text.text + 1);
}

static const char *directory_on(const struct library *library, enum platform platform)
{
    return library->directory.on[platform] ? library->directory.on[platform]
                                           : platform_words[platform].directory;
}

static void compare_library(string_vector *lines, const struct library *before,
                            const struct library *after)
{
    const char *name = after->name;

    compare_text(lines, (struct subject){name, "package", NULL},
                 before->package ? before->package->name : NULL,
                 after->package ? after->package->name : NULL);
    FOR_PLATFORMS (platform, ALL_PLATFORMS) {
        const struct platform_words *words = &platform_words[platform];

        compare_text(lines, (struct subject){name, words->file_key, NULL}, before->file[platform],
                     after->file[platform]);
        if (library_has_file(after, platform))
            compare_text(lines, (struct subject){name, "directory", words->name},
                         directory_on(before, platform), directory_on(after, platform));
        for (enum edge_kind kind = EDGE_IMPORT; kind < EDGE_KIND_COUNT; kind++)
            compare_names(
                lines,
                (struct subject){name, after->is_list ? "list" : edge_keys[kind], words->name},
                library_references(before, kind, platform),
                library_references(after, kind, platform));
    }
}

static const char *describe_files(const struct library *library)
{
    struct buffer text = {0};

    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (library_has_file(library, platform))
            buffer_format(&text, "%s%s", text.length ? ", " : " (", library->file[platform]);
    buffer_add(&text, text.length ? ")" : "");
    return text.text;
}

string_vector describe_changes(const struct manifest *before, const struct manifest *after)
{
    string_vector lines = {0};

    compare_text(&lines, (struct subject){NULL, "version", NULL}, before->version, after->version);
    for (size_t i = 0; i < after->sorted.count; i++) {
        const struct library *library = after->sorted.items[i];
        const struct library *old = map_get(&before->by_name, library->name);

        if (!old)
            PUSH(lines, format_string("+ %s%s", library->name, describe_files(library)));
        if (old || library->is_list)
            compare_library(&lines, old ? old : &(struct library){0}, library);
    }
    for (size_t i = 0; i < before->sorted.count; i++) {
        const struct library *old = before->sorted.items[i];

        if (!map_get(&after->by_name, old->name))
            PUSH(lines,
                 format_string("- %s%s: %s", old->name, describe_files(old),
                               old->derived == YES ? "no longer needed" : "missing, so dropped"));
    }
    return lines;
}

bool has_renamed_file(const struct manifest *before, const struct manifest *after)
{
    for (size_t i = 0; i < before->sorted.count; i++) {
        const struct library *old = before->sorted.items[i];
        const struct library *library = map_get(&after->by_name, old->name);

        FOR_PLATFORMS (platform, library ? ALL_PLATFORMS : 0)
            if (library_has_file(old, platform) && !library_has_pattern(old, platform) &&
                library_has_file(library, platform) &&
                strcmp(old->file[platform], library->file[platform]) != 0)
                return true;
    }
    return false;
}
