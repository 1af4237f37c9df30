#include "commands.h"

#include "keys.h"

static int check_against_tree(const struct arguments *arguments)
{
    struct input input = {0};
    struct input scanned = {0};
    struct scan_options options;
    struct scan_result result;
    string_vector changes;
    int status = read_scan_options(arguments, arguments->values[FLAG_ROOTS], &options);

    if (status >= 0)
        return status;
    options.load_severity = SEVERITY_ERROR;
    if (!read_input(&input, arguments->operands.items[0], 0, NULL))
        return EXIT_INPUT;
    result = scan_tree(input.manifest, &options);
    scanned.manifest = result.manifest;
    if (!result.manifest)
        return EXIT_INPUT;
    build_graphs(&scanned, result.platforms, true);
    FOR_PLATFORMS (platform, result.platforms)
        if (scanned.graphs[platform])
            check_tree(&result, scanned.graphs[platform]);
    /* A library that loads is no fault for having no entry, unless the manifest is to have all. */
    if (options.all && input.manifest->all != YES) {
        forget_other_libraries(&result, input.manifest);
        FOR_EACH (const char *, sentence, result.unlisted)
            warn_at(NOWHERE, "%s", sentence);
    }

    changes = describe_changes(input.manifest, result.manifest);
    FOR_EACH (const char *, change, changes)
        print_line("%s", change);
    if (changes.count > 0)
        error_at(NOWHERE,
                 "%s differs from the binaries in %s; bring it up to date with rocload scan",
                 input.manifest->source, result.roots);
    return has_passed(arguments) ? EXIT_OK : EXIT_INPUT;
}

static int run_check(const struct arguments *arguments)
{
    unsigned platforms = platform_set(arguments, ALL_PLATFORMS);
    struct input input = {0};

    if (flag_value(arguments, FLAG_ROOTS))
        return check_against_tree(arguments);
    if (flag_value(arguments, FLAG_CONSUMER))
        return usage_error(arguments->command, "--consumer needs --root");
    if (flag_value(arguments, FLAG_ALL_LIBRARIES))
        return usage_error(arguments->command, "--all needs --root");
    if (flag_value(arguments, FLAG_GPU))
        return usage_error(arguments->command, "--gpu needs --root");
    if (!read_input(&input, arguments->operands.items[0], platforms, NULL))
        return EXIT_INPUT;
    FOR_PLATFORMS (platform, platforms)
        if (!table_build(input.graphs[platform], NULL))
            return EXIT_INPUT;
    return has_passed(arguments) ? EXIT_OK : EXIT_INPUT;
}

const struct command check_command = {
    .name = "check",
    .operands = "MANIFEST",
    .required_operands = 1,
    .flags = HAS(FLAG_ROOTS) | HAS(FLAG_ALL_LIBRARIES) | HAS(FLAG_STRICT) | HAS(FLAG_FAMILY) |
             HAS(FLAG_PLATFORM) | HAS(FLAG_CONSUMER) | HAS(FLAG_SDK_VERSION) |
             HAS(FLAG_IMPORTS_ONLY) | HAS(FLAG_GPU),
    .summary = "Validate a manifest; with --root, fail if it has drifted or the tree cannot load",
    .example = "mine.json --root /opt/rocm --consumer torch=libtorch_hip.so",
    .run = run_check,
};
