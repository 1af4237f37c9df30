/* What is wrong with a tree or a bundle although every file is there. The runtime is asked whether
 * it loads: no rule of the loader's is written here. */
#include "stages.h"

#include "files.h"
#include "overlay.h"
#include "simulate.h"

#include <string.h>

/* What some simulated preloads have reported. */
struct load_report {
    enum severity severity;    /* of what would break a load */
    bool allows_newer_machine; /* a need for a newer glibc than this machine's is only a warning */
    bool is_cut_short;         /* a limit has ended a simulation */
    struct map reported;
};

static bool is_first_time(struct load_report *log, bool is_error, const char *text)
{
    return map_add(&log->reported, format_string("%d%s", is_error, text));
}

/* Many preloads share a library, and so its faults; and many faults share their advice. Returns
 * whether it is new. */
static bool report_once(struct load_report *log, bool is_error, const char *text,
                        const char *advice)
{
    if (!is_first_time(log, is_error, text))
        return false;
    if (*advice && is_first_time(log, is_error, advice))
        text = format_string("%s; %s", text, advice);
    report(is_error ? log->severity : SEVERITY_WARNING, NOWHERE, "%s", text);
    return true;
}

static const char *print_part(size_t (*print)(const rocload_finding *, char *, size_t),
                              const rocload_finding *finding)
{
    size_t size = print(finding, NULL, 0) + 1;
    char *text = arena_allocate(size);

    print(finding, text, size);
    return text;
}

/* Has the explainer simulate one preload, and reports what it has not reported yet. */
static void simulate_load(struct load_report *log, rocload_plan *plan,
                          const rocload_check_mode *mode)
{
    rocload_analysis *analysis = require_memory(
        rocload_analysis_new((uint64_t)ROCLOAD_USUAL_FUEL * (1 + plan->steps.count / 50)));
    const rocload_finding *finding;
    bool is_for_newer_machine = false;

    rocload_analyze_preload(analysis, plan, mode);
    for (size_t i = 0; (finding = rocload_analysis_finding(analysis, i)) != NULL; i++) {
        bool is_excused;

        is_for_newer_machine |=
            log->allows_newer_machine && finding->id == ROCLOAD_FINDING_NEWER_GLIBC;
        is_excused = is_for_newer_machine && (finding->id == ROCLOAD_FINDING_NEWER_GLIBC ||
                                              finding->id == ROCLOAD_FINDING_NEWER_RUNTIME);
        if (report_once(log, finding->is_error && !is_excused,
                        print_part(rocload_finding_line, finding),
                        print_part(rocload_finding_advice, finding)))
            detail_message(print_part(rocload_finding_json, finding));
    }
    log->is_cut_short |= !rocload_analysis_is_complete(analysis);
    if (!rocload_analysis_is_complete(analysis))
        report(log->severity, NOWHERE,
               "cannot tell whether \"%s\" loads: its files reach the limit of time or memory",
               plan->target->name);
    rocload_analysis_free(analysis);
}

/* A scanned tree */

struct load_check {
    const struct platform_scan *scan;
    const rocload_table *table;
    rocload_check_mode mode;
    const struct consumers *consumers; /* of the list being checked, or NULL */
    bool *is_covered;                  /* by library: it needs no preload of its own */
    bool *is_simulated;                /* by library: it has been part of some preload */
    struct load_report report;
};

static const char *find_provider(void *context, const char *name, int for_consumer)
{
    const struct load_check *check = context;
    const struct file *file = map_get(&check->scan->by_import, name);

    if (!file ||
        (for_consumer && map_get(&check->consumers->own_files[check->scan->platform], name)))
        return NULL;
    return overlay_source(file_path(file));
}

