/* The libraries that have no entry. */
#include "stages.h"

#include "files.h"

#include <string.h>

/* Libraries that are not the tree's to supply */

const char *last_component(const char *import)
{
    return strrchr(import, '/') ? strrchr(import, '/') + 1 : import;
}

bool is_system_library(const struct manifest *manifest, enum platform platform, const char *name)
{
    return matches_any(manifest->system, platform, name) ||
           rocload_is_system(format_of(platform), name);
}

bool is_from_machine(const struct manifest *manifest, enum platform platform, const char *name)
{
    return matches_any(manifest->prerequisites, platform, name) ||
           rocload_is_compiler_runtime(format_of(platform), name) || rocload_is_inbox_dll(name);
}

bool is_from_host(const struct binary *importer, const char *file, const char *name)
{
    const rocload_language *language = rocload_language_of_library(name);

    return language && language == read_language(importer) &&
           !rocload_is_for_other_version(file, name);
}

bool is_provided_to_consumer(const struct manifest *manifest, enum platform platform,
                             const char *name)
{
    return is_from_machine(manifest, platform, name) || rocload_language_of_library(name);
}

static bool has_file(const char *folder, const char *name)
{
    return rocload_os_probe(join_path(folder, name)) == ROCLOAD_OS_FILE;
}

bool is_shipped_with(const struct binary *binary, const char *name)
{
    const char *folder = folder_of(binary->path);

    FOR_EACH (const char *, element, binary->search_path) {
        size_t token = rocload_token_length(element, "ORIGIN");

        if (token && has_file(format_string("%s%s", folder, element + token), name))
            return true;
    }
    return has_file(folder, name);
}

/* The tree's libraries that no entry asks for: plugins, per-GPU libraries, new public ones */

enum { MACHINE_AMDGPU = 224, MOST_NAMED = 20 };

bool takes_other_libraries(const struct manifest *manifest, const struct scan_options *options)
{
    return !options->has_no_manifest && (options->all || manifest->all == YES);
}

static bool is_own_library(const struct platform_scan *scan, struct file *file)
{
    const char *soname = file->binary->soname;

    return is_library_for(file, scan->platform) &&
           !is_system_library(scan->manifest, scan->platform, file->name) &&
           !(soname && is_system_library(scan->manifest, scan->platform, soname)) &&
           is_own_name(scan, file);
}

file_vector list_every_library(const struct platform_scan *scan)
{
    file_vector all = libraries_of_platform(scan);
    file_vector files = {0};

    FOR_EACH (struct file *, file, all)
        if (is_own_library(scan, file))
            PUSH(files, file);
    return files;
}

/* A root's other top-level folders may be anybody's, and devel repeats the other wheels. */
static bool is_of_sdk(const struct platform_scan *scan, const struct folder *folder)
{
    const struct package *package = map_get(&scan->manifest->packages_by_name, folder->package);

    FOR_EACH (const struct record *, record, scan->reached)
        if (record->match.file && record->match.file->folder == folder && !record->is_unasked &&
            (!is_devel(folder) || (record->library && record->library->derived != YES)))
            return true;
    return !is_devel(folder) && (package || rocload_is_wheel(rocload_path_name(folder->path)));
}

/* A sanitizer's runtime is not for dlopen, since it must come first in a process; nor is a library
 * for the GPU. */
static bool may_become_entry(const struct file *file)
{
    return file->stem && !file->is_fallback && !rocload_match("*clang_rt.*", file->name, 1) &&
           file->binary->machine != MACHINE_AMDGPU;
}

static void report_left_out(const struct platform_scan *scan, const struct file *file)
{
    const char *label = file_label(file);

    if (is_system_library(scan->manifest, scan->platform, file->name))
        return;
    if (file->is_link && rocload_format_of_name(file->name) == format_of(scan->platform) &&
        rocload_os_probe(file_path(file)) == ROCLOAD_OS_ABSENT)
        warn_at(NOWHERE, "%s is a link to nothing, so it is left out", label);
    else if (is_damaged_library(file, scan->platform))
        report(scan->options->load_severity, NOWHERE, "%s is %s; install it again", label,
               describe_unusable(file));
    else if (file->is_foreign && file->binary->platform == scan->platform &&
             !match_name(scan, file->name, NULL).file)
        warn_at(NOWHERE, "%s is %s, so it is left out", label, describe_unusable(file));
}

file_vector list_other_libraries(const struct platform_scan *scan)
{
    file_vector usable = {0};

    FOR_EACH (struct folder *, folder, scan->tree->folders) {
        if (!is_of_sdk(scan, folder))
            continue;
        FOR_EACH (struct file *, file, folder->files) {
            if (!may_become_entry(file))
                continue;
            if (is_own_library(scan, file))
                PUSH(usable, file);
            else
                report_left_out(scan, file);
        }
    }
    return usable;
}

bool is_public(const struct platform_scan *scan, const struct file *file)
{
    return (strcmp(file->directory, platform_words[scan->platform].directory) == 0 ||
            strcmp(file->directory, "lib64") == 0 || strcmp(file->directory, ".") == 0) &&
           !rocload_match("*_gfx*", file->name, 1) &&
           !rocload_is_common(format_of(scan->platform), file->name);
}

static bool is_asked_for(const struct platform_scan *scan, const struct file *file)
{
    const struct record *record = map_get(&scan->by_file, file->name);

    return record && record->reached && !record->is_unasked;
}

static string_vector list_unlisted(const struct platform_scan *scan, const struct folder *folder)
{
    string_vector names = {0};

    if (!is_of_sdk(scan, folder))
        return names;
    FOR_EACH (struct file *, file, folder->files)
        if (may_become_entry(file) && is_public(scan, file) && !is_asked_for(scan, file) &&
            is_own_library(scan, file))
            PUSH(names, file->name);
    return names;
}

void describe_unlisted(const struct platform_scan *scan, string_vector *sentences)
{
    FOR_EACH (const struct folder *, folder, scan->tree->folders) {
        string_vector names = list_unlisted(scan, folder);
        /* A prefix that ROCm shares with other projects has theirs by the hundred. */
        bool is_shared = strcmp(folder->path, scan->tree->root) == 0 &&
                         rocload_os_probe(join_path(folder->path, ".info")) == ROCLOAD_OS_ABSENT;

        if (names.count > 0 && !(is_shared && names.count > MOST_NAMED))
            PUSH(*sentences,
                 format_string("package \"%s\" has no entry for %s; add %s, or scan with --all",
                               folder->package, join_strings(names, ", "),
                               names.count == 1 ? "one" : "those that programs ask for"));
    }
}
