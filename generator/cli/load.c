#include "commands.h"

#include "call.h"

static void print_event(void *context, rocload_event event, const char *name, const char *detail)
{
    (void)context;
    print_line("%-8s%s: %s", rocload_event_name(event), name, detail);
    fflush(stdout); /* the next library's constructor may crash */
}

/* After a success too, there may be warnings of what will fail later. */
static bool load_one(const char *name, const rocload_options *options)
{
    rocload_error error;
    bool loaded = rocload_preload(name, options, &error) == ROCLOAD_OK;
    rocload_analysis *analysis = new_analysis();

    if (!loaded)
        error_at(NOWHERE, "%s", error.message);
    rocload_analyze_call(analysis, rocload_get_table(), &error);
    print_analysis(analysis, false, false, stderr);
    rocload_analysis_free(analysis);
    return loaded;
}

static int run_load(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    rocload_options options = {.root = flag_value(arguments, FLAG_ROOT),
                               .family = flag_value(arguments, FLAG_FAMILY),
                               .trace = print_event};
    struct input input = {0};
    const rocload_table *table;
    number_vector names;
    bool loaded = true;

    if (!read_input(&input, arguments->operands.items[0], ONLY(platform), NULL))
        return EXIT_INPUT;
    names = named_nodes(input.manifest, arguments);
    if (!build_tables(&input, arguments, ONLY(platform), &names))
        return EXIT_INPUT;
    table = input.tables[platform];
    use_table(table);
    if (!table->finder)
        check_family(table, names, flag_value(arguments, FLAG_ROOT), chosen_family(arguments));
    for (size_t i = 0; i < names.count; i++)
        loaded &= load_one(table->libraries[names.items[i]].name, &options);
    return loaded ? EXIT_OK : EXIT_INPUT;
}

const struct command load_command = {
    .name = "load",
    .operands = "MANIFEST NAME...",
    .required_operands = 2,
    .flags = HAS(FLAG_ROOT) | HAS(FLAG_FAMILY) | HAS(FLAG_PORTABLE),
    .summary = "Preload with the real runtime, report each file, and explain a failure",
    .example = "mine.json amdhip64 --root /opt/rocm",
    .run = run_load,
};
