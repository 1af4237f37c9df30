/* Telling what a person has written in a manifest from what a scan has. */
#include "stages.h"

#include "changes.h"

#include <string.h>

void seed_entry(struct library *library, const char *file, enum platform platform)
{
    if (rocload_is_common(format_of(platform), file))
        library->reuse = YES;
}

const char *find_edited_key(const struct library *library)
{
    struct library seeded = {.name = library->name};

    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (library_has_file(library, platform))
            seed_entry(&seeded, library->file[platform], platform);
    FOR_KEYS (key, &entry_type)
        if (key->owner == OWNER_PERSON && !same_values(library, &seeded, key))
            return key->name;
    return NULL;
}

/* A scan names an entry by the stem of its file, with the version if two collide. */
static bool has_made_up_name(const struct library *library)
{
    char versioned[ROCLOAD_NAME_MAX];

    FOR_PLATFORMS (platform, ALL_PLATFORMS) {
        if (!library_has_file(library, platform))
            continue;
        rocload_versioned_stem(library->file[platform], versioned);
        if (strcmp(library->name, stem_of(library->file[platform])) == 0 ||
            strcmp(library->name, versioned) == 0 || rocload_has_hash(library->name))
            return true;
    }
    return false;
}

/* A scan's own keys may hold a person's choice too: one that the tree still allows, and that the
 * scan did not make; or a file on a platform that it has not looked at. */
static const char *find_choice(const struct library *old, const struct library *fresh,
                               const struct platform_scan *scan, enum platform platform)
{
    const char *file = old->file[platform];
    const char *directory = old->directory.on[platform];
    const struct file *found;

    if (!file || (fresh && fresh->file[platform] == file))
        return NULL;
    if (!*file || !scan || library_has_pattern(old, platform))
        return platform_words[platform].file_key;
    if (!fresh || !fresh->file[platform] || strcmp(fresh->file[platform], file) != 0)
        return NULL;
    if (strcmp(old->package->name, fresh->package->name) != 0)
        return "package";
    found = match_name(scan->tree, platform, file, old).file;
    if (directory && found && strcmp(found->directory, directory) == 0 &&
        found != entry_of(scan, fresh)->match.file)
        return "directory";
    return NULL;
}

static const char *find_edit_of_entry(const struct library *old, const struct scan_result *result)
{
    const struct library *fresh = map_get(&result->manifest->by_name, old->name);
    const char *edit = find_edited_key(old);

    if (old->derived != UNSET) /* so a person chose the others */
        return "derived";
    if (!old->package || !library_has_any_file(old) || (!fresh && !has_made_up_name(old)))
        return "name";
    if (old->targets.is_given && fresh && !fresh->targets.is_given)
        return "targets";
    if (old->directory.comment || old->targets.comment || old->code_hash.comment ||
        old->reference_comments[ROCLOAD_EDGE_IMPORT] || old->reference_comments[ROCLOAD_EDGE_OPEN])
        return "comment";
    FOR_PLATFORMS (platform, edit ? 0 : ALL_PLATFORMS)
        edit = find_choice(old, fresh, result->scans[platform], platform);
    return edit;
}

const char *find_manual_edit(const struct manifest *old, const struct scan_result *result)
{
    const struct manifest *fresh = result->manifest;
    const char *edit = NULL;

    /* A scan's own key may change, but a value that would only vanish was somebody's to set. */
    FOR_KEYS (key, &manifest_type)
        if (key_values(old, key, PLATFORM_LINUX).count > 0 && !same_values(old, fresh, key) &&
            (key->owner == OWNER_PERSON || key_values(fresh, key, PLATFORM_LINUX).count == 0))
            return key->name;
    if (old->has_roots) /* even none */
        return "roots";
    for (size_t i = 0; i < old->lists.count; i++)
        if (old->lists.items[i]->reference_comments[ROCLOAD_EDGE_DEPENDENCY])
            return "comment";
    for (size_t i = 0; !edit && i < old->libraries.count; i++)
        edit = find_edit_of_entry(old->libraries.items[i], result);
    return edit;
}
