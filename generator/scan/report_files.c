/* What to say of an entry whose file is not there, or not clear. */
#include "stages.h"

#include "files.h"
#include "overlay.h"

static void report_ambiguous(const struct platform_scan *scan, const struct entry *entry)
{
    const struct match *match = &entry->match;
    const char *first = file_label(match->file);
    const char *second = file_label(match->other_copy);
    const char *name = entry->library ? entry->library->name : stem_of(match->file->name);
    struct location location = entry->library ? entry->library->location : NOWHERE;

    if (entry->is_unasked)
        warn_at(NOWHERE, "%s and %s are different files of one name; the first is used", first,
                second);
    else if (!rocload_same_name(format_of(scan->platform), match->file->name,
                                match->other_copy->name))
        error_at(location, "\"%s\" could be %s or %s; remove one, or write the exact \"%s\"", name,
                 first, second, platform_words[scan->platform].file_key);
    else
        error_at(location,
                 "%s and %s are different files of one name; choose with \"%s\" in %s entry \"%s\"",
                 first, second,
                 match->file->folder == match->other_copy->folder ? "directory" : "package",
                 entry->library ? "the" : "a new", name);
}

/* Which of two that are installed at one path is left there depends on their order. */
static void report_overwritten(const struct platform_scan *scan, const struct file *file)
{
    string_vector sources = {0};

    if (scan->options->roots.count > 1)
        sources = overlay_sources(real_path(file_path(file)));
    for (size_t i = 1; i < sources.count; i++)
        if (!same_bytes(file->binary, read_binary(&scan->tree->files_read, sources.items[i])))
            error_at(NOWHERE, "%s and %s are different files for one place; leave one out",
                     sources.items[0], sources.items[i]);
}

static const char *nearest_stem(const struct platform_scan *scan, const char *name)
{
    struct suggestion suggestion = {.word = name};
    file_vector files;

    if (errors_capped())
        return "";
    files = libraries_of_platform(scan);
    FOR_EACH (struct file *, file, files)
        suggestion_offer(&suggestion, file->stem);
    return suggestion.best ? format_string(" (the nearest is \"%s\")", suggestion.best) : "";
}

void report_missing(const struct platform_scan *scan, const struct entry *entry)
{
    const struct library *library = entry->library;
    const struct package *package = library->package;
    const char *dependent =
        entry->dependent && entry->dependent->library
            ? format_string(", needed by \"%s\",", entry->dependent->library->name)
            : "";
    const char *file = library->file[scan->platform];
    const char *not_for_platform =
        format_string("write \"%s\": null if it is not for %s",
                      platform_words[scan->platform].file_key, platform_words[scan->platform].name);

    if (package && package->hint && !package_folder(scan->tree, package))
        error_at(
            library->location,
            "\"%s\"%s is missing: package \"%s\" is not in %s; try: %s, or pass --drop-missing",
            library->name, dependent, package->name, scan->tree->label,
            rocload_fit_hint(package->hint, scan->tree->root, false));
    else if (file)
        error_at(
            library->location,
            "\"%s\"%s is missing: there is no %s in %s; install it, mark it \"optional\", scan "
            "with --drop-missing, or %s",
            library->name, dependent, file, scan->tree->label, not_for_platform);
    else
        error_at(library->location,
                 "\"%s\"%s is missing: there is no library with the stem \"%s\" in %s%s; install "
                 "it, mark it \"optional\", or %s",
                 library->name, dependent, library->name, scan->tree->label,
                 nearest_stem(scan, library->name), not_for_platform);
}

bool report_doubtful_match(const struct platform_scan *scan, const struct entry *entry)
{
    const struct match *match = &entry->match;
    const struct library *library = entry->library;

    if (match->other_copy)
        report_ambiguous(scan, entry);
    else if (match->file || !has_any_file(match))
        return false;
    else if (match->unusable)
        error_at(library->location, "\"%s\": %s is %s; install it again", library->name,
                 file_label(match->unusable), describe_unusable(match->unusable));
    else
        error_at(library->location,
                 "\"%s\" is not in package \"%s\" but at %s; ship it there, or %sset its "
                 "\"package\" to \"%s\"",
                 library->name, library->package->name, file_label(match->elsewhere),
                 is_devel(match->elsewhere->folder) ? "" : "give each platform an entry, and ",
                 match->elsewhere->folder->package);
    return true;
}

bool may_stay_missing(const struct platform_scan *scan, const struct entry *entry)
{
    const struct library *library = entry->library;

    if (entry->is_for_other_gpu)
        return true;
    if (library->optional == YES)
        return !(scan->options->drop_missing && library_has_pattern(library, scan->platform));
    /* Kept only by the old edges of an absent library, or by `opens` that were not looked at. */
    return library->derived == YES && !entry->is_declared;
}

const struct file *first_file(const struct platform_scan *scan)
{
    for (size_t i = 0; i < scan->reached.count; i++)
        if (scan->reached.items[i]->match.file)
            return scan->reached.items[i]->match.file;
    return NULL;
}

void report_files(const struct platform_scan *scan)
{
    FOR_EACH (const struct entry *, entry, scan->reached) {
        if (report_doubtful_match(scan, entry))
            continue;
        if (entry->match.file)
            report_overwritten(scan, entry->match.file);
        else if (library_has_file(entry->library, scan->platform) &&
                 !may_stay_missing(scan, entry) && !scan->options->drop_missing)
            report_missing(scan, entry);
    }
    if (!first_file(scan) && error_count() == 0)
        report(scan->options->load_severity, NOWHERE,
               "none of the manifest's libraries is among the %s ones in %s",
               platform_words[scan->platform].name, scan->tree->label);
}
