/* scan, check and needs: the commands that read binaries for a manifest. */
#include "commands.h"

#include "files.h"
#include "keys.h"
#include "manifest.h"

#include <string.h>

/* What `scan` and `check` have in common. */
static struct scan_options read_scan_options(const struct arguments *arguments, string_vector roots)
{
    struct scan_options options = {.roots = roots,
                                   .family = chosen_family(arguments),
                                   .version = sdk_version(arguments),
                                   .platforms = platform_set(arguments, 0),
                                   .all = flag_value(arguments, FLAG_ALL_LIBRARIES),
                                   .targets = flag_value(arguments, FLAG_TARGETS),
                                   .gpus = read_gpus(arguments),
                                   .drop_missing = flag_value(arguments, FLAG_DROP_MISSING),
                                   .imports_only = flag_value(arguments, FLAG_IMPORTS_ONLY)};

    FOR_EACH (const char *, text, arguments->values[FLAG_CONSUMER]) {
        size_t length = strcspn(text, "=");

        if (length == 0 || !text[length] || !text[length + 1])
            usage_error(arguments->command, "--consumer takes LIST=FILE, not \"%s\"", text);
        PUSH(options.consumers, ((struct consumer){arena_copy(text, length), text + length + 1}));
    }
    return options;
}

/* One run of `scan`. */
struct scan_run {
    const char *source, *out; /* the files that the command line names, or NULL */
    bool is_update;           /* `out` is `source` */
    struct manifest *before;  /* empty if there is no `source` */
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
    PUSH_ALL(run->result.inputs, run->before->bases);
    write_or_stop(arguments, outputs, run->out, run->result.inputs, run->source,
                  run->result.files_read);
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
                           .out = flag_value(arguments, FLAG_OUT_FILE)};
    const char *depfile = flag_value(arguments, FLAG_DEPFILE);
    struct input scanned;

    options.has_no_manifest = !run.source;
    if (run.out && strcmp(run.out, "-") == 0)
        run.out = NULL;
    if (depfile && (!run.out || is_same_output(depfile, run.out)))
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

/* What `check` has found. */
struct verdict {
    message_vector messages;
    string_vector changes; /* that a scan would make */
    const char *roots;
    bool is_complete;
};

static void check_against_tree(const struct manifest *manifest, const struct scan_options *options,
                               struct verdict *verdict)
{
    struct scan_result result = scan_tree(manifest, options);
    struct input scanned = build_graphs(result.manifest, result.platforms);

    verdict->is_complete = result.manifest != NULL;
    if (!result.manifest)
        return;
    FOR_PLATFORMS (platform, result.platforms)
        verdict->is_complete &=
            scanned.graphs[platform] && check_tree(&result, scanned.graphs[platform]);
    /* A library that loads is no fault for having no entry, unless the manifest is to have all. */
    if (options->all && manifest->all != YES) {
        forget_other_libraries(&result, manifest);
        FOR_EACH (const char *, sentence, result.unlisted)
            warn_at(NOWHERE, "%s", sentence);
    }
    verdict->changes = describe_changes(manifest, result.manifest);
    verdict->roots = result.roots;
}

static void check_alone(const struct input *input, unsigned platforms, struct verdict *verdict)
{
    verdict->is_complete = true;
    FOR_PLATFORMS (platform, platforms)
        verdict->is_complete = verdict->is_complete && table_build(input->graphs[platform], NULL);
}

/* A problem that is no finding of the explainer's, in the form of those. `fix` is JSON. */
static const char *problem_json(const char *kind, enum severity severity, const char *message,
                                const char *fix)
{
    return format_string("\n    {\"kind\": \"%s\", \"severity\": \"%s\", \"message\": %s, "
                         "\"name\": null, \"path\": null, \"other_path\": null, \"chain\": [], "
                         "\"symbols\": [], \"more_symbols\": 0, \"searched\": [], \"notes\": [], "
                         "\"fix\": %s}",
                         kind, severity == SEVERITY_ERROR ? "error" : "warning",
                         json_string(message), fix);
}

static void print_json(const char *file, const struct verdict *verdict)
{
    string_vector problems = {0};

    FOR_EACH (const char *, change, verdict->changes)
        PUSH(problems, problem_json("drift", SEVERITY_ERROR, change, "\"run rocload scan\""));
    FOR_EACH (struct message, each, verdict->messages)
        PUSH(problems,
             each.json ? each.json : problem_json("check", each.severity, each.text, "null"));
    printf("{\n  \"file\": %s,\n  \"loads\": %s,\n  \"complete\": %s,\n  \"problems\": [%s]\n}\n",
           json_string(file), error_count() == 0 ? "true" : "false",
           verdict->is_complete ? "true" : "false", join_strings(problems, ","));
}

static void run_check(const struct arguments *arguments)
{
    struct scan_options options = read_scan_options(arguments, arguments->values[FLAG_ROOTS]);
    unsigned platforms = options.roots.count ? 0 : platform_set(arguments, ALL_PLATFORMS);
    struct verdict verdict = {0};
    struct input input;

    if (!options.roots.count && (options.consumers.count || options.all || options.gpus.count))
        usage_error(arguments->command, "%s needs --root",
                    options.consumers.count ? "--consumer"
                    : options.all           ? "--all"
                                            : "--gpu");
    options.load_severity = SEVERITY_ERROR;
    keep_messages(wants_json(arguments) ? &verdict.messages : NULL);
    input = build_graphs(read_manifest(arguments->operands.items[0], NULL), platforms);
    if (error_count() == 0 && options.roots.count)
        check_against_tree(input.manifest, &options, &verdict);
    else if (error_count() == 0)
        check_alone(&input, platforms, &verdict);
    keep_messages(NULL);

    if (wants_json(arguments))
        print_json(arguments->operands.items[0], &verdict);
    else
        FOR_EACH (const char *, change, verdict.changes)
            print_line("%s", change);
    if (verdict.changes.count > 0)
        error_at(NOWHERE,
                 "%s differs from the binaries in %s; bring it up to date with rocload scan",
                 input.manifest->source, verdict.roots);
    stop_unless_passed(arguments);
}

const struct command check_command = {
    .name = "check",
    .operands = "MANIFEST",
    .required_operands = 1,
    .flags = HAS(FLAG_ROOTS) | HAS(FLAG_ALL_LIBRARIES) | HAS(FLAG_STRICT) | HAS(FLAG_FAMILY) |
             HAS(FLAG_PLATFORM) | HAS(FLAG_CONSUMER) | HAS(FLAG_SDK_VERSION) |
             HAS(FLAG_IMPORTS_ONLY) | HAS(FLAG_GPU) | HAS(FLAG_REPORT),
    .summary = "Validate a manifest; with --root, fail if it has drifted or the tree cannot load",
    .example = "mine.json --root /opt/rocm --consumer torch=libtorch_hip.so",
    .run = run_check,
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
