#include "commands.h"

static int check_against_tree(const struct arguments *arguments, const char *root)
{
    struct input input = {0};
    struct scan_options options;
    struct scan_result result;
    int status = read_scan_options(arguments, root, &options);

    if (status >= 0)
        return status;
    options.checking = true;
    if (!read_input(&input, arguments->operands.items[0], 0, false))
        return EXIT_INPUT;
    result = scan_tree(input.manifest, &options);
    if (error_count() == 0)
        build_graphs(&input, result.platforms, true);
    for (size_t i = 0; i < result.changes.count; i++)
        print_line("%s", result.changes.items[i]);
    if (result.changes.count > 0)
        error_at(NOWHERE,
                 "%s differs from the binaries in %s; bring it up to date with rocload scan",
                 input.manifest->source, root);
    return error_count() > 0 ? EXIT_INPUT : EXIT_OK;
}

static int run_check(const struct arguments *arguments)
{
    const char *root = flag_value(arguments, FLAG_ROOT);
    struct input input = {0};

    if (root)
        return check_against_tree(arguments, root);
    if (flag_value(arguments, FLAG_CONSUMER))
        return usage_error(arguments->command, "--consumer needs --root");
    return read_input(&input, arguments->operands.items[0], platform_set(arguments, ALL_PLATFORMS),
                      false)
               ? EXIT_OK
               : EXIT_INPUT;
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
