/* Telling what a person has written in a manifest from what a scan has. */
#include "stages.h"

#include "keys.h"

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
    /* These are of the form that a scan adds. */
    for (size_t i = 0; library->file[PLATFORM_LINUX] && i < library->aliases.count; i++)
        if (is_unversioned_name(library->aliases.items[i],
                                format_string("%s.", library->file[PLATFORM_LINUX])))
            PUSH(seeded.aliases, library->aliases.items[i]);
    FOR_KEYS (key, &entry_type)
        if (key->owner == OWNER_PERSON && !same_values(library, &seeded, key))
            return key->name;
    return NULL;
}

/* Those that no key of the entry's own shows. */
static size_t count_inner_comments(const struct library *library)
{
    size_t count = 0;

    if (!library)
        return 0;
    FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
        count += reference->comment != NULL;
    for (size_t i = 0; i < EDGE_KINDS; i++)
        count += library->reference_comments[i] != NULL;
    return count + !!library->directory.comment + !!library->targets.comment +
           !!library->code_hash.comment;
}

static const char *describe_key(const struct library *library, const char *key)
{
    return format_string("the \"%s\" of \"%s\"", key, library->name);
}

const char *find_dropped_work(const struct manifest *before, const struct manifest *after)
{
    FOR_EACH (const struct library *, old, before->sorted) {
        const struct library *kept = map_get(&after->by_name, old->name);
        const char *key = kept ? NULL : find_edited_key(old);

        /* No later scan goes by the pattern of a platform that the entry is off. */
        FOR_PLATFORMS (platform, key ? 0 : ALL_PLATFORMS)
            if (library_has_file(old, platform) && !(kept && library_has_file(kept, platform)) &&
                (library_has_pattern(old, platform) || old->pattern[platform]))
                key = platform_words[platform].file_key;
        if (!key && count_inner_comments(old) > count_inner_comments(kept))
            key = "comment";
        if (key)
            return describe_key(old, key);
    }
    return NULL;
}

/* A file with no checksum, and a scan that has a manifest */

/* Whether `other`, which may be NULL, has each of the old values, or a pattern for it. */
static bool has_values(const void *other, const void *old, const struct key *key)
{
    FOR_PLATFORMS (platform, ALL_PLATFORMS) {
        string_vector values = key_values(old, key, platform);

        FOR_EACH (const char *, value, values)
            if (!other || !matches_any(key_values(other, key, platform), PLATFORM_LINUX, value))
                return false;
    }
    return true;
}

/* A file on a platform that this scan has not looked at, and that the manifest does not name. */
static const char *find_unscanned_file(const struct library *old, const struct library *original,
                                       const struct scan_result *result)
{
    FOR_PLATFORMS (platform, ALL_PLATFORMS & ~result->platforms)
        if (old->file[platform] && (!original->file[platform] ||
                                    strcmp(old->file[platform], original->file[platform]) != 0))
            return platform_words[platform].file_key;
    return NULL;
}

/* An earlier scan of `source` has nothing of a person's that `source` lacks. */
static const char *find_extra_work(const struct library *old, const struct manifest *source,
                                   const struct scan_result *result)
{
    const struct library *original = map_get(&source->by_name, old->name);
    const struct library *fresh = map_get(&result->manifest->by_name, old->name);
    const struct object_type *type = old->is_list ? &list_type : &entry_type;

    if (count_inner_comments(old) > count_inner_comments(original))
        return "comment";
    if (!original) /* such a list is a consumer's */
        return old->is_list ? NULL : old->derived == YES ? find_edited_key(old) : "name";
    FOR_KEYS (key, type)
        if (key->owner == OWNER_PERSON && !has_values(original, old, key) &&
            !has_values(fresh, old, key))
            return key->name;
    return find_unscanned_file(old, original, result);
}

/* A file with no checksum, and a scan of every library */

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
    found = match_name(scan, file, old).file;
    if (directory && found && strcmp(found->directory, directory) == 0 &&
        found != record_of(scan, fresh->name)->match.file)
        return "directory";
    return NULL;
}

static const char *find_edit_of_entry(const struct library *old, const struct scan_result *result)
{
    const struct library *fresh = map_get(&result->manifest->by_name, old->name);
    const char *edit = find_edited_key(old);

    if (count_inner_comments(old) > 0)
        return "comment";
    if (old->is_list) /* a consumer's */
        return NULL;
    if (old->derived != UNSET) /* so a person chose the others */
        return "derived";
    if (!old->package || !library_has_any_file(old) || (!fresh && !has_made_up_name(old)))
        return "name";
    if (old->targets.is_given && fresh && !fresh->targets.is_given)
        return "targets";
    FOR_PLATFORMS (platform, edit ? 0 : ALL_PLATFORMS)
        edit = find_choice(old, fresh, result->scans[platform], platform);
    return edit;
}

static bool is_selection(const struct manifest *old, const struct manifest *fresh)
{
    FOR_EACH (struct library *, library, old->libraries)
        if (!map_get(&fresh->by_name, library->name))
            return false;
    return old->libraries.count < fresh->libraries.count;
}

const char *find_manual_edit(const struct manifest *old, const struct manifest *source,
                             const struct scan_result *result)
{
    const struct manifest *fresh = result->manifest;

    /* A scan's own key may change, but a value that would only vanish was somebody's to set. */
    FOR_KEYS (key, &manifest_type)
        if (!has_values(fresh, old, key) &&
            (key->owner == OWNER_PERSON || key_values(fresh, key, PLATFORM_LINUX).count == 0))
            return format_string("its \"%s\"", key->name);
    if (old->has_roots && (!fresh->has_roots || (old->roots.count == 0 && fresh->roots.count > 0)))
        return "its \"roots\"";
    FOR_EACH (const struct library *, library, old->sorted) {
        const char *key =
            source ? find_extra_work(library, source, result) : find_edit_of_entry(library, result);

        /* Any of them may be a person's, whatever its form. */
        if (!key && !has_values(map_get(&fresh->by_name, library->name), library,
                                find_key(&entry_type, "aliases")))
            key = "aliases";
        if (key)
            return describe_key(library, key);
    }
    return !source && is_selection(old, fresh) ? "its choice of libraries" : NULL;
}
