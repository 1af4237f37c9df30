#include "commands.h"

#include "changes.h"

static int check_against_tree(const struct arguments *arguments, const char *root)
{
    struct input input = {0};
    struct input scanned = {0};
    struct scan_options options;
    struct scan_result result;
    string_vector changes;
    int status = read_scan_options(arguments, root, &options);

    if (status >= 0)
        return status;
    options.load_severity = SEVERITY_ERROR;
    if (!read_input(&input, arguments->operands.items[0], 0, false))
        return EXIT_INPUT;
    result = scan_tree(input.manifest, &options);
    scanned.manifest = result.manifest;
    if (!result.manifest)
        return EXIT_INPUT;
    build_graphs(&scanned, result.platforms, true);
    FOR_PLATFORMS (platform, result.platforms)
        if (scanned.graphs[platform])
            check_tree(&result, scanned.graphs[platform]);

    changes = describe_changes(input.manifest, result.manifest);
    for (size_t i = 0; i < changes.count; i++)
        print_line("%s", changes.items[i]);
    if (changes.count > 0)
        error_at(NOWHERE,
                 "%s differs from the binaries in %s; bring it up to date with rocload scan",
                 input.manifest->source, root);
    return error_count() > 0 ? EXIT_INPUT : EXIT_OK;
}

static int run_check(const struct arguments *arguments)
{
    const char *root = flag_value(arguments, FLAG_ROOT);
    unsigned platforms = platform_set(arguments, ALL_PLATFORMS);
    struct input input = {0};

    if (root)
        return check_against_tree(arguments, root);
    if (flag_value(arguments, FLAG_CONSUMER))
        return usage_error(arguments->command, "--consumer needs --root");
    if (!read_input(&input, arguments->operands.items[0], platforms, false))
        return EXIT_INPUT;
    FOR_PLATFORMS (platform, platforms)
        if (!table_build(input.graphs[platform], NULL))
            return EXIT_INPUT;
    return EXIT_OK;
}

const struct command check_command = {
    .name = "check",
    .operands = "MANIFEST",
    .required_operands = 1,
    .flags = HAS(FLAG_ROOT) | HAS(FLAG_FAMILY) | HAS(FLAG_PLATFORM) | HAS(FLAG_CONSUMER) |
             HAS(FLAG_SDK_VERSION) | HAS(FLAG_IMPORTS_ONLY),
    .summary = "Validate a manifest; with --root, fail if it has drifted or the tree cannot load",
    .example = "mine.json --root /opt/rocm --consumer torch=libtorch_hip.so",
    .run = run_check,
};
