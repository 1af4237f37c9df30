/* The steps that several commands share. */
#include "commands.h"

#include "emit.h"
#include "files.h"
#include "graph.h"
#include "linking.h"
#include "manifest.h"
#include "portable.h"
#include "system.h"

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

const char *read_prefix(const struct arguments *arguments)
{
    const char *prefix = flag_value(arguments, FLAG_PREFIX);

    if (!prefix)
        return "rocload";
    /* A leading underscore would make names that C reserves. */
    if (is_identifier(prefix) && prefix[0] != '_' && strlen(prefix) <= 64)
        return prefix;
    usage_error(arguments->command,
                "--prefix takes a C identifier that starts with a letter, not \"%s\"", prefix);
    return NULL;
}

bool read_gpus(const struct arguments *arguments, gpu_vector *gpus)
{
    string_vector texts = arguments->values[FLAG_GPU];
    struct map seen = {.ignore_case = true};

    FOR_EACH (const char *, text, texts) {
        rocload_target gpu;

        if (!rocload_parse_gpu(text, &gpu)) {
            usage_error(
                arguments->command,
                "--gpu takes one GPU's target, such as gfx1100 or gfx90a:xnack-, not \"%s\"", text);
            return false;
        }
        if (map_add(&seen, text))
            PUSH(*gpus, gpu);
    }
    return true;
}

int read_scan_options(const struct arguments *arguments, string_vector roots,
                      struct scan_options *options)
{
    string_vector consumers = arguments->values[FLAG_CONSUMER];

    *options = (struct scan_options){.roots = roots,
                                     .family = chosen_family(arguments),
                                     .version = flag_value(arguments, FLAG_SDK_VERSION),
                                     .platforms = platform_set(arguments, 0),
                                     .all = flag_value(arguments, FLAG_ALL_LIBRARIES),
                                     .imports_only = flag_value(arguments, FLAG_IMPORTS_ONLY)};
    options->targets = flag_value(arguments, FLAG_TARGETS);
    if (!read_gpus(arguments, &options->gpus))
        return EXIT_USAGE;
    if (options->version &&
        (!is_printable(options->version) || strlen(options->version) > MAX_TEXT))
        return usage_error(arguments->command, "--sdk-version takes a short line of text");
    FOR_EACH (const char *, text, consumers) {
        size_t length = strcspn(text, "=");

        if (length == 0 || !text[length] || !text[length + 1])
            return usage_error(arguments->command, "--consumer takes LIST=FILE, not \"%s\"", text);
        PUSH(options->consumers, ((struct consumer){arena_copy(text, length), text + length + 1}));
    }
    return -1;
}

/* From a manifest to its graphs and tables. */

bool build_graphs(struct input *input, unsigned platforms, bool warn)
{
    size_t errors = error_count();

    FOR_PLATFORMS (platform, platforms) {
        struct graph *graph = graph_build(input->manifest, platform);

        if (warn)
            warn_of_import_cycles(graph);
        if (error_count() > errors) /* the other platform would most likely repeat them */
            break;
        input->graphs[platform] = graph;
    }
    return error_count() == 0;
}

bool read_input(struct input *input, const char *path, unsigned platforms,
                const struct scan_options *rescan)
{
    input->manifest = manifest_read(path);
    if (!input->manifest)
        return false;
    for (size_t i = 0; rescan && i < rescan->consumers.count; i++)
        manifest_expect_list(input->manifest, rescan->consumers.items[i].list);
    warn_of_package_typos(input->manifest);
    manifest_link(input->manifest, rescan != NULL);
    return build_graphs(input, platforms, !rescan);
}

bool build_tables(struct input *input, const struct arguments *arguments, unsigned platforms,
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
            input->tables[platform] = is_portable
                                          ? portable_table_build(input->manifest, platform, wanted)
                                          : table_build(input->graphs[platform], wanted);
    return error_count() == 0;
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
    struct map folders = {0};

    for (size_t i = 0; *family && i < nodes.count; i++) {
        rocload_error error;
        step_vector steps = table_resolve(table, nodes.items[i], root, family, &error);

        for (size_t j = 0; j < steps.count; j++)
            if (steps.items[j].path && map_add(&folders, steps.items[j].folder))
                warn_of_other_family(steps.items[j].folder, family);
    }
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

/* How a command ends: what it prints or writes, and its status. */

bool has_passed(const struct arguments *arguments)
{
    if (flag_value(arguments, FLAG_STRICT) && warning_count() > 0 && error_count() == 0)
        error_at(NOWHERE, "%s, and --strict allows none", count_of(warning_count(), "warning"));
    return error_count() == 0;
}

int finish_outputs(const struct arguments *arguments, output_vector outputs, struct map inputs,
                   const char *manifest)
{
    const char *identity = manifest ? file_identity(manifest) : NULL;
    const char *replaced;

    if (identity)
        map_add(&inputs, identity);
    replaced = find_replaced_input(outputs, &inputs);
    if (replaced)
        return usage_error(arguments->command,
                           "writing %s would replace one of the inputs; choose another path",
                           replaced);
    return write_outputs(outputs, flag_value(arguments, FLAG_FORCE)) ? EXIT_OK : EXIT_INPUT;
}

int finish_folder(const struct arguments *arguments, output_vector outputs, const char *target,
                  string_vector inputs)
{
    const char *manifest = arguments->operands.items[0];
    const char *depfile = flag_value(arguments, FLAG_DEPFILE);
    struct map identities = {0};

    for (size_t i = 0; depfile && i < outputs.count; i++)
        if (is_written(&outputs.items[i]) && is_same_output(outputs.items[i].path, depfile))
            return usage_error(arguments->command, "--depfile needs a file of its own");
    FOR_EACH (const char *, input, inputs) {
        const char *identity = file_identity(input);

        if (identity)
            map_add(&identities, identity);
    }
    if (strcmp(manifest, "-") != 0)
        PUSH(inputs, manifest);
    target = join_path(flag_value(arguments, FLAG_OUT), target);
    if (depfile &&
        !emit_depfile(depfile, target, inputs, !flag_value(arguments, FLAG_NOT_FOR_MAKE), &outputs))
        return EXIT_INPUT;
    return finish_outputs(arguments, outputs, identities, manifest);
}

rocload_analysis *new_analysis(void)
{
    return require_memory(rocload_analysis_new(ROCLOAD_USUAL_FUEL));
}

void print_analysis(rocload_analysis *analysis, bool json, bool all, FILE *stream)
{
    size_t (*print)(rocload_analysis *, unsigned, char *, size_t) =
        json ? rocload_analysis_json : rocload_analysis_text;
    char setting[2];
    bool colour =
        system_is_terminal(stream) && rocload_os_variable("NO_COLOR", setting, sizeof setting) == 0;
    unsigned show = (all ? ROCLOAD_SHOW_ALL : 0U) | (colour ? ROCLOAD_SHOW_COLOUR : 0U);
    size_t size = print(analysis, show, NULL, 0) + 1;
    char *text = arena_allocate(size);

    print(analysis, show, text, size);
    fputs(text, stream);
}
