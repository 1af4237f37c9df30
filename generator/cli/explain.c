#include "commands.h"

#include "os.h"

/* The absolute form of a folder that was given, or NULL after an error. */
static const char *require_folder(const char *path)
{
    char resolved[ROCLOAD_PATH_MAX];

    if (rocload_os_resolve(path, resolved) > 0 && rocload_os_probe(resolved) == ROCLOAD_OS_FOLDER)
        return arena_string(resolved);
    error_at(NOWHERE, "%s is not a folder", path);
    return NULL;
}

static int run_explain(const struct arguments *arguments)
{
    const char *root = flag_value(arguments, FLAG_TREE);
    string_vector folders = arguments->values[FLAG_PATH];
    rocload_analysis *analysis;
    bool loads;

    if (root) {
        root = require_folder(root);
        if (!root)
            return EXIT_INPUT;
    }
    for (size_t i = 0; i < folders.count; i++)
        if (rocload_os_probe(folders.items[i]) != ROCLOAD_OS_FOLDER)
            warn_at(NOWHERE, "--path %s is not a folder", folders.items[i]);
    analysis = new_analysis();
    rocload_analyze_file(analysis, arguments->operands.items[0], folders.items, folders.count, root,
                         chosen_family(arguments));
    print_analysis(analysis, wants_json(arguments), flag_value(arguments, FLAG_ALL), stdout);
    loads = rocload_analysis_loads(analysis);
    rocload_analysis_free(analysis);
    return loads ? EXIT_OK : EXIT_INPUT;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "FILE",
    .required_operands = 1,
    .flags = HAS(FLAG_PATH) | HAS(FLAG_TREE) | HAS(FLAG_FAMILY) | HAS(FLAG_ALL) | HAS(FLAG_REPORT),
    .summary = "Say why an ELF or PE file will not load, without running it",
    .example = "_rocm_sdk_libraries/bin/MIOpen.dll --root .",
    .run = run_explain,
};
