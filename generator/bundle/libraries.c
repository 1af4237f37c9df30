/* Which libraries a bundle has. The runtime says where each one is. */
#include "stages.h"

#include "device.h"
#include "plan.h"

#include <string.h>

bool is_for_gpus(const struct bundle_request *request, const char *path)
{
    for (size_t i = 0; i < request->gpus.count; i++)
        if (rocload_name_is_for(rocload_path_name(path), &request->gpus.items[i]))
            return true;
    return request->gpus.count == 0;
}

const char *place_under(const char *root, const char *path)
{
    const char *place = path_inside(portable_path(path), root);

    return place && *place ? place : ".";
}

/* Another GPU's library is left out, with what only it needs, if a preload can do without it. */
static bool *reach_for_gpus(const struct bundle_request *request, const rocload_step *steps)
{
    const rocload_table *table = request->table;
    bool *is_reached = NEW_ARRAY(bool, table->count);
    number_vector waiting = {0};

    PUSH_ALL(waiting, request->names);
    while (waiting.count > 0) {
        unsigned number = waiting.items[--waiting.count];
        const rocload_library *library = &table->libraries[number];

        if (is_reached[number] || (library->file && !steps[number].path))
            continue;
        is_reached[number] = true;
        for (size_t i = 0; i < library->edge_count; i++) {
            const rocload_edge *edge = &library->edges[i];

            if (!(rocload_edge_flags(table, edge) & (ROCLOAD_IS_OPTIONAL | ROCLOAD_IS_OPENED)) ||
                is_for_gpus(request, table->libraries[edge->library].file))
                PUSH(waiting, edge->library);
        }
    }
    return is_reached;
}

step_vector bundle_libraries(const struct bundle_request *request)
{
    number_vector order = graph_closure(request->graph, request->names.items, request->names.count);
    struct resolution found =
        table_resolve(request->table, request->names, request->root, request->family);
    const rocload_step *steps = found.by_node;
    const bool *is_reached = reach_for_gpus(request, steps);
    step_vector libraries = {0};

    if (found.failures.count > 0)
        error_at(NOWHERE, "%s", found.failures.items[0]);
    for (size_t i = 0; found.failures.count == 0 && i < order.count; i++)
        if (is_reached[order.items[i]] && steps[order.items[i]].path)
            PUSH(libraries, steps[order.items[i]]);
    return libraries;
}

void bundle_check_gpus(const struct bundle_request *request, step_vector libraries)
{
    for (size_t i = 0; request->gpus.count > 0 && i < libraries.count; i++) {
        const rocload_step *step = &libraries.items[i];

        report_entry_support(read_device_code(step->path, step->folder, step->library->data),
                             step->library->name, request->gpus, SEVERITY_WARNING);
    }
}

bool is_found_in_place(const struct update *update)
{
    const struct bundle_request *request = update->request;
    step_vector libraries = update->libraries;
    const char *root = real_path(update->out);
    struct resolution found = table_resolve(request->table, request->names, root, request->family);
    const rocload_step *steps = found.by_node;
    const char *failure = found.failures.count > 0 ? found.failures.items[0] : NULL;

    for (size_t i = 0; !failure && i < libraries.count; i++) {
        const char *place = place_under(request->root, libraries.items[i].path);
        const char *path = steps[rocload_index_of(request->table, libraries.items[i].library)].path;

        if (!path)
            failure = format_string("it does not find %s", place);
        else if (strcmp(place_under(root, path), place) != 0)
            failure = format_string("it takes %s for %s", place_under(root, path), place);
    }
    if (failure)
        error_at(NOWHERE,
                 "other files in %s would lead a preload away from the bundle (%s); remove the "
                 "libraries there that rocload did not write, or choose another folder",
                 update->out, failure);
    return !failure;
}
