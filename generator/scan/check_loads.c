/* Asking the runtime whether a scanned tree loads. No rule of the loader's is written here. */
#include "stages.h"

#include "files.h"
#include "overlay.h"

#include <string.h>

struct load_check {
    const struct platform_scan *scan;
    const rocload_table *table;
    rocload_gate gate;
    const struct consumers *consumers; /* of the list being checked, or NULL */
    bool *is_covered;                  /* by library: it needs no preload of its own */
    bool *is_simulated;                /* by library: it has been part of some preload */
    struct load_report report;
    bool is_tree_whole;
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
    const struct entry *entry = entry_of(scan, library ? library->name : check->consumers->list);
    const string_vector *names = NULL;
    rocload_opened *opened;
    const struct file *file;

    if (entry)
        names = library ? entry->opened_names : map_get(&entry->opened_by_consumer, path);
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

    for (size_t i = 0; i < scan->lists.count; i++) {
        const struct consumers *consumers = scan->lists.items[i]->consumers;

        for (size_t j = 0; consumers && j < consumers->binaries.count; j++) {
            const struct binary *binary = consumers->binaries.items[j];

            for (size_t k = 0; k < binary->needed_count; k++)
                if (strcmp(binary->imports.items[k], name) == 0 && index-- == 0)
                    return binary->path;
        }
    }
    return NULL;
}

static bool is_first_time(struct load_report *log, bool is_error, const char *text)
{
    return map_add(&log->reported, format_string("%d%s", is_error, text));
}

/* Many preloads share a library, and so its faults; and many faults share their advice. */
static void report_once(struct load_report *log, bool is_error, const char *text,
                        const char *advice)
{
    if (!is_first_time(log, is_error, text))
        return;
    if (*advice && is_first_time(log, is_error, advice))
        text = format_string("%s; %s", text, advice);
    report(is_error ? log->severity : SEVERITY_WARNING, NOWHERE, "%s", text);
}

static const char *print_part(size_t (*print)(const rocload_finding *, char *, size_t),
                              const rocload_finding *finding)
{
    size_t size = print(finding, NULL, 0) + 1;
    char *text = arena_allocate(size);

    print(finding, text, size);
    return text;
}

void simulate_load(struct load_report *log, rocload_plan *plan, const rocload_gate *gate)
{
    rocload_analysis *analysis = require_memory(
        rocload_analysis_new((uint64_t)ROCLOAD_USUAL_FUEL * (1 + plan->steps.count / 50)));
    const rocload_finding *finding;
    bool is_for_newer_machine = false;

    rocload_analyze_preload(analysis, plan, gate);
    for (size_t i = 0; (finding = rocload_analysis_finding(analysis, i)) != NULL; i++) {
        bool is_excused;

        is_for_newer_machine |=
            log->allows_newer_machine && finding->id == ROCLOAD_FINDING_NEWER_GLIBC;
        is_excused = is_for_newer_machine && (finding->id == ROCLOAD_FINDING_NEWER_GLIBC ||
                                              finding->id == ROCLOAD_FINDING_NEWER_RUNTIME);
        report_once(log, finding->is_error && !is_excused,
                    print_part(rocload_finding_line, finding),
                    print_part(rocload_finding_advice, finding));
    }
    if (!rocload_analysis_is_complete(analysis))
        report(log->severity, NOWHERE,
               "cannot tell whether \"%s\" loads: its files reach the limit of time or memory",
               plan->target->name);
    rocload_analysis_free(analysis);
}

/* The table's edges are those of the file that the scan has read. */
static void compare_with_scan(struct load_check *check, const rocload_step *step)
{
    const struct entry *entry = entry_of(check->scan, step->library->name);
    const char *scanned = entry && entry->match.file ? file_path(entry->match.file) : NULL;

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
    check->gate.consumers = paths.items;
    check->gate.consumer_count = paths.count;
}

static void check_plan(rocload_plan *plan, void *context)
{
    struct load_check *check = context;
    const struct entry *entry = entry_of(check->scan, plan->request->target->name);

    if (plan->status != ROCLOAD_OK)
        return;
    for (size_t i = 0; i < plan->steps.count;
         i++) { /* so that a finding names a file that is there */
        rocload_step *step = rocload_step_at(&plan->steps, i);

        step->path = step->path ? overlay_source(step->path) : NULL;
    }
    set_consumers(check, entry ? entry->consumers : NULL);
    simulate_load(&check->report, plan, &check->gate);
    for (size_t i = 0; i < plan->steps.count; i++) {
        size_t index = rocload_index_of(check->table, rocload_step_at(&plan->steps, i)->library);

        compare_with_scan(check, rocload_step_at(&plan->steps, i));
        check->is_simulated[index] = true;
        check->is_covered[index] = !check->gate.loads_alone || check->gate.loads_alone[index];
    }
}

static void check_preload(struct load_check *check, unsigned number)
{
    const struct platform_scan *scan = check->scan;
    rocload_error error;

    table_plan(check->table, number, scan->tree->root, scan->options->family, &error, check_plan,
               check);
    if (error.status != ROCLOAD_OK &&
        check->is_tree_whole) /* or the scan has said what is missing */
        report_once(&check->report, true, error.message, "");
}

const struct file *first_file(const struct platform_scan *scan)
{
    for (size_t i = 0; i < scan->reached.count; i++)
        if (scan->reached.items[i]->match.file)
            return scan->reached.items[i]->match.file;
    return NULL;
}

void check_loads(const struct platform_scan *scan, const rocload_table *table, number_vector nodes,
                 bool bind)
{
    const struct file *first = first_file(scan);
    struct load_check check = {scan,
                               table,
                               .is_covered = NEW_ARRAY(bool, table->count),
                               .is_simulated = NEW_ARRAY(bool, table->count),
                               .report.severity = scan->options->load_severity,
                               .is_tree_whole = error_count() == 0};

    if (!first)
        return;
    check.gate =
        (rocload_gate){format_of(scan->platform),
                       first->binary->machine,
                       first->binary->word,
                       find_provider,
                       opened_at,
                       importer_at,
                       &check,
                       .loads_alone = bind ? NEW_ARRAY(unsigned char, table->count) : NULL};
    for (size_t i = 0; i < nodes.count; i++) {
        const struct entry *entry = entry_of(scan, table->libraries[nodes.items[i]].name);
        const bool *is_done = entry->library->derived == YES && !entry->is_offered
                                  ? check.is_simulated
                                  : check.is_covered;

        progress(i, nodes.count, "simulating preloads");
        if (!is_done[nodes.items[i]])
            check_preload(&check, nodes.items[i]);
    }
}
