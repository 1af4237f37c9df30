/* The steps that several commands share. */
#include "commands.h"

#include "emit.h"
#include "files.h"
#include "manifest.h"

#include <stdlib.h>
#include <string.h>

_Noreturn void finish(int status)
{
    unlock_outputs();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cannot("write to", "standard output");
        status = EXIT_INPUT;
    }
    diag_finish();
    exit(status);
}

void stop_on_error(void)
{
    if (error_count() > 0)
        finish(EXIT_INPUT);
}

void stop_unless_passed(const struct arguments *arguments)
{
    if (flag_value(arguments, FLAG_STRICT) && warning_count() > 0 && error_count() == 0)
        error_at(NOWHERE, "%s, and --strict allows none", count_of(warning_count(), "warning"));
    stop_on_error();
}

_Noreturn void usage_error(const struct command *command, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    error_at(NOWHERE, "%s", message.text);
    note("Try: rocload %s%s--help", command ? command->name : "", command ? " " : "");
    finish(EXIT_USAGE);
}

/* What the flags that several commands share mean. */

const char *flag_value(const struct arguments *arguments, enum flag flag)
{
    return arguments->values[flag].count ? arguments->values[flag].items[0] : NULL;
}

enum platform one_platform(const struct arguments *arguments)
{
    if (flag_value(arguments, FLAG_PLATFORM))
        return (enum platform)arguments->choices[FLAG_PLATFORM];
    return ROCLOAD_OS_WINDOWS ? PLATFORM_WINDOWS : PLATFORM_LINUX;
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

void write_or_stop(const struct arguments *arguments, output_vector outputs, const char *target,
                   string_vector inputs, const char *manifest, struct map files_read)
{
    const char *depfile = flag_value(arguments, FLAG_DEPFILE);
    const char *replaced;

    if (depfile)
        emit_depfile(depfile, target, inputs, !flag_value(arguments, FLAG_NOT_FOR_MAKE), &outputs);
    stop_on_error();
    if (outputs.count == 0)
        return;
    if (manifest)
        PUSH(inputs, manifest);
    FOR_EACH (const char *, input, inputs) {
        const char *identity = file_identity(input);

        if (identity)
            map_add(&files_read, identity);
    }
    replaced = find_replaced_input(outputs, &files_read);
    if (replaced)
        usage_error(arguments->command,
                    "writing %s would replace one of the inputs; choose another path", replaced);
    if (!write_outputs(outputs, flag_value(arguments, FLAG_FORCE)))
        finish(EXIT_INPUT);
}
