#include "changes.h"

#include <string.h>

static string_vector sorted_copy(string_vector values)
{
    string_vector copy = {0};

    PUSH_ALL(copy, values);
    SORT(copy, compare_strings);
    return copy;
}

/* "-old +new", or NULL if both have the same items. */
static const char *compare_lists(string_vector before, string_vector after)
{
    struct buffer text = {0};

    before = sorted_copy(before);
    after = sorted_copy(after);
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
    return text.length ? text.text + 1 : NULL;
}

/* "old -> new", or NULL if they are the same. */
static const char *compare_single(string_vector before, string_vector after)
{
    const char *old = before.count ? before.items[0] : "(none)";
    const char *new = after.count ? after.items[0] : "(none)";

    return strcmp(old, new) == 0 ? NULL : format_string("%s -> %s", old, new);
}

bool same_values(const void *a, const void *b, const struct key *key)
{
    FOR_PLATFORMS (platform, ALL_PLATFORMS)
        if (compare_lists(key_values(a, key, platform), key_values(b, key, platform)))
            return false;
    return true;
}

/* `name` is the entry's or the list's, with a space after it, or "". */
static void compare_key(string_vector *lines, const char *name, const struct key *key,
                        const void *before, const void *after)
{
    FOR_PLATFORMS (platform, key_is_by_platform(key) ? ALL_PLATFORMS : ONLY(PLATFORM_LINUX)) {
        const char *change = (key_is_list(key) ? compare_lists : compare_single)(
            key_values_or_default(before, key, platform),
            key_values_or_default(after, key, platform));

        if (!change || key->is_never_drift ||
            ((key->type == KEY_FOLDER || key->type == KEY_TARGETS) &&
             !library_has_file(after, platform)))
            continue;
        if (key_is_by_platform(key))
            PUSH(*lines, format_string("~ %s%s (%s): %s", name, key->name,
                                       platform_words[platform].name, change));
        else
            PUSH(*lines, format_string("~ %s%s: %s", name, key->name, change));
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

    FOR_KEYS (key, &manifest_type)
        if (key->type != KEY_LISTS) /* each has lines of its own below */
            compare_key(&lines, "", key, before, after);
    for (size_t i = 0; i < after->sorted.count; i++) {
        const struct library *library = after->sorted.items[i];
        const struct library *old = map_get(&before->by_name, library->name);
        const struct object_type *type = library->is_list ? &list_type : &entry_type;
        const char *name = format_string("%s ", library->name);

        if (!old)
            PUSH(lines, format_string("+ %s%s", library->name, describe_files(library)));
        if (old || library->is_list)
            FOR_KEYS (key, type)
                compare_key(&lines, name, key, old ? old : &(struct library){0}, library);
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
