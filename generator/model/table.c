#include "table.h"

#include "files.h"
#include "keys.h"
#include "names.h"

#include <string.h>

const char *const *terminated(string_vector strings)
{
    const char **copy = NEW_ARRAY(const char *, strings.count + 1);

    for (size_t i = 0; i < strings.count; i++)
        copy[i] = strings.items[i];
    return copy;
}

static const rocload_package *convert_packages(const struct manifest *manifest)
{
    rocload_package *packages = NEW_ARRAY(rocload_package, manifest->packages.count);

    FOR_EACH (const struct package *, package, manifest->packages)
        packages[package->index] = (rocload_package){package->name, package->hint,
                                                     terminated(package_directories(package))};
    return packages;
}

static const char *fixed_data_path(const struct data *data, enum platform platform)
{
    FOR_EACH (const char *, path, data->on[platform])
        if (!strchr(path, '*'))
            return path;
    return NULL;
}

/* By key. A portable table has a row for each alternative, and discovery chooses. */
static const rocload_data *convert_data(const struct graph *graph, const struct library *library)
{
    VECTOR(struct data) keys = {0};
    VECTOR(rocload_data) rows = {0};

    PUSH_ALL(keys, library->data.paths);
    SORT(keys, compare_strings); /* by the first member */
    FOR_EACH_ADDRESS (const struct data *, data, keys)
        FOR_EACH (const char *, path, data->on[graph->platform])
            if (graph->manifest->is_portable || path == fixed_data_path(data, graph->platform))
                PUSH(rows, ((rocload_data){data->key, path}));
    if (rows.count)
        PUSH(rows, ((rocload_data){NULL, NULL}));
    return rows.items;
}

static bool is_loadable(const struct graph *graph, const struct library *library)
{
    return library->package && library_has_file(library, graph->platform) &&
           (graph->manifest->takes_patterns || !library_has_pattern(library, graph->platform));
}

static void convert_edges(const struct graph *graph, const struct graph_node *node,
                          rocload_library *row)
{
    rocload_edge *edges = NEW_ARRAY(rocload_edge, node->edges.count);

    row->edges = edges;
    FOR_EACH_ADDRESS (const struct edge *, edge, node->edges) {
        unsigned flags = edge->kind == EDGE_OPEN ? (unsigned)ROCLOAD_IS_OPENED
                         : edge->optional        ? (unsigned)ROCLOAD_IS_OPTIONAL
                                                 : 0U;

        if (is_loadable(graph, graph_library(graph, edge->to)))
            edges[row->edge_count++] = (rocload_edge){edge->to, flags};
    }
}

/* The runtime's lists name only libraries, so a list takes the members of those inside it. Returns
 * how many of those there are. */
static size_t set_members(const struct graph *graph, unsigned number, rocload_library *row)
{
    number_vector lists = {0};
    VECTOR(rocload_edge) members = {0};
    struct map seen = {0};

    PUSH(lists, number);
    FOR_EACH (unsigned, list, lists) {
        FOR_EACH (struct edge, edge, graph->nodes[list].edges) {
            const struct library *member = graph_library(graph, edge.to);

            if (!map_add(&seen, member->name))
                continue;
            if (member->is_list)
                PUSH(lists, edge.to);
            else if (is_loadable(graph, member))
                PUSH(members, ((rocload_edge){edge.to, 0}));
        }
    }
    row->edges = members.items;
    row->edge_count = members.count;
    return lists.count - 1;
}

static rocload_library convert_node(const struct graph *graph, unsigned number,
                                    const rocload_package *packages)
{
    const struct graph_node *node = &graph->nodes[number];
    const struct library *library = graph_library(graph, number);
    rocload_library row = {.name = library->name};

    if (library->is_list) {
        row.flags = ROCLOAD_IS_LIST;
    } else if (is_loadable(graph, library)) {
        row.file = library->file[graph->platform];
        row.directory = library->directory.on[graph->platform];
        row.package = &packages[library->package->index];
        row.data = convert_data(graph, library);
        if (graph->platform == PLATFORM_LINUX && library->aliases.count)
            row.aliases = terminated(library->aliases);
        row.flags = (library->optional == YES ? ROCLOAD_IS_OPTIONAL : 0U) |
                    (library->global == YES ? ROCLOAD_IS_GLOBAL : 0U) |
                    (library->reuse == YES ? ROCLOAD_IS_REUSABLE : 0U) |
                    (node->in_cycle ? ROCLOAD_IS_IN_CYCLE : 0U);
        convert_edges(graph, node, &row);
    }
    return row;
}