static const rocload_opened *opened_at(void *context, const rocload_library *library,
                                       const char *path, size_t index)
{
    const struct load_check *check = context;
    const struct platform_scan *scan = check->scan;
    const struct record *record = record_of(scan, library ? library->name : check->consumers->list);
    const string_vector *names = NULL;
    rocload_opened *opened;
    const struct file *file;

    if (record)
        names = library ? record->opened_names : map_get(&record->opened_by_consumer, path);
    if (!names || index >= names->count)
        return NULL;
    opened = NEW(rocload_opened);
    opened->name = names->items[index];
    file = match_name(scan, opened->name, NULL).file;
    if (!file)
        file = find_near_name(scan, opened->name);
    opened->path = file ? overlay_source(file_path(file)) : NULL;
    return opened;
}

static const char *importer_at(void *context, const char *name, size_t index)
{
    const struct platform_scan *scan = ((const struct load_check *)context)->scan;

    FOR_EACH (const struct record *, list, scan->lists) {
        if (!list->consumers)
            continue;
        FOR_EACH (const struct binary *, binary, list->consumers->binaries)
            for (size_t i = 0; i < binary->needed_count; i++)
                if (strcmp(binary->imports.items[i], name) == 0 && index-- == 0)
                    return binary->path;
    }
    return NULL;
}

/* The table's edges are those of the file that the scan has read. */
static void compare_with_scan(struct load_check *check, const rocload_step *step)
{
    const struct record *record = record_of(check->scan, step->library->name);
    const char *scanned = record && record->match.file ? file_path(record->match.file) : NULL;

    if (step->path && scanned && strcmp(step->path, scanned) != 0 &&
        !is_same_path(step->path, scanned))
        report_once(&check->report, true,
                    format_string("\"%s\" would be loaded from %s, and not from %s",
                                  step->library->name, step->path, scanned),
                    format_string("remove one, or set the \"directories\" of package \"%s\"",
                                  step->library->package->name));
}

static void set_consumers(struct load_check *check, const struct consumers *consumers)
{
    string_vector paths = {0};

    for (size_t i = 0; consumers && i < consumers->binaries.count; i++)
        if (consumers->binaries.items[i]->platform == check->scan->platform)
            PUSH(paths, consumers->binaries.items[i]->path);
    check->consumers = consumers;
    check->mode.consumers = paths.items;
    check->mode.consumer_count = paths.count;
}

static void check_plan(rocload_plan *plan, void *context)
{
    struct load_check *check = context;
    const struct record *record = record_of(check->scan, plan->request->target->name);

    if (plan->status != ROCLOAD_OK)
        return;
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
        if (step->path) /* so that a finding names a file that is there */
            step->path = overlay_source(step->path);
        else if (record_of(check->scan, step->library->name)->is_for_other_gpu)
            step->need = 0;
    }
    set_consumers(check, record ? record->consumers : NULL);
    simulate_load(&check->report, plan, &check->mode);
    ROCLOAD_FOR_EACH (rocload_step *, each, plan->steps) {
        size_t index = rocload_index_of(check->table, each->library);

        compare_with_scan(check, each);
        check->is_simulated[index] = true;
        check->is_covered[index] = !check->mode.loads_alone || check->mode.loads_alone[index];
    }
}

/* Has the runtime resolve each of these nodes, and the explainer simulate its preload. Without
 * `bind`, symbols are left alone. Returns whether no limit was in the way. */
static bool check_loads(const struct platform_scan *scan, const rocload_table *table,
                        number_vector nodes, bool bind)
{
    const struct file *first = first_file(scan);
    struct load_check check = {scan, table, .is_covered = NEW_ARRAY(bool, table->count),
                               .is_simulated = NEW_ARRAY(bool, table->count),
                               .report.severity = scan->options->load_severity};
    bool is_tree_whole = error_count() == 0; /* or the scan has said what is missing */

    if (!first)
        return true;
    check.mode =
        (rocload_check_mode){format_of(scan->platform),
                             first->binary->machine,
                             first->binary->word,
                             find_provider,
                             opened_at,
                             importer_at,
                             &check,
                             .loads_alone = bind ? NEW_ARRAY(unsigned char, table->count) : NULL};
    for (size_t i = 0; i < nodes.count; i++) {
        const struct record *record = record_of(scan, table->libraries[nodes.items[i]].name);
        const bool *is_done = record->library->derived == YES && !record->is_offered
                                  ? check.is_simulated
                                  : check.is_covered;
        rocload_error error;

        progress(i, nodes.count, "simulating preloads");
        if (is_done[nodes.items[i]])
            continue;
        table_plan(table, nodes.items[i], scan->tree->root, scan->options->family, &error,
                   check_plan, &check);
        if (error.status != ROCLOAD_OK && is_tree_whole)
            report_once(&check.report, true, error.message, "");
    }
    return !check.report.is_cut_short;
}

