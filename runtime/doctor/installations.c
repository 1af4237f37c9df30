/* The installations that a table leads to, and the one that a preload would choose. */
#include "doctor.h"

#include <string.h>

/* The chosen one comes first, and may come again with its `written`. */
static void note_installation(void *context, const char *root, int trust, const char *written)
{
    rocload_doctor *doctor = (rocload_doctor *)context;
    rocload_installation added = {NULL, trust, written, NULL, NULL, 0, {NULL, 0, 0}};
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

    if (error->root[0] &&
        (doctor->request.found > 0 || error->status == ROCLOAD_MISSING_FILE ||
         error->status == ROCLOAD_UNREADABLE || rocload_has_wheel(&doctor->request)))
        note_installation(doctor, error->root, error->trust, written);
}

static void try_fixed_root(rocload_doctor *doctor, const rocload_library *library,
                           const char *written, int is_as_opened)
{
    rocload_request *request = rocload_begin_search(doctor, NULL);
    rocload_installation candidate;

    if (rocload_expand_root(request, written, is_as_opened) != ROCLOAD_OK)
        return;
    candidate.root = rocload_keep(doctor, "%s", request->path);
    candidate.trust = rocload_trust_of(request->path, request->origin_length);
    rocload_search_for(doctor, library, &candidate);
    note_if_installed(doctor, written);
}

static void visit_fixed_roots(rocload_doctor *doctor, const rocload_library *library)
{
    note_if_installed(doctor, NULL);
    if (doctor->options.root && *doctor->options.root)
        return;
    for (const char *const *each = doctor->table->roots; *each; each++) {
        try_fixed_root(doctor, library, *each, 0);
        try_fixed_root(doctor, library, *each, 1);
    }
}

static int has_pinned_root(void)
{
    char root[ROCLOAD_OS_PATH];
    char family[sizeof((rocload_error *)0)->family];

    rocload_get_pin(root, family);
    return root[0] != '\0';
}

/* In the order of rocload_choose_root(). */
static const char *reason_for_choice(const rocload_doctor *doctor)
{
    char variable[1];

    if (doctor->options.root && *doctor->options.root)
        return "it is the root that was named";
    if (has_pinned_root())
        return "an earlier call has loaded from it";
    if (rocload_os_variable("ROCLOAD_ROOT", variable, sizeof variable))
        return "ROCLOAD_ROOT names it";
    if (doctor->request.roots_tried)
        return "each has a fault, and it comes nearest";
    return doctor->error.status == ROCLOAD_OK
               ? "it is the first in the search with no file missing, damaged or in conflict"
               : "it has one of the table's wheels";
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
        note_installation(doctor, serving, ROCLOAD_TRUST_ALL, NULL);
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

static const char *version_under(rocload_doctor *doctor, const rocload_installation *installation)
{
    const rocload_finder *finder = doctor->table->finder;
    char version[ROCLOAD_NAME_MAX];

    return finder && finder->read_version(rocload_begin_search(doctor, installation), version,
                                          sizeof version) == ROCLOAD_OK
               ? rocload_keep(doctor, "%s", version)
               : NULL;
}

/* Once the process has files of one installation, it can have another only by starting again. */
static rocload_process process_for(const rocload_doctor *doctor,
                                   const rocload_installation *installation)
{
    return installation != doctor->chosen && has_pinned_root() ? ROCLOAD_THIS_PROGRAM
                                                               : doctor->process;
}

static void examine_installation(rocload_doctor *doctor, const rocload_library *library,
                                 rocload_installation *installation)
{
    struct examination examination = {doctor, installation};

    installation->version = version_under(doctor, installation);
    if (rocload_search_for(doctor, library, installation))
        rocload_visit_steps(&doctor->request, note_own_file, &examination);
    installation->loads =
        rocload_find_problems(doctor, process_for(doctor, installation), &installation->problems);
}

void rocload_find_installations(rocload_doctor *doctor)
{
    const rocload_library *library = rocload_find_library(doctor->table, doctor->name);

    if (!library || !library->order_count) {
        rocload_request *request = rocload_begin_search(doctor, NULL);

        request->target = request->current = library;
        request->not_found = doctor->name;
        rocload_describe(request, library ? ROCLOAD_SKIPPED : ROCLOAD_UNKNOWN_NAME);
        rocload_find_problems(doctor, doctor->process, &doctor->problems);
        return;
    }
    list_candidates(doctor, library);
    for (size_t i = 0; i < doctor->installations.count; i++)
        examine_installation(doctor, library,
                             (rocload_installation *)doctor->installations.items[i]);
    if (!doctor->chosen) {
        rocload_search_for(doctor, library, NULL);
        rocload_find_problems(doctor, doctor->process, &doctor->problems);
    }
}
