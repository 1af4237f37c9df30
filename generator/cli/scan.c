/* scan and needs: the commands that read binaries for a manifest. */
#include "commands.h"

#include "emit.h"
#include "files.h"
#include "keys.h"
#include "manifest.h"

#include <string.h>

/* One run of `scan`. */
struct scan_run {
    const char *source, *out, *depfile; /* the files that the command line names, or NULL */
    bool is_update;                     /* `out` is `source` */
    struct manifest *before;            /* empty if there is no `source` */
    struct scan_result result;
    string_vector changes;
};

static const char *test_update(const void *context, const char *path)
{
    const struct scan_run *run = context;
    const char *loss = find_dropped_work(run->before, run->result.manifest);

    (void)path;
    if (run->before->is_extension)
        return "a scan's output is whole, so its \"extends\" would be lost; write to another file";
    if (run->before->has_loose_comments)
        return "it has // or /* */ comments, which would be lost; move them into \"comment\" keys, "
               "write to another file";
    return loss ? format_string("%s would be lost; delete it yourself, write to another file", loss)
                : NULL;
}

static const char *test_earlier_scan(const void *context, const char *path)
{
    const struct scan_run *run = context;
    enum checksum checksum = read_checksum(path);
    const struct manifest *old = checksum == CHECKSUM_ABSENT ? manifest_read_canonical(path) : NULL;
    const char *edit =
        old ? find_manual_edit(old, run->source ? run->before : NULL, &run->result) : NULL;

    if (checksum == CHECKSUM_OF_TREE || (checksum == CHECKSUM_OF_MANIFEST && run->source) ||
        (old && !edit))
        return NULL;
    return format_string("%s; choose another path, update it as the --manifest, remove it",
                         edit ? format_string("%s may be a person's, and would be lost", edit)
                         : checksum == CHECKSUM_OF_MANIFEST ? "it was made from a manifest"
                                                            : "it is not as a scan leaves it");
}

static void write_result(const struct arguments *arguments, struct scan_run *run)
{
    struct manifest *manifest = run->result.manifest;
    /* With nothing to change, an update need not cost its comments. */
    bool stays = run->is_update && run->before->has_loose_comments && !run->before->is_extension &&
                 run->changes.count == 0;
    output_vector outputs = {0};
    const char *text;

    if (run->changes.count > 0)
        manifest->checksum = NULL;
    if (run->out && !run->is_update && !is_stream(target_of(run->out)))
        text = manifest_write_with_checksum(manifest,
                                            run->source ? CHECKSUM_OF_MANIFEST : CHECKSUM_OF_TREE);
    else
        text = manifest_write(manifest).text;
    if (run->before->has_loose_comments && !run->is_update)
        warn_at(NOWHERE,
                "the // and /* */ comments of %s are not in the output; \"comment\" keys are kept",
                run->before->source);
    if (!run->out)
        fputs(text, stdout);
    else if (!stays)
        PUSH(outputs, ((struct output){run->out, text, NULL,
                                       run->is_update ? test_update : test_earlier_scan, run,
                                       run->is_update}));
    if (run->source && !run->is_update && strcmp(run->source, "-") != 0)
        PUSH(run->result.inputs, run->source);
    FOR_EACH (const char *, base, run->before->bases) {
        PUSH(run->result.inputs, base);
        if (file_identity(base))
            map_add(&run->result.files_read, file_identity(base));
    }
    if (run->depfile)
        emit_depfile(run->depfile, run->out, run->result.inputs,
                     !flag_value(arguments, FLAG_NOT_FOR_MAKE), &outputs);
    write_or_stop(arguments, outputs, run->result.files_read, run->source);
}

static void summarise(const struct scan_run *run)
{
    const struct scan_result *result = &run->result;
    unsigned long libraries = (unsigned long)result->manifest->libraries.count;
    const char *tally = run->source ? ", no changes" : "";

    FOR_EACH (const char *, change, run->changes)
        note("%s", change);
    for (size_t i = 0; result->manifest->all != YES && i < result->unlisted.count; i++)
        note("rocload: note: %s", result->unlisted.items[i]);
    if (run->changes.count > 0)
        tally = format_string(", %s", count_of(run->changes.count, "change"));
    note("rocload: scanned %s: %lu %s%s",
         result->platforms == ALL_PLATFORMS
             ? "linux and windows"
             : platform_words[result->platforms == ONLY(PLATFORM_WINDOWS)].name,
         libraries, libraries == 1 ? "library" : "libraries", tally);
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

static void run_scan(const struct arguments *arguments)
{
    struct scan_options options = read_scan_options(arguments, arguments->operands);
    struct scan_run run = {.source = flag_value(arguments, FLAG_MANIFEST),
                           .out = flag_value(arguments, FLAG_OUT_FILE),
                           .depfile = flag_value(arguments, FLAG_DEPFILE)};
    struct input scanned;

    options.has_no_manifest = !run.source;
    if (run.out && strcmp(run.out, "-") == 0)
        run.out = NULL;
    if (run.depfile && (!run.out || is_same_output(run.depfile, run.out)))
        usage_error(arguments->command, "--depfile needs --out, and a file of its own");
    run.is_update = run.source && run.out && is_same_manifest(run.source, run.out);
    if (run.is_update) /* from before it is read, or another scan's changes could be lost */
        lock_outputs(run.out);
    run.before = run.source ? read_manifest(run.source, &options) : NEW(struct manifest);
    stop_on_error();

    run.result = scan_tree(run.before, &options);
    stop_on_error();
    scanned = build_graphs(run.result.manifest, run.result.platforms);
    stop_on_error();
    FOR_PLATFORMS (platform, run.result.platforms)
        warn_of_imports(&run.result, scanned.graphs[platform]);
    scan_finish();
    stop_unless_passed(arguments);

    if (run.source)
        run.changes = describe_changes(run.before, run.result.manifest);
    write_result(arguments, &run);
    summarise(&run);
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

static void run_needs(const struct arguments *arguments)
{
    string_vector paths = {0};
    struct input input = read_input(arguments, 0);
    string_vector names;

    for (size_t i = 1; i < arguments->operands.count; i++)
        PUSH(paths, arguments->operands.items[i]);
    names = list_needs(input.manifest, paths, platform_set(arguments, ALL_PLATFORMS),
                       flag_value(arguments, FLAG_IMPORTS_ONLY));
    FOR_EACH (const char *, name, names)
        print_line("%s", name);
    stop_unless_passed(arguments);
}

const struct command needs_command = {
    .name = "needs",
    .operands = "MANIFEST FILE...",
    .required_operands = 2,
    .flags = HAS(FLAG_PLATFORM) | HAS(FLAG_IMPORTS_ONLY) | HAS(FLAG_STRICT),
    .summary = "Print the entries that these binaries or folders need directly, a name a line",
    .example = "rocm_sdk.json torch/lib > preloads.txt",
    .run = run_needs,
};
