/* What is wrong with a tree although every file is there. */
#include "stages.h"

#include "overlay.h"

#include <string.h>

static void check_search_path(const struct file *file)
{
    const char *path = file->binary->search_path;

    for (const char *element = path && *path ? path : NULL; element;) {
        int length = (int)strcspn(element, ":");

        if (element[0] != '$')
            warn_at(NOWHERE,
                    "%s has %s RPATH element \"%.*s\", so it can load from %s; make it start "
                    "with $ORIGIN, or remove it with patchelf",
                    file_label(file),
                    length == 0         ? "an empty"
                    : element[0] == '/' ? "an absolute"
                                        : "a relative",
                    length, element,
                    element[0] == '/' ? "outside the tree" : "the working directory");
        element = element[length] ? element + length + 1 : NULL;
    }
}

static void check_data(const struct platform_scan *scan, const struct entry *entry)
{
    const struct library *library = entry->library;

    FOR_EACH_ADDRESS (const struct data *, data, library->data.paths) {
        string_vector paths = data->on[scan->platform];
        const char *moved;

        if (paths.count == 0 || match_data(entry->match.file, paths))
            continue;
        moved = match_renumbered_data(entry->match.file, paths.items[0]);
        warn_at(library->location,
                "the data \"%s\" of \"%s\" is absent: there is no %s; install it, or correct "
                "\"data\"%s%s",
                data->key, library->name,
                join_path(overlay_source(entry->match.file->folder->path),
                          join_strings(paths, ", nor ")),
                moved ? " to " : "", moved ? moved : "");
    }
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
                                  bool (*is_chosen)(const struct entry *))
{
    number_vector nodes = {0};

    for (unsigned rank = graph->count; rank-- > 0;) {
        const struct entry *entry = entry_of(scan, graph_library(graph, graph->order[rank])->name);

        if (entry && is_chosen(entry))
            PUSH(nodes, graph->order[rank]);
    }
    return nodes;
}

/* A derived entry is there for the sake of others, and need not load without them. One that is only
 * there for being in the tree may have none. */
static bool may_be_asked_for(const struct entry *entry)
{
    return entry->library->is_list ||
           (entry->match.file &&
            (entry->library->derived != YES || entry->is_offered || entry->is_unasked));
}

static bool has_unsatisfied_import(const struct entry *entry)
{
    return entry->has_unsatisfied_import;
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

void check_tree(const struct scan_result *result, struct graph *graph)
{
    const struct platform_scan *scan = result->scans[graph->platform];
    const rocload_table *table = table_build(graph, NULL);
    const struct file *first = first_file(scan);
    bool is_one_machine = true;

    FOR_EACH (const struct entry *, entry, scan->reached) {
        if (!entry->match.file)
            continue;
        check_search_path(entry->match.file);
        check_data(scan, entry);
        is_one_machine &= check_machine(first, entry->match.file);
    }
    check_gpus(scan);
    if (table && is_one_machine)
        check_loads(scan, table, choose_nodes(scan, graph, may_be_asked_for), true);
}
