#include "commands.h"

#include "linking.h"
#include "table.h"

/* Asks the runtime where each file is, so that the paths are the ones that it would load. */
static void print_paths(struct graph *graph, number_vector names, const struct arguments *arguments)
{
    number_vector order = graph_closure(graph, names.items, names.count);
    const rocload_table *table = table_build(graph, &names);
    const char **paths = NEW_ARRAY(const char *, graph->count);

    if (table)
        check_family(table, names, flag_value(arguments, FLAG_ROOT), chosen_family(arguments));
    for (size_t i = 0; table && i < names.count; i++) {
        rocload_error error;
        step_vector steps = table_resolve(table, names.items[i], flag_value(arguments, FLAG_ROOT),
                                          flag_value(arguments, FLAG_FAMILY), &error);

        if (error.status != ROCLOAD_OK)
            error_at(NOWHERE, "%s", error.message);
        for (size_t j = 0; j < steps.count; j++)
            paths[rocload_index_of(table, steps.items[j].library)] = steps.items[j].path;
    }
    for (size_t i = 0; error_count() == 0 && i < order.count; i++)
        if (paths[order.items[i]])
            print_line("%s", paths[order.items[i]]);
}

static int run_order(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    struct input input = {0};
    number_vector names;
    number_vector order;

    if (!read_input(&input, arguments->operands.items[0], ONLY(platform), NULL))
        return EXIT_INPUT;
    names = named_nodes(input.manifest, arguments);
    if (flag_value(arguments, FLAG_ROOT))
        manifest_require_files(input.manifest, ONLY(platform));
    if (error_count() > 0)
        return EXIT_INPUT;
    if (flag_value(arguments, FLAG_ROOT)) {
        print_paths(input.graphs[platform], names, arguments);
        return error_count() > 0 ? EXIT_INPUT : EXIT_OK;
    }
    order = graph_closure(input.graphs[platform], names.items, names.count);
    for (size_t i = 0; i < order.count; i++) /* the reader lets no control character into a name */
        puts(input.manifest->sorted.items[order.items[i]]->name);
    return EXIT_OK;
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
