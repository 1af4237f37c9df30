/* The plan of a fixed table, which has the order and the edges, and lacks only the folders. */
#include "plan.h"

#include <string.h>

struct package_search {
    rocload_plan *plan;
    const rocload_package *package;
    const char *root;
    rocload_status status;
    rocload_choice choice;
};

#ifndef ROCLOAD_PYTHON
#define rocload_root_of_package(root, package) (root)
#endif

/* Leaves the file in `path`, or else the place where it was most expected. */
static rocload_status find_in_folder(const struct package_search *search, const char *folder,
                                     const rocload_library *library, char *path,
                                     const char **problem)
{
    rocload_work *work = search->plan->work;
    const char *usual = search->plan->request->table->directory;
    const char *directory;

    for (size_t i = 0; (directory = rocload_directory_at(library->directory, usual, i)) != 0; i++) {
        rocload_join_in(work, path, rocload_join_in(work, path, folder, directory), library->file);
        if (rocload_probe(work, path, problem) == ROCLOAD_OS_ABSENT)
            continue;
        if (!*problem)
            *problem = rocload_distrust(work, search->plan->root->trust, search->root, path);
        return *problem ? ROCLOAD_UNREADABLE : ROCLOAD_OK;
    }
    rocload_path_join(path, folder, rocload_directory_at(library->directory, usual, 0));
    rocload_path_join(path, path, library->file);
    return ROCLOAD_MISSING_FILE;
}

static rocload_status holds_package(rocload_choice *choice, const char *folder,
                                    const char **problem)
{
    const struct package_search *search = (const struct package_search *)choice->context;
    const rocload_table *table = search->plan->request->table;
    rocload_status status = ROCLOAD_MISSING_FILE;
    char path[ROCLOAD_PATH_MAX];

    /* A package's folder makes an installation, even if it has been emptied. */
    if (strcmp(folder, search->root) != 0 && search->plan->nearness < ROCLOAD_MAY_HAVE_SOME)
        search->plan->nearness = ROCLOAD_MAY_HAVE_SOME;
    for (size_t i = 0; i < table->count && status == ROCLOAD_MISSING_FILE; i++)
        if (table->libraries[i].package == search->package)
            status = find_in_folder(search, folder, &table->libraries[i], path, problem);
    return status == ROCLOAD_MISSING_FILE ? ROCLOAD_MISSING_PACKAGE : status;
}

/* `known` has those that were found before. A folder that cannot be read is passed over for a later
 * one that has the package, since a flat root need not be listed. */
static const struct package_search *find_package(rocload_plan *plan, rocload_list *known,
                                                 const rocload_package *package)
{
    struct package_search *search;
    const char *unreadable = NULL;

    ROCLOAD_FOR_EACH (const struct package_search *, earlier, *known)
        if (earlier->package == package)
            return earlier;
    search = ROCLOAD_NEW(plan->work, struct package_search, 1);
    rocload_append(plan->work, known, search);
    search->plan = plan;
    search->package = package;
    search->root = rocload_root_of_package(plan->root->path, package);
    search->choice.holds = holds_package;
    search->choice.context = search;
    search->choice.family = plan->request->options.family;
    for (const char *const *each = package->directories; *each; each++) {
        search->status = rocload_choose_folder(plan->work, &search->choice, search->root, *each);
        if (search->status == ROCLOAD_OK || search->status == ROCLOAD_AMBIGUOUS_FAMILY)
            return search;
        if (search->status == ROCLOAD_UNREADABLE && !unreadable)
            unreadable = search->choice.problem;
    }
    search->status = unreadable ? ROCLOAD_UNREADABLE : ROCLOAD_MISSING_PACKAGE;
    search->choice.problem = unreadable;
    return search;
}

static void locate_step(rocload_plan *plan, rocload_step *step, const struct package_search *search)
{
    char path[ROCLOAD_PATH_MAX];

    plan->family_fits |= search->choice.family_fits;
    step->status = search->status;
    step->problem = search->choice.problem;
    if (step->status == ROCLOAD_MISSING_PACKAGE)
        rocload_lack_package(plan, step, step->package, step->file);
    if (step->status != ROCLOAD_OK)
        return;
    step->folder = search->choice.folder;
    step->data = step->library->data;
    step->status = find_in_folder(search, step->folder, step->library, path, &step->problem);
    if (step->status == ROCLOAD_OK)
        step->path = rocload_strdup(plan->work, path);
    if (step->status == ROCLOAD_MISSING_FILE)
        step->problem = rocload_asprintf(plan->work, "%s does not exist", path);
}

/* A hash table of the steps by their rows, since a table may be far longer than a plan. */
static rocload_step **slot_of_row(const rocload_request *request, rocload_step **slots, size_t row)
{
    size_t size = 2 * request->target->order_count + 1;
    size_t at = row % size;

    while (slots[at] && slots[at]->library != &request->table->libraries[row])
        at = (at + 1) % size;
    return &slots[at];
}

static void link_step(rocload_plan *plan, rocload_step **slots, rocload_step *step)
{
    for (size_t i = 0; i < step->library->edge_count; i++) {
        const rocload_edge *edge = &step->library->edges[i];

        rocload_add_link(plan, step, *slot_of_row(plan->request, slots, edge->library),
                         rocload_edge_flags(plan->request->table, edge));
    }
}

void rocload_make_fixed_plan(rocload_plan *plan)
{
    const rocload_request *request = plan->request;
    const rocload_library *target = request->target;
    rocload_step **slots = ROCLOAD_NEW(plan->work, rocload_step *, 2 * target->order_count + 1);
    rocload_list packages = {NULL, 0, 0};
    int found;

    plan->nearness = ROCLOAD_HAS_FOLDER;
    plan->absence = "not installed";
    for (size_t i = 0; i < target->order_count; i++) {
        rocload_step *step = rocload_add_step(plan, &request->table->libraries[target->order[i]]);

        *slot_of_row(request, slots, target->order[i]) = step;
        locate_step(plan, step, find_package(plan, &packages, step->package));
    }
    plan->target = *slot_of_row(request, slots, rocload_index_of(request->table, target));
    if (!plan->target)
        link_step(plan, slots, plan->target = rocload_add_step(plan, target));
    ROCLOAD_FOR_EACH (rocload_step *, step, plan->steps)
        link_step(plan, slots, step);
    found = rocload_select(plan);
    plan->is_final = plan->status == ROCLOAD_AMBIGUOUS_FAMILY;
    if (plan->status == ROCLOAD_MISSING_FILE || plan->status == ROCLOAD_UNREADABLE)
        plan->nearness = ROCLOAD_MAY_HAVE_SOME;
    plan->nearness += 2 * found;
}

int rocload_has_wheel(rocload_plan *plan)
{
    const rocload_table *table = plan->request->table;
    const char *wheel = ROCLOAD_OS_WINDOWS ? "\\" ROCLOAD_WHEEL_START : "/" ROCLOAD_WHEEL_START;
    rocload_list packages = {NULL, 0, 0};

    for (size_t i = 0; i < table->count; i++) {
        const rocload_library *library = &table->libraries[i];
        const struct package_search *search =
            library->file ? find_package(plan, &packages, library->package) : NULL;

        if (search &&
            (search->status == ROCLOAD_OK || search->status == ROCLOAD_AMBIGUOUS_FAMILY) &&
            strstr(search->choice.folder + strlen(search->root) - 1, wheel))
            return 1;
    }
    return 0;
}