static size_t add_preload_list(struct graph *graph, rocload_library *rows, unsigned number)
{
    rocload_library *row = &rows[number];
    number_vector order;

    if (!row->file && !(row->flags & ROCLOAD_IS_LIST))
        return 0;
    order = graph_closure(graph, (number_vector){&number, 1, 1});
    row->order = order.items;
    row->order_count = 0;
    FOR_EACH (unsigned, step, order)
        if (rows[step].file)
            order.items[row->order_count++] = step;
    return order.count + (row->file ? 0 : set_members(graph, number, row));
}

/* A star and an "@" take discovery. */
static bool is_for_table(const struct manifest *manifest, const char *root)
{
    return manifest->is_portable || (!strchr(root, '*') && root[0] != '@');
}

/* Only the other OS has these, so no message should name them. */
static bool is_foreign(const char *root, enum platform platform)
{
    return platform == PLATFORM_WINDOWS
               ? strcmp(root, ROCLOAD_VARIABLE_ROOT) == 0
               : rocload_match("$ProgramFiles*", root, 1) || rocload_match("$SystemRoot*", root, 1);
}

static string_vector table_roots(const struct manifest *manifest, enum platform platform)
{
    string_vector all = manifest_roots(manifest);
    string_vector roots = {0};

    FOR_EACH (const char *, root, all)
        if (is_for_table(manifest, root) && !is_foreign(root, platform))
            PUSH(roots, root);
    return roots;
}

void warn_of_unchosen_data(const struct graph *graph)
{
    for (unsigned i = 0; i < graph->count; i++) {
        const struct library *library = graph_library(graph, i);

        for (size_t j = 0; is_loadable(graph, library) && j < library->data.paths.count; j++) {
            const struct data *data = &library->data.paths.items[j];
            const char *path = fixed_data_path(data, graph->platform);

            if (data->on[graph->platform].count > (path ? 1U : 0U))
                warn_at(library->location,
                        "no scan has found the %s data \"%s\" of \"%s\", so the table has %s; scan "
                        "a tree that has it, or write the one path",
                        platform_words[graph->platform].name, data->key, library->name,
                        path ? path : "no path for it");
        }
    }
}

void warn_of_lost_roots(const struct manifest *manifest)
{
    string_vector roots = manifest_roots(manifest);

    FOR_EACH (const char *, root, roots)
        if (is_for_table(manifest, root))
            return;
    if (roots.count > 0)
        warn_at(NOWHERE,
                "no root is left, since \"" ROCLOAD_SYSTEM_ROOT "\" and roots with a * need "
                "--portable; pass that, or add a plain root");
}

void warn_of_other_family(const char *folder, const char *family)
{
    const char *name = rocload_path_name(folder);

    if (*family && rocload_match(ROCLOAD_FAMILY_WHEEL, name, 0) &&
        !rocload_family_fit(name, family))
        warn_at(
            NOWHERE,
            "%s is used although it is not for the GPU family \"%s\", which has no wheel there; "
            "install that one",
            folder, family);
}

const rocload_table *table_build(struct graph *graph, const number_vector *wanted)
{
    const struct manifest *manifest = graph->manifest;
    const rocload_package *packages = convert_packages(manifest);
    rocload_library *rows = NEW_ARRAY(rocload_library, graph->count);
    rocload_table *table = NEW(rocload_table);
    size_t steps = 0;

    for (unsigned i = 0; i < graph->count; i++)
        rows[i] = convert_node(graph, i, packages);
    for (unsigned i = 0; i < (wanted ? wanted->count : graph->count); i++) {
        unsigned number = wanted ? wanted->items[i] : i;

        steps += add_preload_list(graph, rows, number);
        if (steps > MAX_PRELOAD_STEPS) {
            error_at(
                graph_library(graph, number)->location,
                "the %s preload lists are too long: with \"%s\" their total passes the limit of %d",
                platform_words[graph->platform].name, rows[number].name, MAX_PRELOAD_STEPS);
            return NULL;
        }
    }
    *table = (rocload_table){manifest->version ? manifest->version : "",
                             platform_words[graph->platform].directory,
                             terminated(table_roots(manifest, graph->platform)),
                             rows,
                             graph->count,
                             NEW_ARRAY(rocload_state, graph->count),
                             NULL};
    return table;
}

/* Portable tables */

static void check_stars(string_vector roots)
{
    FOR_EACH (const char *, root, roots) {
        const char *star = strchr(root, '*');
        const char *rest = star ? strchr(star, '/') : NULL;

        if (rest && strchr(rest, '*'))
            error_at(NOWHERE,
                     "the root \"%s\" has a * in more than one part; write out all but one", root);
    }
}

static void check_accept(const struct library *library)
{
    FOR_EACH (const char *, name, library->accept)
        if (!strchr(name, '*') && !rocload_format_of_name(name))
            warn_at(
                library->location,
                "\"%s\" accepts \"%s\", which is not a library's file name such as libx.so.6 or "
                "x.dll",
                library->name, name);
}

