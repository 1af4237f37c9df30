/* Whether some of a tree's libraries would load without the rest of it. */
#include "stages.h"

#include "overlay.h"

struct bundle_check {
    const struct manifest *manifest;
    enum platform platform;
    struct binary_reader reader;
    struct map paths;   /* from the name of each file of the bundle */
    struct map entries; /* the names of all the table's files */
    struct map from_machine;
    string_vector machine_libraries;
};

static void check_import(struct bundle_check *check, const struct binary *binary,
                         const rocload_library *importer, size_t index)
{
    const char *name = last_component(binary->imports.items[index]);

    if (map_get(&check->paths, name) || rocload_is_system(format_of(check->platform), name) ||
        is_from_host(&check->reader, binary, importer->file, name) ||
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
            read_binary(&check->reader, map_get(&check->paths, library->file));

        if (binary->fault)
            error_at(NOWHERE, "%s is %s; install it again", binary->path, binary->fault);
        for (size_t j = 0; !binary->fault && j < binary->imports.count; j++)
            check_import(check, binary, library, j);
        top = top ? top : binary;
    }
    return top;
}

/* The bundle may leave out what is for another GPU. */
static void keep_bundled(const struct bundle_check *check, step_vector steps)
{
    for (size_t i = 0; i < steps.count; i++) {
        steps.items[i].path = map_get(&check->paths, steps.items[i].library->file);
        if (!steps.items[i].path)
            steps.items[i].flags =
                (steps.items[i].flags & ~(unsigned)ROCLOAD_FOUND) | ROCLOAD_ABSENT;
    }
}

string_vector check_bundle(const struct graph *graph, const rocload_table *table,
                           number_vector names, step_vector libraries, const char *root,
                           const char *family)
{
    struct bundle_check check = {.manifest = graph->manifest, .platform = graph->platform};
    struct load_report log = {.severity = SEVERITY_ERROR, .allows_newer_machine = true};
    rocload_gate gate = {.format = format_of(graph->platform),
                         .find_provider = find_provider,
                         .context = &check,
                         .loads_alone = NEW_ARRAY(unsigned char, table->count),
                         .is_for_copy = 1};
    const struct binary *top;

    check.paths.ignore_case = check.entries.ignore_case = check.from_machine.ignore_case =
        graph->platform == PLATFORM_WINDOWS;
    for (size_t i = 0; i < table->count; i++)
        if (table->libraries[i].file)
            map_add(&check.entries, table->libraries[i].file);
    top = check_files(&check, libraries);
    if (!top || error_count() > 0)
        return check.machine_libraries;
    gate.machine = top->machine;
    gate.word = top->word;
    for (size_t i = 0; i < names.count; i++) {
        rocload_error error;
        step_vector steps = table_resolve(table, names.items[i], root, family, &error);

        keep_bundled(&check, steps);
        simulate_load(&log,
                      &(rocload_plan){table, &table->libraries[names.items[i]], error.root,
                                      error.family, steps.items, steps.count},
                      &gate);
    }
    SORT(check.machine_libraries, compare_strings);
    return check.machine_libraries;
}
