#include "commands.h"

static int run_needs(const struct arguments *arguments)
{
    string_vector paths = {0};
    struct input input = {0};
    string_vector names;

    if (!read_input(&input, arguments->operands.items[0], 0, NULL))
        return EXIT_INPUT;
    for (size_t i = 1; i < arguments->operands.count; i++)
        PUSH(paths, arguments->operands.items[i]);
    names = list_needs(input.manifest, paths, platform_set(arguments, ALL_PLATFORMS),
                       flag_value(arguments, FLAG_IMPORTS_ONLY));
    FOR_EACH (const char *, name, names)
        print_line("%s", name);
    return has_passed(arguments) ? EXIT_OK : EXIT_INPUT;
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