/* With "extends", a mistyped name makes a new entry, and leaves the one that was meant as it is. */
static void check_name(const struct manifest *manifest, const struct library *library)
{
    char stem[ROCLOAD_NAME_MAX];
    const char *best = library->accept.count ? library->accept.items[0] : "";
    const struct library *other = map_get(&manifest->by_name, rocload_stem(best, stem));

    if (other && other != library && matches_any(other->accept, PLATFORM_LINUX, best))
        warn_at(
            library->location,
            "\"%s\" accepts %s, which is the file of \"%s\"; to narrow that entry, use its name",
            library->name, best, other->name);
}

void manifest_check_portable(const struct manifest *manifest)
{
    FOR_EACH (struct library *, library, manifest->libraries) {
        check_accept(library);
        check_name(manifest, library);
    }
    check_stars(manifest->roots);
    FOR_EACH (struct package *, package, manifest->packages)
        check_stars(package->roots);
}

/* A star may stand for a version, or for the rest of one, as in hiprtc0*.dll. */
static const char *stem_of_pattern(const char *pattern)
{
    static const char *const fillings[] = {"", "0", "00", "000"};
    const char *shortest = NULL;

    for (size_t i = 0; i < ROCLOAD_COUNT(fillings); i++) {
        char stem[ROCLOAD_NAME_MAX];

        rocload_stem(fill_stars(pattern, fillings[i]), stem);
        if (!shortest || strlen(stem) < strlen(shortest))
            shortest = arena_string(stem);
    }
    return shortest;
}

static rocload_entry convert_entry(const struct library *library, enum platform platform)
{
    string_vector accept = library_accepted(library, platform);
    unsigned flags = (accept.count ? ROCLOAD_IS_STRICT : 0U) |
                     (library->derived == YES ? ROCLOAD_IS_DERIVED : 0U);

    if (library->is_list || !library_is_on(library, platform))
        return (rocload_entry){library->name, "", terminated((string_vector){0}),
                               terminated((string_vector){0}), 0};
    if (accept.count == 0 && library_has_file(library, platform))
        PUSH(accept, library->file[platform]);
    return (rocload_entry){
        library->title ? library->title : library->name,
        stem_of_pattern(accept.count ? accept.items[0] : library->name), terminated(accept),
        terminated(library->package ? library->package->roots : (string_vector){0}), flags};
}

/* Gives a library what a table needs of a scan, and takes its imports away. */
static void make_portable(struct manifest *manifest, struct library *library,
                          const rocload_entry *entry, enum platform platform)
{
    reference_vector declared = {0};

    FOR_EACH_ADDRESS (const struct reference *, reference, library->references)
        if (reference->kind != EDGE_IMPORT)
            PUSH(declared, *reference);
    library->references = declared;
    if (library->is_list || !library_is_on(library, platform))
        return;
    if (entry->accept[0])
        library->file[platform] = entry->accept[0];
    else
        library->file[platform] =
            format_string(platform == PLATFORM_WINDOWS ? "%s*.dll" : "lib%s.so*", entry->stem);
    if (!library->package)
        library->package = manifest_package(manifest, "core");
}

static string_vector all_directories(const struct manifest *manifest)
{
    string_vector all = {0};
    struct map seen = {0};

    FOR_EACH (struct package *, package, manifest->packages) {
        string_vector own = package_directories(package);

        FOR_EACH (const char *, directory, own)
            if (map_add(&seen, directory))
                PUSH(all, directory);
    }
    return all;
}

const rocload_table *portable_table_build(const struct manifest *manifest, enum platform platform,
                                          const number_vector *wanted)
{
    struct manifest *copy = manifest_copy(manifest);
    rocload_entry *entries = NEW_ARRAY(rocload_entry, copy->sorted.count);
    rocload_portable_table *portable = NEW(rocload_portable_table);
    const rocload_table *table;

    copy->is_portable = copy->takes_patterns = true;
    for (size_t i = 0; i < copy->sorted.count; i++) {
        entries[i] = convert_entry(copy->sorted.items[i], platform);
        make_portable(copy, copy->sorted.items[i], &entries[i], platform);
    }
    table = table_build(graph_build(copy, platform), wanted);
    if (!table)
        return NULL;
    *portable = (rocload_portable_table){*table, entries, terminated(all_directories(copy)),
                                         terminated(copy->system),
                                         copy->min_version ? copy->min_version : ""};
    portable->table.finder = &rocload_portable_finder;
    return &portable->table;
}

/* Pure Python */

