/* Finding what each binary needs from the tree. */
#include "stages.h"

#include <string.h>

/* Imports and run-time loads */

/* Whether the OS has it, or the record is of a list whose consumers ship it. */
static bool is_system_or_own(const struct platform_scan *scan, const struct record *record,
                             const char *name)
{
    return is_system_library(scan->manifest, scan->platform, name) ||
           (record->consumers && map_get(&record->consumers->own_files[scan->platform], name));
}

/* What a list's consumers need, in whichever way, is a member of the list. */
static void add_edge(struct platform_scan *scan, struct record *from, struct record *to,
                     enum edge_kind kind)
{
    if (to == from)
        return;
    PUSH(from->edges, ((struct found_edge){to, from->consumers ? EDGE_DEPENDENCY : kind}));
    reach_record(scan, to, from);
}

static void report_unresolved(struct platform_scan *scan, const char *importer, const char *name)
{
    struct match match = match_name(scan, name, NULL);
    const struct file *other = find_near_name(scan, name);

    if (match.unusable)
        report(scan->options->load_severity, NOWHERE,
               "%s imports %s, but %s is %s; install it again", importer, name,
               file_label(match.unusable), describe_unusable(match.unusable));
    else if (other && other->binary->soname && strcmp(other->binary->soname, name) == 0)
        report(scan->options->load_severity, NOWHERE,
               "%s imports %s, which is the SONAME of %s but no file's name; add a link of that "
               "name beside it",
               importer, name, file_label(other));
    else if (other)
        report(scan->options->load_severity, NOWHERE,
               "%s imports %s, but the tree has %s; rebuild it against this release", importer,
               name, file_label(other));
    else
        report(
            scan->options->load_severity, NOWHERE,
            "%s imports %s, which is neither in the tree nor part of %s; ship it, or list it under "
            "\"system\" or \"prerequisites\" if every machine has it",
            importer, name, scan->platform == PLATFORM_WINDOWS ? "Windows" : "glibc");
}

/* Notes which file an import means. Whether the loader will come to it is for check_loads(), and
 * needs asking only if the preload by itself does not settle it. */
static void add_import(struct platform_scan *scan, struct record *from, struct record *to,
                       const char *import)
{
    struct file *file = to->match.file;

    add_edge(scan, from, to, EDGE_IMPORT);
    if (!file)
        return;
    *map_at(&scan->by_import, last_component(import)) = file;
    from->has_unsatisfied_import |=
        !rocload_preload_satisfies(format_of(scan->platform), file->binary->soname, import);
}

static bool is_only_in_devel(const struct record *record)
{
    return record->match.file && is_devel(record->match.file->folder);
}

/* The list of changes would only call it no longer needed. */
static void warn_if_no_longer_shipped(struct platform_scan *scan, const char *name)
{
    struct record *old = map_get(&scan->by_file, name);

    if (!old || old->is_unshipped ||
        !matches_any(scan->manifest->prerequisites, scan->platform, name))
        return;
    old->is_unshipped = true;
    warn_at(NOWHERE, "%s is no longer in the tree, so each machine must have its own", name);
}

static void follow_import(struct platform_scan *scan, struct record *record, const char *import,
                          bool at_load)
{
    const struct file *file = record->match.file;
    const char *name = last_component(import);
    struct record *target;

    record->has_unsatisfied_import |= name != import;
    if (is_system_or_own(scan, record, name))
        return;
    target = record_for_name(scan, name);
    if (!target) {
        if (!is_from_machine(scan->manifest, scan->platform, name) &&
            !is_from_host(file->binary, file->name, name))
            report_unresolved(scan, file_label(file), name);
        else
            warn_if_no_longer_shipped(scan, name);
        return;
    }
    add_import(scan, record, target, import);
    if (is_only_in_devel(target) && !is_only_in_devel(record))
        warn_at(NOWHERE, ONLY_IN_DEVEL, file_label(file), name);
    if (!target->match.file && at_load &&
        (target->library->optional == YES || scan->options->drop_missing))
        report(scan->options->load_severity, NOWHERE,
               "%s cannot load without %s, which is absent; install it", file_label(file), name);
}

