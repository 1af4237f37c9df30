/* check: holds a manifest against the rules, and against a tree. */
#include "commands.h"

#include "keys.h"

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

/* One that is no finding of the explainer's, in the form of those. `fix` is JSON. */
static const char *problem_json(const char *kind, enum severity severity, const char *message,
                                const char *fix)
{
    struct buffer json = {0};

    buffer_format(&json, "\n    {\"kind\": \"%s\", \"severity\": \"%s\", \"message\": ", kind,
                  severity == SEVERITY_ERROR ? "error" : "warning");
    buffer_add_json(&json, message);
    buffer_format(&json,
                  ", \"name\": null, \"path\": null, \"other_path\": null, \"chain\": [], "
                  "\"symbols\": [], \"more_symbols\": 0, \"searched\": [], \"notes\": [], "
                  "\"fix\": %s}",
                  fix);
    return json.text;
}

static void print_json(const char *file, const struct verdict *verdict)
{
    string_vector problems = {0};
    struct buffer name = {0};

    FOR_EACH (const char *, change, verdict->changes)
        PUSH(problems, problem_json("drift", SEVERITY_ERROR, change, "\"run rocload scan\""));
    FOR_EACH (struct message, each, verdict->messages)
        PUSH(problems,
             each.json ? each.json : problem_json("check", each.severity, each.text, "null"));
    buffer_add_json(&name, file);
    printf("{\n  \"file\": %s,\n  \"loads\": %s,\n  \"complete\": %s,\n  \"problems\": [%s]\n}\n",
           name.text, error_count() == 0 ? "true" : "false",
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
