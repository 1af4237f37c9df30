/* After the last platform: which entries stay in the manifest. */
#include "stages.h"

#include "linking.h"

static unsigned keep_unless_removed(const void *context, const struct reference *reference)
{
    return map_get(context, reference->name) ? 0 : ALL_PLATFORMS;
}

/* The scan, if any, that looked for the file of an entry that has none. */
static const struct platform_scan *find_scan_that_searched(const struct scan_result *result,
                                                           const struct library *library)
{
    FOR_PLATFORMS (platform, library_has_any_file(library) ? 0 : result->platforms) {
        const struct entry *entry = entry_of(result->scans[platform], library);

        if (entry && (!library->file[platform] || entry->has_lost_file))
            return result->scans[platform];
    }
    return NULL;
}

static struct map names_in_dependencies(const struct manifest *manifest)
{
    struct map names = {0};

    for (size_t i = 0; i < manifest->sorted.count; i++) {
        const struct library *library = manifest->sorted.items[i];

        for (size_t j = 0; j < library->references.count; j++)
            if (library->references.items[j].kind == ROCLOAD_EDGE_DEPENDENCY &&
                (library->derived != YES || library_has_any_file(library)))
                map_add(&names, library->references.items[j].name);
    }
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

    for (size_t i = 0; i < manifest->libraries.count; i++) {
        struct library *library = manifest->libraries.items[i];
        const struct platform_scan *searcher = find_scan_that_searched(result, library);

        if (searcher && (searcher->options->drop_missing ||
                         (library->derived == YES && !map_get(&declared, library->name)))) {
            warn_of_lost_keys(map_get(&before->by_name, library->name));
            map_add(&removed, library->name);
        } else if (library->derived == YES) {
            PUSH(derived, library);
        } else {
            if (searcher && library->optional != YES)
                report_nameless(searcher, library);
            PUSH(kept, library);
        }
    }
    SORT(derived, compare_libraries);
    PUSH_ALL(kept, derived);
    manifest->libraries = kept;
    filter_references(manifest, keep_unless_removed, &removed);
}

void keep_all_entries(const struct scan_result *result)
{
    FOR_PLATFORMS (platform, result->platforms) {
        entry_vector reached = result->scans[platform]->reached;

        for (size_t i = 0; i < reached.count; i++) {
            struct library *library = reached.items[i]->library;

            library->derived = UNSET;
            /* Or the next scan would look for the other's file for each. */
            if (reached.items[i]->namesake) {
                reached.items[i]->namesake->file[platform] = not_on_platform;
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
        const struct platform_scan *scan = result->scans[platform];

        for (size_t i = 0; i < scan->reached.count; i++) {
            struct entry *entry = scan->reached.items[i];

            if (entry->is_unasked)
                remove_from_platform(entry, platform, NULL);
            if (entry->new_alias && !entry->is_alias_asked && entry->match.file)
                entry->library->aliases.count--;
        }
    }
    for (size_t i = 0; i < manifest->libraries.count; i++) {
        struct library *library = manifest->libraries.items[i];
        const struct library *old = map_get(&before->by_name, library->name);

        if (library->derived != YES || library_has_any_file(library) ||
            (old && !library_has_any_file(old)))
            PUSH(kept, library);
    }
    manifest->libraries = kept;
    manifest->all = before->all;
    manifest_link(manifest, false);
}
