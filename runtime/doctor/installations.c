/* The installations that a table leads to, and the one that a preload would choose. */
#include "doctor.h"

#include <string.h>

/* The chosen one comes first, and may come again with its `written`. */
static void note_installation(void *context, const char *root, const char *written)
{
    rocload_doctor *doctor = (rocload_doctor *)context;
    rocload_installation added = {NULL, written, NULL, NULL, 0, {NULL, 0, 0}};
    const void *kept;

    for (size_t i = 0; i < doctor->installations.count; i++) {
        rocload_installation *known = (rocload_installation *)doctor->installations.items[i];

        if (strcmp(known->root, root) == 0) {
            known->found_by = known->found_by ? known->found_by : written;
            return;
        }
    }
    added.root = rocload_keep(doctor, "%s", root);
    kept = rocload_keep_item(doctor, &doctor->installations, &added, sizeof added);
    if (!written)
        doctor->chosen = (const rocload_installation *)kept;
}

/* For a fixed table: the root of the last search, if it has any of the files, or may. */
static void note_if_installed(rocload_doctor *doctor, const char *written)
{
    const rocload_error *error = &doctor->error;

    if (error->root[0] && (doctor->request.found > 0 || error->status == ROCLOAD_MISSING_FILE ||
                           error->status == ROCLOAD_UNREADABLE))
        note_installation(doctor, error->root, written);
}

static void visit_fixed_roots(rocload_doctor *doctor, const rocload_library *library)
{
    const char *const *roots = doctor->table->roots;

    note_if_installed(doctor, NULL);
    if (doctor->options.root && *doctor->options.root)
        return;
    for (size_t i = 0; roots[i / 2]; i++) { /* each as it is, and then as opened */
        rocload_request *request = rocload_begin_search(doctor, NULL);

        if (rocload_expand_root(request, roots[i / 2], (int)(i % 2)) != ROCLOAD_OK)
            continue;
        rocload_search_for(doctor, library, rocload_keep(doctor, "%s", request->path));
        note_if_installed(doctor, roots[i / 2]);
    }
}

/* In the order of rocload_choose_root(). */
static const char *reason_for_choice(const rocload_doctor *doctor)
{
    char pinned[ROCLOAD_OS_PATH];
    char family[sizeof doctor->error.family];
    char variable[1];

    rocload_get_pin(pinned, family);
    if (doctor->options.root && *doctor->options.root)
        return "it is the root that was named";
    if (*pinned)
        return "an earlier call has loaded from it";
    if (rocload_os_variable("ROCLOAD_ROOT", variable, sizeof variable))
        return "ROCLOAD_ROOT names it";
    return doctor->error.status == ROCLOAD_OK && !doctor->request.roots_tried
               ? "it is the first in the search that has all the files"
               : "none has all the files, and it comes nearest";
}

static void list_candidates(rocload_doctor *doctor, const rocload_library *library)
{
    const rocload_finder *finder = doctor->table->finder;
    const char *serving = NULL;

    rocload_search_for(doctor, library, NULL);
    doctor->reason = reason_for_choice(doctor);
    if (doctor->error.status == ROCLOAD_OK && doctor->request.found > 0)
        serving = rocload_keep(doctor, "%s", doctor->error.root);
    if (finder)
        doctor->is_incomplete |=
            finder->visit_installations(&doctor->request, note_installation, doctor) != ROCLOAD_OK;
    else
        visit_fixed_roots(doctor, library);
    if (serving && !doctor->chosen) /* all of it is in its package's own roots */
        note_installation(doctor, serving, NULL);
}

struct examination {
    rocload_doctor *doctor;
    rocload_installation *installation;
};

static void note_own_file(void *context, const rocload_step *step)
{
    struct examination *examination = (struct examination *)context;

    if (step->path && step->library == examination->doctor->request.target)
        examination->installation->file = rocload_keep(examination->doctor, "%s", step->path);
}

static const char *version_under(rocload_doctor *doctor, const char *root)
{
    const rocload_finder *finder = doctor->table->finder;
    char version[ROCLOAD_NAME_MAX];

    return finder && finder->read_version(rocload_begin_search(doctor, root), version,
                                          sizeof version) == ROCLOAD_OK
               ? rocload_keep(doctor, "%s", version)
               : NULL;
}

/* Another installation could only be had by starting again, so it is judged in a new process. */
static void examine_installation(rocload_doctor *doctor, const rocload_library *library,
                                 rocload_installation *installation)
{
    struct examination examination = {doctor, installation};

    installation->version = version_under(doctor, installation->root);
    if (rocload_search_for(doctor, library, installation->root))
        rocload_visit_steps(&doctor->request, note_own_file, &examination);
    installation->loads = rocload_find_problems(
        doctor, doctor->in_process && installation == doctor->chosen, &installation->problems);
}

void rocload_find_installations(rocload_doctor *doctor)
{
    const rocload_library *library = rocload_find_library(doctor->table, doctor->name);

    if (!library || !library->order_count) {
        rocload_request *request = rocload_begin_search(doctor, NULL);

        request->target = request->current = library;
        request->not_found = doctor->name;
        rocload_describe(request, library ? ROCLOAD_SKIPPED : ROCLOAD_UNKNOWN_NAME);
        rocload_find_problems(doctor, 0, &doctor->problems);
        return;
    }
    list_candidates(doctor, library);
    for (size_t i = 0; i < doctor->installations.count; i++)
        examine_installation(doctor, library,
                             (rocload_installation *)doctor->installations.items[i]);
    if (!doctor->chosen) {
        rocload_search_for(doctor, library, NULL);
        rocload_find_problems(doctor, 0, &doctor->problems);
    }
}
