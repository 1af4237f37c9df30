/* order and graph: the commands that show what some names need. */
#include "commands.h"

#include "emit.h"

/* Asks the runtime where each file is, so that the paths are the ones that it would load. */
static const rocload_step *find_steps(struct graph *graph, number_vector names,
                                      const struct arguments *arguments)
{
    const char *root = flag_value(arguments, FLAG_ROOT);
    const rocload_table *table;
    struct resolution found;

    manifest_require_files(graph->manifest, ONLY(graph->platform));
    stop_on_error();
    table = table_build(graph, &names);
    stop_on_error();
    check_family(table, names, root, chosen_family(arguments));
    found = table_resolve(table, names, root, flag_value(arguments, FLAG_FAMILY));
    FOR_EACH (const char *, failure, found.failures)
        error_at(NOWHERE, "%s", failure);
    return found.by_node;
}

static void run_order(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    struct graph *graph = read_input(arguments, ONLY(platform)).graphs[platform];
    number_vector names = named_nodes(graph->manifest, arguments);
    number_vector order = graph_closure(graph, names);
    const rocload_step *steps =
        flag_value(arguments, FLAG_ROOT) ? find_steps(graph, names, arguments) : NULL;

    stop_on_error();
    FOR_EACH (unsigned, node, order) {
        if (!steps) /* the reader lets no control character into a name */
            puts(graph_library(graph, node)->name);
        else if (steps[node].path)
            print_line("%s", steps[node].path);
    }
}

const struct command order_command = {
    .name = "order",
    .operands = "MANIFEST NAME...",
    .required_operands = 2,
    .flags = HAS(FLAG_PLATFORM) | HAS(FLAG_ROOT) | HAS(FLAG_FAMILY),
    .summary = "Print the preload order, a name a line; with --root, absolute paths",
    .example = "rocm-6.5.json miopen --platform windows",
    .run = run_order,
};

static bool has_library_on(const struct manifest *manifest, enum platform platform)
{
    FOR_EACH (struct library *, library, manifest->libraries)
        if (library_is_on(library, platform))
            return true;
    return false;
}

static void print_piece(struct buffer *piece)
{
    fwrite(piece->text, 1, piece->length, stdout);
}

static void run_graph(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    struct input input = read_input(arguments, ONLY(platform));
    struct buffer out = {.drain = print_piece};
    number_vector names = named_nodes(input.manifest, arguments);

    stop_on_error();
    if (!has_library_on(input.manifest, platform))
        warn_at(NOWHERE, "the manifest has no %s library; try --platform %s",
                platform_words[platform].name, platform_words[!platform].name);
    emit_drawing(input.graphs[platform], names, (enum drawing)arguments->choices[FLAG_DRAWING],
                 &out);
    buffer_drain(&out);
}

const struct command graph_command = {
    .name = "graph",
    .operands = "MANIFEST [NAME...]",
    .required_operands = 1,
    .flags = HAS(FLAG_PLATFORM) | HAS(FLAG_DRAWING),
    .summary = "Draw the graph, with the kind of each edge",
    .example = "rocm-6.3.3.json hiprtc --format dot | dot -Tsvg > hiprtc.svg",
    .run = run_graph,
};
