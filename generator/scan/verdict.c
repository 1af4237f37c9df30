/* What to say of an entry whose file is not there, or not clear. */
#include "survey.h"

static struct place place_of(const struct entry *entry)
{
    return entry->library ? entry->library->place : NOWHERE;
}

static void report_rival(const struct survey *survey, const struct entry *entry)
{
    const struct match *match = &entry->match;
    const char *first = file_label(survey->tree, match->file);
    const char *second = file_label(survey->tree, match->rival);
    const char *name = entry->library ? entry->library->name : stem_of(match->file->name);

    if (survey->options->everything)
        warn_at(NOWHERE, "%s and %s are different files of one name; the first is used", first,
                second);
    else if (!rocload_same_name(format_of(survey->platform), match->file->name, match->rival->name))
        error_at(place_of(entry), "\"%s\" could be %s or %s; remove one, or write the exact \"%s\"",
                 name, first, second, platform_words[survey->platform].file_key);
    else
        error_at(place_of(entry),
                 "%s and %s are different files of one name; choose with \"%s\" in %s entry \"%s\"",
                 first, second,
                 match->file->folder == match->rival->folder ? "directory" : "package",
                 entry->library ? "the" : "a new", name);
}

static const char *nearest_stem(const struct survey *survey, const char *name)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < survey->tree->folders.count && !errors_capped(); i++) {
        file_vector files = survey->tree->folders.items[i]->libraries;

        for (size_t j = 0; j < files.count; j++)
            if (files.items[j]->binary->platform == survey->platform)
                suggestion_offer(&suggestion, files.items[j]->stem);
    }
    return suggestion.best ? format_string(" (the nearest is \"%s\")", suggestion.best) : "";
}

static void report_missing(const struct survey *survey, const struct entry *entry)
{
    const struct library *library = entry->library;
    const struct package *package = library->package;
    const char *user = entry->user && entry->user->library
                           ? format_string(", needed by \"%s\",", entry->user->library->name)
                           : "";
    const char *file = library->file[survey->platform];

    if (package && package->hint && !map_get(&survey->tree->by_package, package->name))
        error_at(
            library->place,
            "\"%s\"%s is missing: package \"%s\" is not in %s; try: %s, or pass --drop-missing",
            library->name, user, package->name, survey->options->root, package->hint);
    else if (file)
        error_at(library->place,
                 "\"%s\"%s is missing: there is no %s in %s; install it, mark it \"optional\", or "
                 "scan with --drop-missing",
                 library->name, user, file, survey->options->root);
    else
        error_at(library->place,
                 "\"%s\"%s is missing: there is no library with the stem \"%s\" in %s%s; install "
                 "it, mark it \"optional\", or write \"%s\": null if it is not for %s",
                 library->name, user, library->name, survey->options->root,
                 nearest_stem(survey, library->name), platform_words[survey->platform].file_key,
                 platform_words[survey->platform].name);
}

static void report_unmatched(const struct survey *survey, const struct entry *entry)
{
    const struct match *match = &entry->match;
    const struct library *library = entry->library;

    if (match->unusable)
        error_at(library->place, "\"%s\": %s is %s; install it again", library->name,
                 file_label(survey->tree, match->unusable), describe_unusable(match->unusable));
    else if (match->elsewhere)
        error_at(library->place,
                 "\"%s\" is not in package \"%s\" but at %s; set its \"package\" to \"%s\"",
                 library->name, library->package->name, file_label(survey->tree, match->elsewhere),
                 match->elsewhere->folder->package->name);
    else if (library_has_file(library, survey->platform) && !may_stay_missing(survey, entry) &&
             !survey->options->drop_missing)
        report_missing(survey, entry);
}

bool may_stay_missing(const struct survey *survey, const struct entry *entry)
{
    const struct library *library = entry->library;

    if (library->optional == YES)
        return !(survey->options->drop_missing && library_has_pattern(library, survey->platform));
    /* Kept only by the old edges of an absent library, or by `opens` that were not looked at. */
    return library->derived == YES && !entry->is_declared;
}

void report_files(const struct survey *survey)
{
    for (size_t i = 0; i < survey->reached.count; i++) {
        const struct entry *entry = survey->reached.items[i];

        if (entry->match.rival)
            report_rival(survey, entry);
        else if (!entry->match.file && !entry->library->is_list)
            report_unmatched(survey, entry);
    }
}

void report_nameless(const struct survey *survey, const struct library *library)
{
    const struct entry *entry = entry_of(survey, library);

    if (!entry->match.unusable && !entry->match.elsewhere)
        report_missing(survey, entry);
}
