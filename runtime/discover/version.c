/* Which release is installed. */
#include "discovery.h"

#include <string.h>

static const char *release_in_name(rocload_discovery *discovery, const char *name)
{
    char *release = ROCLOAD_NEW(discovery, char, ROCLOAD_VERSION_MAX);

    rocload_release_in_name(name, release);
    return release;
}

/* The first line of .info/version, or "". */
static const char *release_in_info(rocload_discovery *discovery, const rocload_root *root,
                                   const char *folder)
{
    const char *path = rocload_joined(discovery, folder, ".info/version");
    size_t size;
    const char *text = path && rocload_is_trusted(root->trust, root->path, path)
                           ? rocload_slurp(discovery, path, 256, &size)
                           : "";
    int length = 0;

    text += strspn(text, "\xef\xbb\xbf \t"); /* a byte order mark too */
    for (int i = 0; (unsigned char)text[i] >= ' '; i++)
        length = text[i] == ' ' ? length : i + 1;
    return rocload_new_text(discovery, "%.*s", length, text);
}

static const char *release_of_file(rocload_discovery *discovery, const rocload_file *file)
{
    const rocload_folder *folder = file->folder;
    const char *const homes[] = {
        folder->home, folder->root->path,
        rocload_prefix_of(discovery, rocload_real_path(discovery, folder->path))};
    const char *release = "";

    for (size_t i = 0; i < ROCLOAD_COUNT(homes) && !*release; i++)
        release = release_in_info(discovery, folder->root, homes[i]);
    if (!*release)
        release =
            release_in_name(discovery, rocload_path_name(rocload_real_path(discovery, file->path)));
    return *release ? release : release_in_name(discovery, file->soname);
}

struct release {
    char text[260];
    char root[ROCLOAD_OS_PATH]; /* that has said so, or "" */
    int is_installed;
};

/* A later file of that root may only say more, as hiprtc0602.dll does after amdhip64_6.dll. */
static rocload_status read_release(rocload_discovery *discovery, const void *result)
{
    struct release *release = *(struct release *const *)result;
    const rocload_need *target = discovery->attempt->target;
    const rocload_file *found = target->file ? target->file : target->other;
    const rocload_file *file = rocload_is_untrusted(found) ? NULL : found;
    const char *text = file ? release_of_file(discovery, file) : "";
    const char *root = discovery->request->error->root;
    size_t known = strlen(release->text);

    release->is_installed |= file != NULL;
    if (known > 0 && (strncmp(text, release->text, known) != 0 || text[known] != '.' ||
                      (release->root[0] && strcmp(release->root, root) != 0)))
        return ROCLOAD_OK;
    snprintf(release->text, sizeof release->text, "%s", text);
    rocload_path_copy(release->root, root);
    return ROCLOAD_OK;
}

/* Returns the status of the search, whose particulars stay in the request. */
static rocload_status ask_library(rocload_request *request, const rocload_library *library,
                                  struct release *release)
{
    rocload_status status;

    rocload_end_discovery(request);
    request->target = request->current = library;
    rocload_os_hold_forks();
    status = rocload_choose_root(request);
    rocload_os_release_forks();
    if (request->discovery && request->discovery->attempt)
        rocload_resume(request, read_release, &release);
    return status;
}

/* HIP and hiprtc are named for the release. With neither in the table, any other entry may speak.
 */
static rocload_status find_installed_release(rocload_request *request, struct release *release)
{
    const rocload_portable_table *portable = (const rocload_portable_table *)request->table;
    const rocload_library *hip = rocload_row_with_stem(portable, ROCLOAD_HIP_STEM);
    const rocload_library *hiprtc = rocload_row_with_stem(portable, ROCLOAD_HIPRTC_STEM);
    const rocload_library *first = hip ? hip : hiprtc;

    if (hip)
        ask_library(request, hip, release);
    if (hiprtc)
        ask_library(request, hiprtc, release);
    for (size_t i = 0; !hip && !hiprtc && !release->is_installed && i < portable->table.count;
         i++) {
        const rocload_library *library = &portable->table.libraries[i];

        if (!library->file || (portable->entries[i].flags & ROCLOAD_IS_DERIVED))
            continue;
        first = first ? first : library;
        ask_library(request, library, release);
    }
    if (!first || release->is_installed)
        return ROCLOAD_OK;
    return ask_library(request, first, release); /* again, for its message */
}

rocload_status rocload_read_version(rocload_request *request, char *text, size_t size)
{
    struct release release = {"", "", 0};
    rocload_status status;

    request->reason = "an argument is NULL";
    if (size > 0 && !text)
        return ROCLOAD_BAD_ARGUMENT;
    if (size > 0)
        text[0] = '\0';
    status = find_installed_release(request, &release);
    if (status != ROCLOAD_OK)
        return status;
    rocload_end_discovery(request);
    request->current = NULL;
    rocload_path_copy(request->error->root, release.root);
    if (!release.text[0]) {
        request->wording = "the installed files do not say which release they are of";
        return ROCLOAD_MISSING_DATA;
    }
    rocload_path_copy(request->path, release.text);
    if (strlen(release.text) >= size)
        return ROCLOAD_BUFFER_TOO_SMALL;
    memcpy(text, release.text, strlen(release.text) + 1);
    return ROCLOAD_OK;
}

rocload_status rocload_installed_version(const rocload_options *options, char *text, size_t size,
                                         rocload_error *error)
{
    const rocload_table *table = rocload_get_table();
    unsigned char *flags = (unsigned char *)ROCLOAD_OS_STACK(table->count + 1);
    rocload_request request;
    rocload_error spare;

    rocload_begin_request(&request, table, options, error ? error : &spare, flags);
    return table->finder->describe(&request, rocload_read_version(&request, text, size));
}
