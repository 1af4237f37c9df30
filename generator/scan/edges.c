/* Finding what each binary needs from the tree. */
#include "survey.h"

#include <string.h>

static bool is_system_name(const struct survey *survey, const char *name)
{
    string_vector patterns = survey->manifest->system;

    for (size_t i = 0; i < patterns.count; i++)
        if (rocload_match(patterns.items[i], name, survey->platform == PLATFORM_WINDOWS))
            return true;
    return rocload_is_system(format_of(survey->platform), name);
}

static void add_edge(struct survey *survey, struct entry *from, struct entry *to,
                     enum edge_kind kind)
{
    if (to == from)
        return;
    PUSH(from->edges, ((struct found_edge){to, kind}));
    reach_entry(survey, to, from);
}

static void report_unresolved(struct survey *survey, const char *importer, const char *name)
{
    struct match match = match_name(survey->tree, survey->platform, name, NULL);
    const struct file *other = find_near_name(survey->tree, survey->platform, name);

    if (match.unusable)
        report(load_severity(survey), NOWHERE, "%s imports %s, but %s is %s; install it again",
               importer, name, file_label(survey->tree, match.unusable),
               describe_unusable(match.unusable));
    else if (other && other->binary->soname && strcmp(other->binary->soname, name) == 0)
        report(load_severity(survey), NOWHERE,
               "%s imports %s, which is the SONAME of %s but no file's name; add a link of that "
               "name beside it",
               importer, name, file_label(survey->tree, other));
    else if (other)
        report(load_severity(survey), NOWHERE,
               "%s imports %s, but the tree has %s; rebuild it against this release", importer,
               name, file_label(survey->tree, other));
    else
        report(
            load_severity(survey), NOWHERE,
            "%s imports %s, which is neither in the tree nor part of %s; ship it, or list it under "
            "\"system\" if every machine has it",
            importer, name, survey->platform == PLATFORM_WINDOWS ? "Windows" : "glibc");
}

/* A preload stands in for an import only if the library's SONAME is the very name imported. */
static bool is_misnamed(const struct survey *survey, const struct file *provider, const char *name)
{
    return survey->platform == PLATFORM_LINUX && provider &&
           (!provider->binary->soname || strcmp(provider->binary->soname, name) != 0);
}

/* It is only a warning if the importer's own search path may find the file. */
static void report_soname(const struct survey *survey, const char *importer, const char *name,
                          const struct file *provider, bool may_find)
{
    const char *soname = provider->binary->soname;

    report(may_find ? SEVERITY_WARNING : load_severity(survey), NOWHERE,
           "preloading cannot satisfy %s, which imports %s: %s has %s%s; relink it with "
           "-Wl,-soname,%s, or relink its importer against it",
           importer, name, file_label(survey->tree, provider), soname ? "the SONAME " : "no SONAME",
           soname ? soname : "", name);
}

/* Unlike rocload_path_name(), it gives the same on a Windows host. */
static const char *last_component(const char *import)
{
    return strrchr(import, '/') ? strrchr(import, '/') + 1 : import;
}

static void check_path_import(const struct survey *survey, const char *importer, const char *import)
{
    if (!rocload_match("$*ORIGIN*", import, 0))
        report(
            load_severity(survey), NOWHERE,
            "%s imports %s, a path that %s and that no preload can satisfy; give %s a SONAME and "
            "relink, or use patchelf --replace-needed",
            importer, import, import[0] == '/' ? "is absolute" : "depends on the working directory",
            last_component(import));
}

static void follow_import(struct survey *survey, struct entry *entry, const char *import,
                          bool at_load)
{
    const struct file *file = entry->match.file;
    const char *name = last_component(import);
    struct entry *target;

    if (name != import)
        check_path_import(survey, file_label(survey->tree, file), import);
    if (is_system_name(survey, name))
        return;
    target = entry_for_name(survey, name);
    if (target)
        add_edge(survey, entry, target, EDGE_IMPORT);
    if (target && name == import && is_misnamed(survey, target->match.file, name))
        report_soname(survey, file_label(survey->tree, file), name, target->match.file,
                      search_path_reaches(file, target->match.file));
    if (target && !target->match.file && at_load &&
        (target->library->optional == YES || survey->options->drop_missing))
        report(load_severity(survey), NOWHERE,
               "%s cannot load without %s, which is absent; install it",
               file_label(survey->tree, file), name);
    if (!target && !rocload_is_compiler_runtime(format_of(survey->platform), name))
        report_unresolved(survey, file_label(survey->tree, file), name);
}

struct opener {
    struct survey *survey;
    struct entry *entry;
    enum edge_kind kind;
    const struct map *own_files; /* a consumer's, or NULL */
};

static bool is_ignored(const struct library *library, const struct entry *target, const char *name)
{
    for (size_t i = 0; library && i < library->ignore.count; i++) {
        const char *ignored = library->ignore.items[i];

        if (rocload_match(ignored, name, true) || strcmp(ignored, stem_of(name)) == 0 ||
            (target->library && strcmp(ignored, target->library->name) == 0))
            return true;
    }
    return false;
}

static void follow_opened(void *context, const char *name)
{
    const struct opener *opener = context;
    struct survey *survey = opener->survey;
    rocload_format format = format_of(survey->platform);
    struct entry *target;

    if (rocload_format_of_name(name) != format || is_system_name(survey, name) ||
        rocload_is_driver(format, name) || (opener->own_files && map_get(opener->own_files, name)))
        return;
    target = entry_for_name(survey, name);
    /* A link such as libx.so is no library's name, and no preload could stand for it. */
    if (!target ||
        (target->match.file && !rocload_same_name(format, target->match.file->name, name)) ||
        is_ignored(opener->entry->library, target, name))
        return;
    for (size_t i = 0; i < opener->entry->edges.count; i++)
        if (opener->entry->edges.items[i].to == target)
            return;
    add_edge(survey, opener->entry, target, opener->kind);
}