static bool is_ignored(const struct library *library, const struct record *target, const char *name)
{
    for (size_t i = 0; library && i < library->ignore.count; i++) {
        const char *ignored = library->ignore.items[i];

        if (rocload_match(ignored, name, true) || strcmp(ignored, stem_of(name)) == 0 ||
            (target && target->library && strcmp(ignored, target->library->name) == 0))
            return true;
    }
    return false;
}

/* Returns whether a simulated load is to check the name. */
static bool follow_opened(struct platform_scan *scan, struct record *opener, const char *name)
{
    rocload_format format = format_of(scan->platform);
    struct record *target = record_for_name(scan, name);
    struct record *aliased = record_for_alias(scan, name, target);
    bool is_checked;

    target = aliased ? aliased : target;
    if (is_ignored(opener->library, target, name))
        return false;
    /* A consumer's other libraries are not known, so only a name like the tree's can be checked. */
    is_checked = !opener->consumers || find_near_name(scan, name);
    if (!aliased && (!target || (target->match.file &&
                                 !rocload_same_name(format, target->match.file->name, name)))) {
        /* A link such as libx.so.1.2 leads to an entry whose own name does not satisfy it. */
        opener->has_unsatisfied_import |= opener->consumers && is_checked;
        return is_checked;
    }
    if (aliased && !(aliased->library && library_has_alias(aliased->library, name))) {
        aliased->new_alias = name;
        aliased->is_alias_asked |= !opener->is_unasked;
    }
    FOR_EACH (struct found_edge, edge, opener->edges)
        if (edge.to == target)
            return is_checked;
    add_edge(scan, opener, target, EDGE_OPEN);
    return is_checked;
}

/* Of the entry's file, or of one of its consumers. Returns the names that are to be checked. */
static string_vector *follow_runtime_loads(struct platform_scan *scan, struct record *record,
                                           const struct binary *binary)
{
    string_vector names =
        scan->options->imports_only ? (string_vector){0} : read_runtime_loads(binary);
    string_vector *checked = NEW(string_vector);

    FOR_EACH (const char *, name, names)
        if (!is_system_or_own(scan, record, name) && follow_opened(scan, record, name))
            PUSH(*checked, name);
    return checked;
}

/* Reaches what the manifest says that a library needs, where the scan will not say it afresh. */
static void follow_references(struct platform_scan *scan, struct record *record)
{
    for (size_t i = 0; record->library && i < record->library->references.count; i++) {
        const struct reference *reference = &record->library->references.items[i];
        bool kept = reference->kind == EDGE_DEPENDENCY || !record->match.file ||
                    (reference->kind == EDGE_OPEN && scan->options->imports_only);
        struct record *target = record_of(scan, reference->target->name);

        if (!(reference->platforms & ONLY(scan->platform)))
            continue;
        if (kept) {
            target->is_declared |= reference->kind == EDGE_DEPENDENCY && !reference->optional &&
                                   (record->match.file || record->library->is_list);
            reach_record(scan, target, record);
        } else if (reference->kind == EDGE_OPEN && target->is_for_other_gpu) {
            add_edge(scan, record, target, EDGE_OPEN);
        }
    }
}

static void follow_record(struct platform_scan *scan, struct record *record)
{
    const struct binary *binary = record->match.file ? record->match.file->binary : NULL;

    if (record->consumers) /* another list names it, and its old members count for nothing */
        return;
    /* An optional library that is absent keeps its edges, and they keep their targets. */
    if (binary || record->library->is_list || record->is_for_other_gpu ||
        (record->library->optional == YES && library_has_file(record->library, scan->platform)))
        follow_references(scan, record);
    if (!binary)
        return;
    for (size_t i = 0; i < binary->imports.count; i++)
        follow_import(scan, record, binary->imports.items[i], i < binary->needed_count);
    record->opened_names = follow_runtime_loads(scan, record, binary);
}

/* Consumers */

/* Whether the tree has another version of it. A bundled copy with a hash is the consumer's own. */
static bool is_near_miss(const struct platform_scan *scan, const char *name)
{
    const struct file *other = find_near_name(scan, name);

    return other && !rocload_is_inbox_dll(name) &&
           rocload_has_hash(other->name) == rocload_has_hash(name);
}

