/* The public functions, and discovery as the core sees it. */
#include "discovery.h"

#include <string.h>

/* NULL if the library is not installed in any version. */
static const char *release_of_library(const rocload_request *request,
                                      const rocload_library *library, const rocload_plan **plan)
{
    rocload_request *own = ROCLOAD_NEW(request->work, rocload_request, 1);
    const rocload_candidate *file;

    *own = *request;
    own->target = library;
    memset(&own->plans, 0, sizeof own->plans);
    *plan = rocload_find_plan(own);
    file = (*plan)->target ? (const rocload_candidate *)(*plan)->target->facts : NULL;
    return file && !file->is_untrusted ? rocload_release_of(file, 1) : NULL;
}

/* HIP and hiprtc are named for the release. If the table has neither, any entry will do. */
static const char *read_release(const rocload_request *request, const rocload_plan **plan)
{
    const rocload_table *table = request->table;
    const rocload_library *hip = rocload_row_with_stem(table, ROCLOAD_HIP_STEM);
    const rocload_library *hiprtc = rocload_row_with_stem(table, ROCLOAD_HIPRTC_STEM);
    const char *release = NULL;

    *plan = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const rocload_library *library = &table->libraries[i];
        size_t known = release ? strlen(release) : 0;
        const rocload_plan *next;
        const char *text;

        if (hip || hiprtc ? library != hip && library != hiprtc
                          : release || !library->file ||
                                (rocload_entry_of(table, library)->flags & ROCLOAD_IS_DERIVED))
            continue;
        text = release_of_library(request, library, &next);
        /* A later file of that root may only say more, as hiprtc0602.dll after amdhip64_6.dll. */
        if (!*plan ||
            (text && (known == 0 || (strncmp(text, release, known) == 0 && text[known] == '.' &&
                                     (!*(*plan)->pin || !strcmp((*plan)->pin, next->pin)))))) {
            release = text;
            *plan = next;
        }
    }
    return release;
}

const rocload_finder rocload_portable_finder = {rocload_discover_plan, rocload_list_system_roots,
                                                read_release};

struct release_buffer {
    char *text;
    size_t size;
};

static void store_release(rocload_request *request, rocload_error *error, void *context)
{
    const struct release_buffer *buffer = (const struct release_buffer *)context;
    const rocload_plan *plan;
    const char *release = read_release(request, &plan);

    if (plan)
        rocload_conclude(plan, error);
    if (!release && error->status != ROCLOAD_OK)
        return;
    error->request = NULL;
    if (!release || !*release)
        rocload_set_error(error, ROCLOAD_MISSING_DATA, NULL,
                          "the installed files do not say which release they are of");
    else if (strlen(release) >= buffer->size)
        rocload_set_error(error, ROCLOAD_BUFFER_TOO_SMALL, NULL, "the buffer is too small for %s",
                          release);
    else if (rocload_path_copy(buffer->text, release))
        rocload_set_error(error, ROCLOAD_OK, NULL, "%s", "");
}

rocload_status rocload_installed_version(const rocload_options *options, char *text, size_t size,
                                         rocload_error *error)
{
    struct release_buffer buffer = {text, size};
    rocload_error spare;

    if (size > 0 && !text)
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT, "an argument is NULL");
    if (size > 0)
        text[0] = '\0';
    rocload_end_early(error = error ? error : &spare, ROCLOAD_OK, "");
    return rocload_serve(NULL, options, error, store_release, &buffer);
}

void *rocload_open_file(const char *path, const rocload_options *options, rocload_error *error)
{
    rocload_error spare;

    error = error ? error : &spare;
    if (rocload_end_early(error, path ? ROCLOAD_OK : ROCLOAD_BAD_ARGUMENT,
                          path ? "" : "an argument is NULL") != ROCLOAD_OK)
        return NULL;
    return rocload_load(NULL, path, 0, options, error);
}
