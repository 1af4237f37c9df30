/* The steps that several commands share. */
#include "commands.h"

#include "files.h"
#include "graph.h"
#include "linking.h"
#include "manifest.h"
#include "portable.h"

#include <string.h>

/* What the flags that several commands share mean. */

enum platform one_platform(const struct arguments *arguments)
{
    int choice = flag_choice(arguments, FLAG_PLATFORM);

    return choice >= 0          ? (enum platform)choice
           : ROCLOAD_OS_WINDOWS ? PLATFORM_WINDOWS
                                : PLATFORM_LINUX;
}

unsigned platform_set(const struct arguments *arguments, unsigned otherwise)
{
    return flag_value(arguments, FLAG_PLATFORM) ? ONLY(one_platform(arguments)) : otherwise;
}

bool wants_json(const struct arguments *arguments)
{
    const char *format = flag_value(arguments, FLAG_REPORT);

    return format && strcmp(format, "json") == 0;
}

const char *chosen_family(const struct arguments *arguments)
{
    char family[MAX_NAME + 1];

    if (flag_value(arguments, FLAG_FAMILY))
        return flag_value(arguments, FLAG_FAMILY);
    return rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, family, sizeof family) < sizeof family
               ? arena_string(family)
               : "";
}

gpu_vector read_gpus(const struct arguments *arguments)
{
    gpu_vector gpus = {0};
    struct map seen = {.ignore_case = true};

    FOR_EACH (const char *, text, arguments->values[FLAG_GPU]) {
        rocload_target gpu;

        if (!rocload_parse_gpu(text, &gpu))
            usage_error(
                arguments->command,
                "--gpu takes one GPU's target, such as gfx1100 or gfx90a:xnack-, not \"%s\"", text);
        if (map_add(&seen, text))
            PUSH(gpus, gpu);
    }
    return gpus;
}

const char *sdk_version(const struct arguments *arguments)
{
    const char *version = flag_value(arguments, FLAG_SDK_VERSION);

    if (version && (!is_printable(version) || strlen(version) > MAX_TEXT))
        usage_error(arguments->command, "--sdk-version takes a short line of text");
    return version;
}

struct scan_options read_scan_options(const struct arguments *arguments, string_vector roots)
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

/* From a manifest to its graphs and tables. */

struct manifest *read_manifest(const char *path, const struct scan_options *rescan)
{
    struct manifest *manifest = manifest_read(path);

    if (!manifest)
        return NULL;
    for (size_t i = 0; rescan && i < rescan->consumers.count; i++)
        manifest_expect_list(manifest, rescan->consumers.items[i].list);
    warn_of_package_typos(manifest);
    manifest_link(manifest, rescan != NULL);
    return manifest;
}

struct input build_graphs(struct manifest *manifest, unsigned platforms)
{
    struct input input = {.manifest = manifest};
    size_t errors = error_count();

    FOR_PLATFORMS (platform, manifest ? platforms : 0) {
        struct graph *graph = graph_build(manifest, platform);

        warn_of_import_cycles(graph);
        if (error_count() > errors) /* the other platform would most likely repeat them */
            break;
        input.graphs[platform] = graph;
    }
    return input;
}

struct input read_input(const struct arguments *arguments, unsigned platforms)
{
    struct input input = build_graphs(read_manifest(arguments->operands.items[0], NULL), platforms);

    stop_on_error();
    return input;
}

void build_tables(struct input *input, const struct arguments *arguments, unsigned platforms,
                  const number_vector *wanted)
{
    bool is_portable = flag_value(arguments, FLAG_PORTABLE);

    if (is_portable) {
        manifest_check_portable(input->manifest);
    } else {
        manifest_require_files(input->manifest, platforms);
        warn_of_lost_roots(input->manifest);
    }
    FOR_PLATFORMS (platform, platforms)
        if (error_count() == 0)
            input->tables[platform] =
                is_portable ? portable_table_build(input->manifest, platform, wanted)
                : input->manifest->takes_patterns ? python_table_build(input->manifest, platform)
                                                  : table_build(input->graphs[platform], wanted);
    stop_on_error();
}

number_vector named_nodes(const struct manifest *manifest, const struct arguments *arguments)
{
    number_vector nodes = {0};

    for (size_t i = 1; i < arguments->operands.count; i++) {
        const struct library *library = manifest_find(manifest, arguments->operands.items[i]);

        if (library)
            PUSH(nodes, (unsigned)library->index);
        if (library && !library_is_on(library, one_platform(arguments)))
            warn_at(NOWHERE, "\"%s\" is not on %s, so it is skipped", library->name,
                    platform_words[one_platform(arguments)].name);
    }
    return nodes;
}

void check_family(const rocload_table *table, number_vector nodes, const char *root,
                  const char *family)
{
    step_vector steps =
        *family ? table_resolve(table, nodes, root, family).steps : (step_vector){0};
    struct map folders = {0};

    FOR_EACH_ADDRESS (const rocload_step *, step, steps)
        if (step->path && map_add(&folders, step->folder))
            warn_of_other_family(step->folder, family);
}

static const rocload_table *current_table;

void use_table(const rocload_table *table)
{
    current_table = table;
}

/* In a user's program, the generated table defines this. */
const rocload_table *rocload_get_table(void)
{
    return current_table;
}

void write_or_stop(const struct arguments *arguments, output_vector outputs, struct map inputs,
                   const char *manifest)
{
    const char *identity = manifest ? file_identity(manifest) : NULL;
    const char *replaced;

    stop_on_error();
    if (identity)
        map_add(&inputs, identity);
    replaced = find_replaced_input(outputs, &inputs);
    if (replaced)
        usage_error(arguments->command,
                    "writing %s would replace one of the inputs; choose another path", replaced);
    if (!write_outputs(outputs, flag_value(arguments, FLAG_FORCE)))
        finish(EXIT_INPUT);
}
