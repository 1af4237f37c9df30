#include "commands.h"

#include "emit.h"

#include <string.h>

enum { LANGUAGE_C, LANGUAGE_PYTHON }; /* the choices of --language */

/* To a Python package this root stands for all that Python can import, so it always has it. */
static void add_python_root(struct manifest *manifest)
{
    static const char parent[] = "$ORIGIN/..";

    FOR_EACH (const char *, root, manifest->roots)
        if (strcmp(root, parent) == 0)
            return;
    if (manifest->has_roots)
        PUSH(manifest->roots, parent);
}

static int run_generate(const struct arguments *arguments)
{
    const char *path = arguments->operands.items[0];
    const char *prefix = read_prefix(arguments);
    struct folder_options options = {.folder = flag_value(arguments, FLAG_OUT),
                                     .prefix = prefix,
                                     .portable = flag_value(arguments, FLAG_PORTABLE),
                                     .gpu = flag_value(arguments, FLAG_GPU_CHECK),
                                     .explain = !flag_value(arguments, FLAG_NO_EXPLAIN),
                                     .python = flag_value(arguments, FLAG_PYTHON),
                                     .only_python =
                                         flag_choice(arguments, FLAG_LANGUAGE) == LANGUAGE_PYTHON};
    unsigned platforms = platform_set(arguments, ALL_PLATFORMS);
    output_vector outputs = {0};
    struct input input = {0};

    if (!prefix)
        return EXIT_USAGE;
    if (options.only_python && (flag_value(arguments, FLAG_PREFIX) || options.portable ||
                                options.gpu || options.python || !options.explain))
        return usage_error(arguments->command,
                           "--language python writes no C, so it takes none of --prefix, "
                           "--portable, --gpu-check, --python and --no-explain");
    if (!read_input(&input, path, platforms, NULL))
        return EXIT_INPUT;
    if ((options.python || options.only_python) && !options.portable)
        add_python_root(input.manifest);
    if (!build_tables(&input, arguments, platforms, NULL) ||
        !emit_folder(input.manifest, input.tables, &options, &outputs))
        return EXIT_INPUT;
    FOR_PLATFORMS (platform, options.portable ? 0 : platforms)
        warn_of_unchosen_data(input.graphs[platform]);
    return finish_folder(arguments, outputs,
                         options.only_python ? "__init__.py" : format_string("%s_table.c", prefix),
                         (string_vector){0});
}

const struct command generate_command = {
    .name = "generate",
    .operands = "MANIFEST",
    .required_operands = 1,
    .flags = HAS(FLAG_OUT) | HAS(FLAG_PLATFORM) | HAS(FLAG_PREFIX) | HAS(FLAG_PORTABLE) |
             HAS(FLAG_GPU_CHECK) | HAS(FLAG_NO_EXPLAIN) | HAS(FLAG_PYTHON) | HAS(FLAG_LANGUAGE) |
             HAS(FLAG_DEPFILE) | HAS(FLAG_NOT_FOR_MAKE) | HAS(FLAG_FORCE),
    .required_flags = HAS(FLAG_OUT),
    .summary = "Write the table and the runtime into a self-contained folder",
    .example = "rocm-6.3.3.json --out generated && cc -I generated app.c generated/*.c",
    .run = run_generate,
};