static void follow_consumer_import(struct platform_scan *scan, struct record *list,
                                   const struct binary *binary, const char *import)
{
    const char *name = last_component(import);
    struct record *target;

    if (is_system_or_own(scan, list, name))
        return;
    target = record_for_name(scan, name);
    if (target) {
        add_import(scan, list, target, import);
        if (is_only_in_devel(target))
            warn_at(NOWHERE, ONLY_IN_DEVEL, binary->path, name);
    } else if (is_near_miss(scan, name)) {
        report_unresolved(scan, binary->path, name);
    } else if (is_provided_to_consumer(scan->manifest, scan->platform, name)) {
        return;
    } else if (map_get(&scan->by_file, name) && !scan->options->drop_missing) {
        error_at(NOWHERE,
                 "%s imports %s, which the tree no longer has; install it, or pass --drop-missing",
                 binary->path, name);
    } else if (!is_shipped_with(binary, name)) {
        warn_at(NOWHERE,
                "%s imports %s, which is in none of the packages; ship it, or list it under "
                "\"system\" if every machine has it",
                binary->path, name);
    }
}

static void follow_consumers(struct platform_scan *scan, struct record *list)
{
    FOR_EACH (const struct binary *, binary, list->consumers->binaries) {
        if (binary->platform != scan->platform)
            continue;
        FOR_EACH (const char *, import, binary->imports)
            follow_consumer_import(scan, list, binary, import);
        *map_at(&list->opened_by_consumer, binary->path) = follow_runtime_loads(scan, list, binary);
    }
}

/* A new file waits until the known ones are done, so that it cannot take over an entry whose old
 * file is still needed. Then it is followed with the `ignore` and `dependencies` it has gained. */
static void follow_reached(struct platform_scan *scan, size_t next)
{
    while (next < scan->reached.count) {
        record_vector waiting = {0};

        for (; next < scan->reached.count; next++) {
            progress(next, scan->reached.count, "following libraries");
            if (scan->reached.items[next]->library)
                follow_record(scan, scan->reached.items[next]);
            else
                PUSH(waiting, scan->reached.items[next]);
        }
        adopt_renamed_files(scan, waiting);
        for (size_t i = 0; i < waiting.count; i++) {
            progress(next - waiting.count + i, scan->reached.count, "following libraries");
            follow_record(scan, waiting.items[i]);
        }
    }
}

/* A table has one file of a name. While there is none to prefer, report_files() says so. */
static void warn_of_name_clash(const struct record *record, const struct file *file)
{
    const struct file *taken = record->match.file;

    if (taken && !record->match.other_copy && !file->is_other_machine &&
        !same_bytes(taken->binary, file->binary))
        warn_at(NOWHERE, "%s is left out and not checked, since %s has its name; rename one",
                file_label(file), file_label(taken));
}

static void reach_files(struct platform_scan *scan, file_vector files)
{
    FOR_EACH (struct file *, file, files) {
        struct record *record = record_for_name(scan, file->name);

        /* Both concern only derived entries, and a scan with no manifest makes none. */
        if (!scan->options->has_no_manifest) {
            warn_of_name_clash(record, file);
            record->is_offered |= is_public(scan, file);
        }
        record->is_unasked |= !record->reached;
        reach_record(scan, record, NULL);
    }
}

void follow_edges(struct platform_scan *scan)
{
    const struct manifest *manifest = scan->manifest;
    size_t asked;

    FOR_EACH (struct library *, library, manifest->libraries)
        if (library->derived != YES ||
            (manifest->all == YES && record_of(scan, library->name)->is_for_other_gpu))
            reach_record(scan, record_of(scan, library->name), NULL);
    if (scan->options->has_no_manifest)
        reach_files(scan, list_every_library(scan));
    FOR_EACH (struct record *, list, scan->lists) {
        if (list->consumers)
            follow_consumers(scan, list);
        else
            reach_record(scan, list, NULL);
    }
    follow_reached(scan, 0);
    if (!takes_other_libraries(manifest, scan->options))
        return;
    asked = scan->reached.count;
    reach_files(scan, list_other_libraries(scan));
    follow_reached(scan, asked);
}
