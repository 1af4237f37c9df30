#include "commands.h"

#include "emit.h"
#include "files.h"
#include "keys.h"
#include "manifest.h"
#include "output.h"

#include <string.h>

/* The files that the command line names. Any may be NULL. */
struct scan_files {
    const char *source, *out, *depfile;
    bool is_update; /* `out` is `source` */
};

/* The manifest that a scan is about to write. */
struct scan_output {
    const struct scan_files *files;
    const struct manifest *source; /* empty if there is none */
    const struct scan_result *result;
};

static const char *test_update(const void *context, const char *path)
{
    const struct scan_output *output = context;
    const char *loss = find_dropped_work(output->source, output->result->manifest);

    (void)path;
    if (output->source->has_loose_comments)
        return "it has // or /* */ comments, which would be lost; move them into \"comment\" keys, "
               "write to another file";
    return loss ? format_string("%s would be lost; delete it yourself, write to another file", loss)
                : NULL;
}

static const char *test_earlier_scan(const void *context, const char *path)
{
    const struct scan_output *output = context;
    enum checksum checksum = read_checksum(path);
    const struct manifest *old = checksum == CHECKSUM_ABSENT ? manifest_read_canonical(path) : NULL;
    const char *edit =
        old ? find_manual_edit(old, output->files->source ? output->source : NULL, output->result)
            : NULL;

    if (checksum == CHECKSUM_OF_TREE ||
        (checksum == CHECKSUM_OF_MANIFEST && output->files->source) || (old && !edit))
        return NULL;
    return format_string("%s; choose another path, update it as the --manifest, remove it",
                         edit ? format_string("%s may be a person's, and would be lost", edit)
                         : checksum == CHECKSUM_OF_MANIFEST ? "it was made from a manifest"
                                                            : "it is not as a scan leaves it");
}

static int write_result(const struct arguments *arguments, const struct scan_files *files,
                        const struct manifest *source, struct scan_result *result, bool has_changed)
{
    struct scan_output output = {files, source, result};
    /* With nothing to change, an update need not cost its comments. */
    bool stays = files->is_update && source->has_loose_comments && !has_changed;
    output_vector outputs = {0};
    const char *text;

    if (has_changed)
        result->manifest->checksum = NULL;
    if (files->out && !files->is_update && !is_stream(target_of(files->out)))
        text = manifest_write_with_checksum(result->manifest, files->source ? CHECKSUM_OF_MANIFEST
                                                                            : CHECKSUM_OF_TREE);
    else
        text = manifest_write(result->manifest).text;
    if (source->has_loose_comments && !files->is_update)
        warn_at(NOWHERE,
                "the // and /* */ comments of %s are not in the output; \"comment\" keys are kept",
                source->source);
    if (!files->out)
        fputs(text, stdout);
    else if (!stays)
        PUSH(outputs, ((struct output){files->out, text, NULL,
                                       files->is_update ? test_update : test_earlier_scan, &output,
                                       files->is_update}));
    if (files->source && !files->is_update && strcmp(files->source, "-") != 0)
        PUSH(result->inputs, files->source);
    if (files->depfile && !emit_depfile(files->depfile, files->out, result->inputs,
                                        !flag_value(arguments, FLAG_NOT_FOR_MAKE), &outputs))
        return EXIT_INPUT;
    return finish_outputs(arguments, outputs, result->files_read, files->source);
}

/* `changes` is NULL if there was no manifest to change. */
static void summarise(const struct scan_result *result, const string_vector *changes)
{
    unsigned long libraries = (unsigned long)result->manifest->libraries.count;
    size_t count = changes ? changes->count : 0;
    const char *tally = changes ? ", no changes" : "";

    for (size_t i = 0; i < count; i++)
        note("%s", changes->items[i]);
    for (size_t i = 0; result->manifest->all != YES && i < result->unlisted.count; i++)
        note("rocload: note: %s", result->unlisted.items[i]);
    if (count > 0)
        tally = format_string(", %s", count_of(count, "change"));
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
    status = write_result(arguments, files, input.manifest, &result, changes.count > 0);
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
             HAS(FLAG_TARGETS) | HAS(FLAG_DEPFILE) | HAS(FLAG_NOT_FOR_MAKE) | HAS(FLAG_FORCE),
    .summary = "Print or write a manifest that matches the binaries under the roots",
    .example = "/opt/rocm --manifest mine.json --out mine.json",
    .run = run_scan,
};
