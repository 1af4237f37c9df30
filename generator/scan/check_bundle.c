/* Whether some of a tree's libraries would load without the rest of it. */
#include "stages.h"

#include "overlay.h"

struct bundle_check {
    const struct manifest *manifest;
    enum platform platform;
    struct map files_read;
    struct map paths;   /* from the name of each file of the bundle */
    struct map entries; /* the names of all the table's files */
    struct map from_machine;
    string_vector machine_libraries;
    struct load_report log;
    rocload_gate gate;
};

static void check_import(struct bundle_check *check, const struct binary *binary,
                         const rocload_library *importer, size_t index)
{
    const char *name = last_component(binary->imports.items[index]);

    if (map_get(&check->paths, name) || rocload_is_system(format_of(check->platform), name) ||
        is_from_host(binary, importer->file, name) ||
        (map_get(&check->entries, name) &&
         index >= binary->needed_count)) /* it is delayed, and optional */
        return;
    if (!is_system_library(check->manifest, check->platform, name) &&
        !is_from_machine(check->manifest, check->platform, name))
        error_at(NOWHERE,
                 "%s imports %s, which the bundle would lack; scan the manifest against a tree "
                 "that has it, or list it under \"system\" if every machine has it",
                 binary->path, name);
    else if (map_add(&check->from_machine, name))
        PUSH(check->machine_libraries, name);
}

static const char *find_provider(void *check, const char *name, int for_consumer)
{
    (void)for_consumer;
    return map_get(&((struct bundle_check *)check)->paths, name);
}

/* Returns the last in load order, whose machine counts; or NULL if there is none. */
static const struct binary *check_files(struct bundle_check *check, step_vector libraries)
{
    const struct binary *top = NULL;

    for (size_t i = 0; i < libraries.count; i++)
        *map_at(&check->paths, libraries.items[i].library->file) =
            (void *)overlay_source(libraries.items[i].path);
    for (size_t i = libraries.count; i-- > 0;) {
        const rocload_library *library = libraries.items[i].library;
        const struct binary *binary =
            read_binary(&check->files_read, map_get(&check->paths, library->file));

        if (binary->fault)
            error_at(NOWHERE, "%s is %s; install it again", binary->path, binary->fault);
        for (size_t j = 0; !binary->fault && j < binary->imports.count; j++)
            check_import(check, binary, library, j);
        top = top ? top : binary;
    }
    return top;
}

/* The bundle may leave out what is for another GPU. */
static void simulate_bundled(rocload_plan *plan, void *context)
{
    struct bundle_check *check = context;

    for (size_t i = 0; i < plan->steps.count; i++) {
        rocload_step *step = rocload_step_at(&plan->steps, i);

        step->path = map_get(&check->paths, step->file);
        step->status = step->path ? ROCLOAD_OK : ROCLOAD_MISSING_FILE;
    }
    simulate_load(&check->log, plan, &check->gate);
}

string_vector check_bundle(const struct graph *graph, const rocload_table *table,
                           number_vector names, step_vector libraries, const char *root,
                           const char *family)
{
    struct bundle_check check = {.manifest = graph->manifest,
                                 .platform = graph->platform,
                                 .log = {.severity = SEVERITY_ERROR, .allows_newer_machine = true},
                                 .gate = {.format = format_of(graph->platform),
                                          .find_provider = find_provider,
                                          .context = &check,
                                          .loads_alone = NEW_ARRAY(unsigned char, table->count),
                                          .is_for_copy = 1}};
    const struct binary *top;

    check.paths.ignore_case = check.entries.ignore_case = check.from_machine.ignore_case =
        graph->platform == PLATFORM_WINDOWS;
    for (size_t i = 0; i < table->count; i++)
        if (table->libraries[i].file)
            map_add(&check.entries, table->libraries[i].file);
    top = check_files(&check, libraries);
    if (!top || error_count() > 0)
        return check.machine_libraries;
    check.gate.machine = top->machine;
    check.gate.word = top->word;
    for (size_t i = 0; i < names.count; i++) {
        rocload_error error;

        table_plan(table, names.items[i], root, family, &error, simulate_bundled, &check);
    }
    SORT(check.machine_libraries, compare_strings);
    return check.machine_libraries;
}
