#include "commands.h"

#include "changes.h"
#include "emit.h"
#include "files.h"
#include "lock.h"
#include "manifest.h"

#include <string.h>

/* The files that the command line names. Any may be NULL. */
struct scan_files {
    const char *source, *out, *depfile;
    bool is_update; /* `out` is `source` */
};

/* With no manifest to start from, all that is in the file would be lost. */
static bool is_earlier_scan(const char *path, const struct scan_result *result)
{
    const struct manifest *old;
    const char *edit;
    struct buffer start = {0};

    if (!read_file(path, 0, &start) && start.length == 0) /* as mktemp leaves it */
        return true;
    old = manifest_read_canonical(path);
    edit = old ? find_manual_edit(old, result) : NULL;
    if (!old || edit)
        error_at(NOWHERE,
                 "%s %s, so it is not overwritten; pass it as --manifest too, or remove it", path,
                 edit ? format_string("has what this scan would not write (see its \"%s\")", edit)
                      : "is not as a scan leaves it");
    return old && !edit;
}

/* Adds the manifest to `outputs`, unless a person would lose something, which it reports. */
static void add_manifest(const struct scan_files *files, const struct scan_result *result,
                         bool has_changed, output_vector *outputs)
{
    const struct manifest *manifest = result->manifest;
    bool replaces = files->out && replaces_file(files->out);

    if (replaces && file_has_loose_comments(files->out)) {
        if (has_changed || !files->is_update)
            error_at(NOWHERE,
                     "%s has // or /* */ comments, which overwriting it would lose; move them into "
                     "\"comment\" keys, or write to another file",
                     files->out);
        return;
    }
    if (replaces && !files->source && !is_earlier_scan(files->out, result))
        return;
    if (manifest->has_loose_comments)
        warn_at(NOWHERE,
                "the // and /* */ comments of %s are not in the output; \"comment\" keys are kept",
                manifest->source);
    if (files->out) {
        struct output output = text_output(files->out, manifest_write(manifest).text);

        output.is_update = files->is_update;
        PUSH(*outputs, output);
    } else {
        fputs(manifest_write(manifest).text, stdout);
    }
}

static void add_depfile(const struct scan_files *files, struct scan_result *result,
                        output_vector *outputs)
{
    if (files->source && !files->is_update && strcmp(files->source, "-") != 0)
        PUSH(result->inputs, files->source);
    emit_depfile(files->depfile, files->out, result->inputs, outputs);
    /* One that is an input is a usage error, which finish_outputs() reports. */
    if (!files->source && replaces_file(files->depfile) && !is_earlier_depfile(files->depfile) &&
        !find_replaced_input(*outputs, &result->files_read))
        error_at(NOWHERE,
                 "%s is not a depfile, so it is not overwritten; choose another path, or remove it",
                 files->depfile);
}

static int write_result(const struct arguments *arguments, const struct scan_files *files,
                        struct scan_result *result, bool has_changed)
{
    output_vector outputs = {0};

    add_manifest(files, result, has_changed, &outputs);
    if (files->depfile)
        add_depfile(files, result, &outputs);
    if (error_count() > 0)
        return EXIT_INPUT;
    return finish_outputs(arguments, outputs, result->files_read, files->source);
}

/* `changes` is NULL if there was no manifest to change. */
static void summarise(const struct scan_result *result, const string_vector *changes)
{
    unsigned long libraries = (unsigned long)result->manifest->libraries.count;
    unsigned long count = changes ? (unsigned long)changes->count : 0;
    const char *tally = changes ? ", no changes" : "";

    for (size_t i = 0; i < count; i++)
        note("%s", changes->items[i]);
    for (size_t i = 0; result->manifest->all != YES && i < result->unlisted.count; i++)
        note("rocload: note: %s", result->unlisted.items[i]);
    if (count > 0)
        tally = format_string(", %lu change%s", count, count == 1 ? "" : "s");
    note("rocload: scanned %s: %lu %s%s",
         result->platforms == ALL_PLATFORMS
             ? "linux and windows"
             : platform_words[result->platforms == ONLY(PLATFORM_WINDOWS)].name,
         libraries, libraries == 1 ? "library" : "libraries", tally);
}

static int scan_and_write(const struct arguments *arguments, const struct scan_files *files,
                          const struct scan_options *options)
{
    struct input input = {.manifest = NEW(struct manifest)};
    struct input scanned = {0};
    struct scan_result result;
    string_vector changes = {0};
    int status;

    if (files->source && !read_input(&input, files->source, 0, options))
        return EXIT_INPUT;
    result = scan_tree(input.manifest, options);
    scanned.manifest = result.manifest;
    if (error_count() > 0 || !build_graphs(&scanned, result.platforms, true))
        return EXIT_INPUT;
    FOR_PLATFORMS (platform, result.platforms)
        warn_of_imports(&result, scanned.graphs[platform]);
    scan_finish();
    if (!has_passed(arguments))
        return EXIT_INPUT;
    if (files->source)
        changes = describe_changes(input.manifest, result.manifest);
    status = write_result(arguments, files, &result, changes.count > 0);
    if (status == EXIT_OK)
        summarise(&result, files->source ? &changes : NULL);
    return status;
}

static bool is_same_manifest(const char *source, const char *out)
{
    const char *input, *output;

    if (strcmp(source, "-") != 0)
        return is_same_output(source, out);
    if (!replaces_file(out))
        return false;
    input = file_identity(source);
    output = file_identity(out);
    return input && output && strcmp(input, output) == 0;
}

static int run_scan(const struct arguments *arguments)
{
    struct scan_files files = {flag_value(arguments, FLAG_MANIFEST),
                               flag_value(arguments, FLAG_OUT_FILE),
                               flag_value(arguments, FLAG_DEPFILE), false};
    struct scan_options options;
    int status = read_scan_options(arguments, arguments->operands, &options);

    if (status >= 0)
        return status;
    options.drop_missing = flag_value(arguments, FLAG_DROP_MISSING);
    options.has_no_manifest = !files.source;
    if (files.out && strcmp(files.out, "-") == 0)
        files.out = NULL;
    if (files.depfile && (!files.out || is_same_output(files.depfile, files.out)))
        return usage_error(arguments->command, "--depfile needs --out, and a file of its own");
    files.is_update = files.source && files.out && is_same_manifest(files.source, files.out);
    if (files.is_update) /* from before it is read, or another scan's changes could be lost */
        lock_outputs(files.out);
    status = scan_and_write(arguments, &files, &options);
    unlock_outputs();
    return status;
}

const struct command scan_command = {
    .name = "scan",
    .operands = "ROOT...",
    .required_operands = 1,
    .flags = HAS(FLAG_MANIFEST) | HAS(FLAG_OUT_FILE) | HAS(FLAG_PLATFORM) | HAS(FLAG_FAMILY) |
             HAS(FLAG_SDK_VERSION) | HAS(FLAG_CONSUMER) | HAS(FLAG_DROP_MISSING) |
             HAS(FLAG_ALL_LIBRARIES) | HAS(FLAG_STRICT) | HAS(FLAG_IMPORTS_ONLY) |
             HAS(FLAG_TARGETS) | HAS(FLAG_DEPFILE),
    .summary = "Print or write a manifest that matches the binaries under the roots",
    .example = "/opt/rocm --manifest mine.json --out mine.json",
    .run = run_scan,
};