static void check_search_path(const struct file *file)
{
    FOR_EACH (const char *, element, file->binary->search_path)
        if (element[0] != '$')
            warn_at(NOWHERE,
                    "%s has %s RPATH element \"%s\", so it can load from %s; make it start "
                    "with $ORIGIN, or remove it with patchelf",
                    file_label(file),
                    !element[0]         ? "an empty"
                    : element[0] == '/' ? "an absolute"
                                        : "a relative",
                    element, element[0] == '/' ? "outside the tree" : "the working directory");
}

static bool check_machine(const struct file *first, const struct file *file)
{
    if (same_machine(file->binary, first->binary))
        return true;
    error_at(NOWHERE,
             "mixed machine types: %s is %u-bit %s and %s is %u-bit %s; install one build of both",
             file_label(first), 8 * first->binary->word,
             rocload_machine_name(first->binary->machine), file_label(file), 8 * file->binary->word,
             rocload_machine_name(file->binary->machine));
    return false;
}

/* Dependents come first, since a preload that succeeds vouches for most of what it loads. */
static number_vector choose_nodes(const struct platform_scan *scan, const struct graph *graph,
                                  bool (*is_chosen)(const struct record *))
{
    number_vector nodes = {0};

    for (unsigned rank = graph->count; rank-- > 0;) {
        const struct record *record =
            record_of(scan, graph_library(graph, graph->order[rank])->name);

        if (record && is_chosen(record))
            PUSH(nodes, graph->order[rank]);
    }
    return nodes;
}

/* A derived entry is there for the sake of others, and need not load without them. One that is only
 * there for being in the tree may have none. */
static bool may_be_asked_for(const struct record *record)
{
    return record->library->is_list ||
           (record->match.file &&
            (record->library->derived != YES || record->is_offered || record->is_unasked));
}

static bool has_unsatisfied_import(const struct record *record)
{
    return record->has_unsatisfied_import;
}

void warn_of_imports(const struct scan_result *result, struct graph *graph)
{
    const struct platform_scan *scan = result->scans[graph->platform];
    number_vector nodes = choose_nodes(
        scan, graph, scan->tree->has_rejected_folder ? may_be_asked_for : has_unsatisfied_import);
    const rocload_table *table = nodes.count ? table_build(graph, &nodes) : NULL;

    if (table)
        check_loads(scan, table, nodes, false);
}

bool check_tree(const struct scan_result *result, struct graph *graph)
{
    const struct platform_scan *scan = result->scans[graph->platform];
    const rocload_table *table = table_build(graph, NULL);
    const struct file *first = first_file(scan);
    bool is_one_machine = true;

    FOR_EACH (const struct record *, record, scan->reached) {
        if (!record->match.file)
            continue;
        check_search_path(record->match.file);
        check_data(scan, record);
        is_one_machine &= check_machine(first, record->match.file);
    }
    check_gpus(scan);
    return table && is_one_machine &&
           check_loads(scan, table, choose_nodes(scan, graph, may_be_asked_for), true);
}

/* Whether some of a tree's libraries would load without the rest of it */

struct bundle_check {
    const struct manifest *manifest;
    enum platform platform;
    struct map files_read;
    struct map paths;   /* from the name of each file of the bundle */
    struct map entries; /* the names of all the table's files */
    struct map plugins; /* the names of the libraries among its data */
    struct map from_machine;
    string_vector machine_libraries;
    struct load_report log;
    rocload_check_mode mode;
};

