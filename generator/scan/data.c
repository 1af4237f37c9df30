/* What goes with a library: which of the paths that a manifest gives for its data is the one of
 * this release, and which GPUs it is for. */
#include "stages.h"

#include "contents.h"
#include "device.h"
#include "files.h"
#include "overlay.h"

#include <string.h>

static bool fits_manifest(const char *path)
{
    bool fits = strlen(path) <= MAX_NAME;

    while (fits && *path)
        fits = is_plain_name(take_component(&path));
    return fits;
}

/* The paths in the library's package that fit a pattern. Letter case counts as on the library's
 * platform, which may not be the host's; so each part with a star first matches every name. */
static string_vector expand(const struct file *library, const char *pattern)
{
    const char *package = library->folder->path;
    const char *wide = ".";
    string_vector paths = {0};
    string_vector all;

    for (const char *rest = pattern; *rest;) {
        const char *part = take_component(&rest);

        wide = join_path(wide, strchr(part, '*') ? "*" : part);
    }
    all = find_paths(rocload_glob, package, wide);
    FOR_EACH (const char *, path, all) {
        const char *inside = path_inside(path, package);

        if (fits_manifest(inside) && rocload_match(pattern, *inside ? inside : ".",
                                                   library->binary->platform == PLATFORM_WINDOWS))
            PUSH(paths, path);
    }
    return paths;
}

/* That which a portable table would choose too, from the library's package down; or NULL. */
static const char *choose_match(const struct file *library, string_vector paths)
{
    const char *package = library->folder->path;
    const char *best = rocload_choose_data(paths.items, paths.count, package, file_path(library));

    return best ? join_path(".", path_inside(best, package)) : NULL;
}

/* The path inside the package that a library's data has in this tree, or NULL. */
static const char *match_data(const struct file *library, string_vector alternatives)
{
    const char *found = NULL;

    for (size_t i = 0; !found && i < alternatives.count; i++)
        found = choose_match(library, expand(library, alternatives.items[i]));
    return found;
}

static bool is_number(const char *name)
{
    return name[0] != '.' && !name[strspn(name, "0123456789.")];
}

/* The same for a path whose last numbered folder has another number, as rocblas/5 may. */
static const char *match_renumbered_data(const struct file *library, const char *path)
{
    const char *parent = NULL; /* of the last part that is a number */
    const char *below = NULL;
    string_vector paths = {0};
    string_vector siblings;

    for (const char *rest = path; *rest;) {
        const char *above = arena_copy(path, (size_t)(rest - path));

        if (is_number(take_component(&rest))) {
            parent = above;
            below = *rest ? rest : ".";
        }
    }
    if (!parent)
        return NULL;
    siblings = expand(library, format_string("%s*", parent));
    FOR_EACH (const char *, sibling, siblings) {
        const char *inside = path_inside(sibling, library->folder->path);
        string_vector found = is_number(rocload_path_name(inside))
                                  ? expand(library, join_path(inside, below))
                                  : (string_vector){0};

        PUSH_ALL(paths, found);
    }
    return choose_match(library, paths);
}

/* Whether they are alternatives or a pattern, and not one path. */
static bool has_choice(string_vector paths)
{
    return paths.count > 1 || (paths.count == 1 && strchr(paths.items[0], '*'));
}

/* The item of `data_patterns` for a key, or NULL. */
static struct data *find_patterns(const struct library *library, const char *key)
{
    FOR_EACH_ADDRESS (struct data *, data, library->data_patterns.paths)
        if (strcmp(data->key, key) == 0)
            return data;
    return NULL;
}

/* If the path is an earlier scan's choice, it chooses again among the key's `data_patterns`. */
static const char *choose_data(const struct platform_scan *scan, const struct record *record,
                               const struct data *data)
{
    string_vector paths = data->on[scan->platform];
    const struct data *kept = find_patterns(record->library, data->key);
    const char *found = match_data(record->match.file, paths);
    const char *chosen = NULL;

    if (paths.count == 0 || has_choice(paths))
        return found;
    /* A path that is there, and that fits none of them, is a person's own choice. */
    if (kept && (!found || matches_any(kept->on[scan->platform], scan->platform, found)))
        chosen = match_data(record->match.file, kept->on[scan->platform]);
    if (!chosen && !found && scan->manifest->all == YES)
        chosen = match_renumbered_data(record->match.file, paths.items[0]);
    return chosen ? chosen : found;
}

/* The manifest from before the scan shares the keys. */
static void unshare_data(struct data_paths *data)
{
    struct data_paths old = *data;

    *data = (struct data_paths){.comment = old.comment};
    PUSH_ALL(data->paths, old.paths);
}

