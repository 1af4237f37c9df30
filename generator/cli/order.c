#include "commands.h"

#include "linking.h"
#include "request.h"
#include "table.h"

/* Asks the runtime where each file is, so that the paths are the ones that it would load. */
static void print_paths(struct graph *graph, number_vector names, const struct arguments *arguments)
{
    number_vector order = graph_closure(graph, names.items, names.count);
    const rocload_table *table = table_build(graph, &names);
    const char **paths = NEW_ARRAY(const char *, graph->count);
    rocload_options options = {.root = flag_value(arguments, FLAG_ROOT),
                               .family = flag_value(arguments, FLAG_FAMILY)};
    rocload_request request = {.table = table,
                               .options = &options,
                               .error = NEW(rocload_error),
                               .marks = arena_allocate(graph->count)};

    for (size_t i = 0; table && i < names.count; i++) {
        const rocload_library *target = &table->libraries[names.items[i]];
        rocload_status status;

        request.libraries = table->libraries;
        request.target = request.library = target;
        status = rocload_choose_root(&request);
        for (size_t step = 0; status == ROCLOAD_OK && step < target->order_count; step++)
            if ((*rocload_take(&request, target->order[step]) & ROCLOAD_FOUND) &&
                (status = rocload_locate(&request)) == ROCLOAD_OK)
                paths[target->order[step]] = arena_string(request.path);
        if (rocload_describe(&request, status) != ROCLOAD_OK)
            error_at(NOWHERE, "%s", request.error->message);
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

    if (!read_input(&input, arguments->operands.items[0], ONLY(platform), false))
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