bool is_scanned(const struct manifest *manifest, enum platform platform)
{
    FOR_EACH (const struct library *, library, manifest->libraries)
        if (library_references(library, EDGE_IMPORT, platform).count > 0)
            return true;
    return false;
}

string_vector wheel_patterns(const struct library *library, enum platform platform, bool scanned)
{
    const char *file = library->file[platform];
    const char *own = library_has_pattern(library, platform) ? file : library->pattern[platform];
    string_vector accepted = library_accepted(library, platform);
    string_vector patterns = {0};

    if (library->is_list || (file && !*file))
        return patterns;
    if (own)
        PUSH(patterns, own);
    FOR_EACH (const char *, name, accepted)
        if (!own || !rocload_match(own, name, 0))
            PUSH(patterns, name);
    if (library->accept.count > 0)
        return patterns;
    /* A DLL's version is inside its name, where a pattern may not expect one. */
    if (own && platform == PLATFORM_WINDOWS)
        PUSH(patterns, format_string("%s*", stem_of_pattern(own)));
    else if (!own && !file && !(scanned && library_has_any_file(library)))
        PUSH(patterns, format_string("%s*", library->name));
    return patterns;
}

const rocload_table *python_table_build(const struct manifest *manifest, enum platform platform)
{
    struct manifest *copy = manifest_copy(manifest);
    bool scanned = is_scanned(manifest, platform);

    FOR_EACH (struct library *, library, copy->libraries) {
        string_vector patterns = wheel_patterns(library, platform, scanned);

        if (library->file[platform] || patterns.count == 0)
            continue;
        if (!library_is_on(library, platform)) /* as far as the other platform's scan can tell */
            library->optional = YES;
        library->file[platform] = patterns.items[0];
    }
    return table_build(graph_build(copy, platform), NULL);
}

/* Asking the runtime */

const char *run_with_work(rocload_work *work, void (*task)(void *), void *context)
{
    const char *problem;

    rocload_begin_work(work, SIZE_MAX, UINT64_MAX);
    problem = rocload_run(work, task, context) ? NULL : arena_string(work->problem);
    rocload_end_work(work);
    return problem;
}

struct path_search {
    rocload_work work;
    path_finder *find;
    const char *folder, *detail;
    string_vector paths;
};

static void keep_paths(void *context)
{
    struct path_search *job = context;
    const char *unused = NULL;
    rocload_list paths = job->find(&job->work, job->folder, job->detail, &unused);

    ROCLOAD_FOR_EACH (const char *, path, paths)
        PUSH(job->paths, portable_path(path));
}

string_vector find_paths(path_finder *find, const char *folder, const char *detail)
{
    struct path_search job = {.find = find, folder, detail};
    const char *problem = run_with_work(&job.work, keep_paths, &job);

    if (problem)
        error_at(NOWHERE, "%s", problem);
    return job.paths;
}

struct planning {
    rocload_work work;
    const rocload_table *table;
    unsigned number;
    rocload_options options;
    rocload_error *error;
    void (*visit)(rocload_plan *, void *);
    void *context;
};

static void plan_and_visit(void *context)
{
    struct planning *job = context;
    rocload_plan *plan = rocload_search_roots(
        rocload_new_request(&job->work, job->table, &job->table->libraries[job->number],
                            &job->options),
        NULL, NULL);

    if (plan->status == ROCLOAD_SKIPPED) /* there is nothing to load */
        plan->status = ROCLOAD_OK;
    rocload_conclude(plan, job->error);
    job->visit(plan, job->context);
}

void table_plan(const rocload_table *table, unsigned number, const char *root, const char *family,
                rocload_error *error, void (*visit)(rocload_plan *, void *), void *context)
{
    struct planning job = {
        .table = table, number, {.root = root, .family = family}, error, visit, context};
    const char *problem = run_with_work(&job.work, plan_and_visit, &job);

    if (problem)
        rocload_end_early(error, job.work.status, problem);
}

static void keep_steps(rocload_plan *plan, void *context)
{
    struct resolution *found = context;

    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps) {
        rocload_step copy = {.library = step->library, .data = step->data};

        copy.folder = step->folder ? arena_string(step->folder) : NULL;
        copy.path = step->path ? arena_string(step->path) : NULL;
        PUSH(found->steps, copy);
        found->by_node[rocload_index_of(plan->request->table, step->library)] = copy;
    }
}

struct resolution table_resolve(const rocload_table *table, number_vector nodes, const char *root,
                                const char *family)
{
    struct resolution found = {.by_node = NEW_ARRAY(rocload_step, table->count)};
    rocload_error error;

    FOR_EACH (unsigned, node, nodes) {
        table_plan(table, node, root, family, &error, keep_steps, &found);
        if (error.status != ROCLOAD_OK)
            PUSH(found.failures, arena_string(error.message));
    }
    return found;
}