static void check_import(struct bundle_check *check, const struct binary *binary,
                         const rocload_library *importer, size_t index)
{
    const char *name = last_component(binary->imports.items[index]);
    /* A delay-loaded entry that the bundle lacks is an optional one. */
    bool is_delayed_entry = index >= binary->needed_count && map_get(&check->entries, name);

    if (map_get(&check->paths, name) || rocload_is_system(format_of(check->platform), name) ||
        is_from_host(binary, importer->file, name) || is_delayed_entry)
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

static const char *find_in_bundle(void *check, const char *name, int for_consumer)
{
    (void)for_consumer;
    return map_get(&((struct bundle_check *)check)->paths, name);
}

/* Returns the last in load order, whose machine counts; or NULL if there is none. */
static const struct binary *check_files(struct bundle_check *check, step_vector libraries)
{
    const struct binary *top = NULL;

    FOR_EACH_ADDRESS (const rocload_step *, step, libraries)
        *map_at(&check->paths, step->library->file) = (void *)overlay_source(step->path);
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

/* A plugin comes as data, such as an engine of hipDNN, and nothing has followed its imports. */
static void check_plugin(struct bundle_check *check, const char *path)
{
    const struct binary *binary = read_binary(&check->files_read, path);
    string_vector lacking = {0};

    for (size_t i = 0; !binary->fault && i < binary->needed_count; i++) {
        const char *name = last_component(binary->imports.items[i]);

        if (!map_get(&check->paths, name) && !map_get(&check->plugins, name) &&
            !is_system_library(check->manifest, check->platform, name) &&
            !is_from_machine(check->manifest, check->platform, name))
            PUSH(lacking, name);
    }
    if (lacking.count > 0)
        warn_at(NOWHERE, "%s will not load from the bundle, which lacks %s; bundle that too", path,
                join_strings(lacking, ", "));
}

/* The bundle may leave out what is for another GPU. */
static void simulate_bundled(rocload_plan *plan, void *context)
{
    struct bundle_check *check = context;

    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps) {
        step->path = map_get(&check->paths, step->file);
        step->status = step->path ? ROCLOAD_OK : ROCLOAD_MISSING_FILE;
    }
    simulate_load(&check->log, plan, &check->mode);
}

string_vector check_bundle(const struct graph *graph, const rocload_table *table,
                           number_vector names, step_vector libraries, string_vector plugins,
                           const char *root, const char *family)
{
    struct bundle_check check = {.manifest = graph->manifest,
                                 .platform = graph->platform,
                                 .log = {.severity = SEVERITY_ERROR, .allows_newer_machine = true},
                                 .mode = {.format = format_of(graph->platform),
                                          .find_provider = find_in_bundle,
                                          .context = &check,
                                          .loads_alone = NEW_ARRAY(unsigned char, table->count),
                                          .is_for_copy = 1}};
    const struct binary *top;

    check.paths.ignore_case = check.entries.ignore_case = check.plugins.ignore_case =
        check.from_machine.ignore_case = graph->platform == PLATFORM_WINDOWS;
    for (size_t i = 0; i < table->count; i++)
        if (table->libraries[i].file)
            map_add(&check.entries, table->libraries[i].file);
    top = check_files(&check, libraries);
    if (!top || error_count() > 0)
        return check.machine_libraries;
    FOR_EACH (const char *, plugin, plugins)
        map_add(&check.plugins, last_component(plugin));
    FOR_EACH (const char *, plugin, plugins)
        check_plugin(&check, plugin);
    check.mode.machine = top->machine;
    check.mode.word = top->word;
    FOR_EACH (unsigned, node, names)
        table_plan(table, node, root, family, &(rocload_error){0}, simulate_bundled, &check);
    SORT(check.machine_libraries, compare_strings);
    return check.machine_libraries;
}