/* Reaches what the manifest says that a library needs, where the scan will not say it afresh. */
static void follow_references(struct survey *survey, struct entry *entry)
{
    for (size_t i = 0; entry->library && i < entry->library->references.count; i++) {
        const struct reference *reference = &entry->library->references.items[i];
        bool kept = reference->kind == EDGE_DEPENDENCY || !entry->match.file ||
                    (reference->kind == EDGE_OPEN && survey->options->imports_only);
        struct entry *target = entry_of(survey, reference->target);

        if (!kept || !(reference->platforms & ONLY(survey->platform)))
            continue;
        target->is_declared |= reference->kind == EDGE_DEPENDENCY && !reference->optional &&
                               (entry->match.file || entry->library->is_list);
        reach_entry(survey, target, entry);
    }
}

static void follow_entry(struct survey *survey, struct entry *entry)
{
    const struct binary *binary = entry->match.file ? entry->match.file->binary : NULL;

    /* An optional library that is absent keeps its edges, and they keep their targets. */
    if (binary || entry->library->is_list ||
        (entry->library->optional == YES && library_has_file(entry->library, survey->platform)))
        follow_references(survey, entry);
    if (!binary)
        return;
    for (size_t i = 0; i < binary->imports.count; i++)
        follow_import(survey, entry, binary->imports.items[i], i < binary->needed_count);
    if (!survey->options->imports_only)
        visit_opened_names(&survey->tree->reader, binary, follow_opened,
                           &(struct opener){survey, entry, EDGE_OPEN, NULL});
}

/* Consumers */

static void follow_consumer_import(struct opener *opener, const struct binary *binary,
                                   const char *import)
{
    struct survey *survey = opener->survey;
    const char *name = last_component(import);
    struct entry *target;

    if (is_system_name(survey, name) || map_get(opener->own_files, name))
        return;
    target = entry_for_name(survey, name);
    /* A consumer has other libraries too, so an unknown name matters only if it is the tree's. */
    if (!target && find_near_name(survey->tree, survey->platform, name))
        report_unresolved(survey, binary->path, name);
    else if (!target && map_get(&survey->by_file, name) && !survey->options->drop_missing)
        error_at(NOWHERE,
                 "%s imports %s, which the tree no longer has; install it, or pass --drop-missing",
                 binary->path, name);
    if (!target)
        return;
    add_edge(survey, opener->entry, target, EDGE_DEPENDENCY);
    if (name != import)
        check_path_import(survey, binary->path, import);
    else if (is_misnamed(survey, target->match.file, name))
        report_soname(survey, binary->path, name, target->match.file, binary->search_path != NULL);
}

static void follow_consumer(struct opener *opener, const struct binary *binary)
{
    for (size_t i = 0; i < binary->imports.count; i++)
        follow_consumer_import(opener, binary, binary->imports.items[i]);
    if (!opener->survey->options->imports_only)
        visit_opened_names(&opener->survey->tree->reader, binary, follow_opened, opener);
}

static void follow_consumers(struct survey *survey, struct entry *list)
{
    const struct consumers *consumers = map_get(survey->consumers, list->library->name);

    for (size_t i = 0; consumers && i < consumers->binaries.count; i++) {
        if (consumers->binaries.items[i]->platform != survey->platform)
            continue;
        list->is_rewritten = true;
        follow_consumer(&(struct opener){survey, list, EDGE_DEPENDENCY,
                                         &consumers->own_files[survey->platform]},
                        consumers->binaries.items[i]);
    }
}

static void reach_everything(struct survey *survey)
{
    for (size_t i = 0; i < survey->tree->folders.count; i++) {
        file_vector files = survey->tree->folders.items[i]->libraries;

        for (size_t j = 0; j < files.count; j++) {
            struct file *file = files.items[j];

            if (file->binary->platform == survey->platform && !is_system_name(survey, file->name) &&
                !(file->binary->soname && is_system_name(survey, file->binary->soname)) &&
                is_own_name(survey->tree, file))
                reach_entry(survey, entry_for_name(survey, file->name), NULL);
        }
    }
}

void follow_edges(struct survey *survey)
{
    const struct manifest *manifest = survey->manifest;

    if (survey->options->everything)
        reach_everything(survey);
    for (size_t i = 0; i < manifest->libraries.count && !survey->options->everything; i++)
        if (manifest->libraries.items[i]->derived != YES)
            reach_entry(survey, entry_of(survey, manifest->libraries.items[i]), NULL);
    for (size_t i = 0; i < manifest->lists.count; i++) {
        struct entry *list = entry_of(survey, manifest->lists.items[i]);

        follow_consumers(survey, list);
        if (!list->is_rewritten)
            reach_entry(survey, list, NULL);
    }
    /* A new file waits until the known ones are done, so that it cannot take over an entry whose
     * old file is still needed. Then it is followed with the `ignore` and `dependencies` it has
     * gained. */
    for (size_t next = 0; next < survey->reached.count;) {
        entry_vector waiting = {0};

        for (; next < survey->reached.count; next++) {
            progress(next, survey->reached.count, "following libraries");
            if (survey->reached.items[next]->library)
                follow_entry(survey, survey->reached.items[next]);
            else
                PUSH(waiting, survey->reached.items[next]);
        }
        adopt_renamed_files(survey, waiting);
        for (size_t i = 0; i < waiting.count; i++) {
            progress(next - waiting.count + i, survey->reached.count, "following libraries");
            follow_entry(survey, waiting.items[i]);
        }
    }
}