void update_data(const struct platform_scan *scan, const struct record *record)
{
    struct library *library = record->library;

    unshare_data(&library->data);
    unshare_data(&library->data_patterns);
    FOR_EACH_ADDRESS (struct data *, data, library->data.paths) {
        string_vector *paths = &data->on[scan->platform];
        const char *found = choose_data(scan, record, data);

        if (!found)
            continue;
        if (has_choice(*paths)) {
            if (!find_patterns(library, data->key))
                PUSH(library->data_patterns.paths, ((struct data){.key = data->key}));
            find_patterns(library, data->key)->on[scan->platform] = *paths;
        }
        *paths = (string_vector){0};
        PUSH(*paths, found);
    }
}

void check_data(const struct platform_scan *scan, const struct record *record)
{
    const struct library *library = record->library;

    FOR_EACH_ADDRESS (const struct data *, data, library->data.paths) {
        string_vector paths = data->on[scan->platform];
        const char *moved;

        if (paths.count == 0 || match_data(record->match.file, paths))
            continue;
        moved = match_renumbered_data(record->match.file, paths.items[0]);
        warn_at(library->location,
                "the data \"%s\" of \"%s\" is absent: there is no %s; install it, or correct "
                "\"data\"%s%s",
                data->key, library->name,
                join_path(overlay_source(record->match.file->folder->path),
                          join_strings(paths, ", nor ")),
                moved ? " to " : "", moved ? moved : "");
    }
}

/* The GPUs that its code and its data are for */

static const rocload_data *data_of_record(const struct platform_scan *scan,
                                          const struct record *record)
{
    const struct data_paths *declared = &record->library->data;
    rocload_data *data = NEW_ARRAY(rocload_data, declared->paths.count + 1);
    size_t count = 0;

    FOR_EACH_ADDRESS (const struct data *, item, declared->paths)
        if (item->on[scan->platform].count > 0) /* one is chosen, if there was any to find */
            data[count++] = (rocload_data){item->key, item->on[scan->platform].items[0]};
    return data;
}

static const rocload_gpu_library *read_code_of(const struct platform_scan *scan,
                                               const struct record *record)
{
    const struct file *file = record->match.file;

    return read_device_code(file_path(file), file->folder->path, data_of_record(scan, record));
}

void update_targets(const struct platform_scan *scan, const struct record *record)
{
    struct platform_names *targets = &record->library->targets;
    const rocload_gpu_library *library;

    if (!targets->is_given && !scan->options->targets)
        return;
    library = read_code_of(scan, record);
    if (library->code.unknown) {
        warn_at(record->library->location, "the \"targets\" of \"%s\" are left as they were: %s",
                record->library->name, library->code.unknown);
        return;
    }
    if (list_target_ids(library, &targets->on[scan->platform]) != ROCLOAD_ANY_GPU)
        targets->is_given = true;
    record->library->code_hash.on[scan->platform] =
        library->code.hash[0] ? arena_string(library->code.hash) : NULL;
}

static void add_input(void *inputs, const char *path, int is_shared)
{
    (void)is_shared;
    PUSH(*(string_vector *)inputs,
         real_path(rocload_os_probe(path) == ROCLOAD_OS_FOLDER ? path : folder_of(path)));
}

void add_target_inputs(const struct platform_scan *scan, const struct record *record)
{
    const struct file *file = record->match.file;

    visit_companions(file_path(file), add_input, &scan->tree->inputs);
    for (const rocload_data *data = data_of_record(scan, record); data->key; data++) {
        const char *path = join_path(file->folder->path, data->path);

        if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER)
            add_input(&scan->tree->inputs, path, false);
    }
}

/* Those that a program may ask for, and all that they rely on. */
static struct map find_relied_on(const struct platform_scan *scan)
{
    VECTOR(const struct record *) found = {0};
    struct map names = {0};

    FOR_EACH (const struct record *, record, scan->reached)
        if (record->library->derived != YES || record->is_offered || record->is_declared)
            PUSH(found, record);
    FOR_EACH (const struct record *, record, found) {
        if (!map_add(&names, record->library->name) || !record->match.file)
            continue;
        FOR_EACH (struct found_edge, edge, record->edges)
            if (edge.kind != EDGE_OPEN && edge.to->match.file &&
                rocload_relies_on(file_path(record->match.file), file_path(edge.to->match.file)))
                PUSH(found, edge.to);
    }
    return names;
}

void check_gpus(const struct platform_scan *scan)
{
    gpu_vector gpus = scan->options->gpus;
    struct map relied_on;

    if (gpus.count == 0)
        return;
    relied_on = find_relied_on(scan);
    FOR_EACH (const struct record *, record, scan->reached)
        if (record->match.file)
            report_entry_support(read_code_of(scan, record), record->library->name, gpus,
                                 map_get(&relied_on, record->library->name) ? SEVERITY_ERROR
                                                                            : SEVERITY_WARNING);
}
