/* Finding a package's folder, and a library's file in it. */
#include "request.h"

#include <string.h>

static const char *root_of_package(const rocload_request *request)
{
#ifdef ROCLOAD_PYTHON
    return rocload_imported_root(request->error->root, request->current->package->name);
#else
    return request->error->root;
#endif
}

rocload_status rocload_probe(rocload_request *request, rocload_status if_absent)
{
    rocload_os_kind kind = rocload_os_stat(request->path, &request->identity);

    if (kind == ROCLOAD_OS_ABSENT)
        return if_absent;
    if (kind == ROCLOAD_OS_UNKNOWN)
        request->reason = rocload_os_reason();
    else if (request->error->root[0] &&
             !rocload_is_trusted(request->error->trust, root_of_package(request), request->path))
        request->reason = ROCLOAD_UNTRUSTED;
    else
        return ROCLOAD_OK;
    request->choice.reason = request->reason;
    return ROCLOAD_UNREADABLE;
}

static int set_path(rocload_request *request, const char *folder, const char *directory,
                    const char *file)
{
    return rocload_path_join(request->path, folder, directory) &&
           rocload_path_join(request->path, request->path, file);
}

/* Leaves the file in `path`, or else the place where it was most expected. */
static rocload_status find_in_folder(rocload_request *request, const char *folder,
                                     const rocload_library *library)
{
    const char *own = library->directory;
    const char *usual = request->table->directory;
    const char *directory;

    for (size_t i = 0; (directory = rocload_directory_at(own, usual, i)) != NULL; i++) {
        rocload_status status = set_path(request, folder, directory, library->file)
                                    ? rocload_probe(request, ROCLOAD_MISSING_FILE)
                                    : ROCLOAD_PATH_TOO_LONG;

        if (status != ROCLOAD_MISSING_FILE) {
            request->needs_search |= i > 0 || status != ROCLOAD_OK;
            return status;
        }
    }
    set_path(request, folder, rocload_directory_at(own, usual, 0), library->file);
    return ROCLOAD_MISSING_FILE;
}

static rocload_status holds_package(void *context, const char *folder)
{
    rocload_request *request = (rocload_request *)context;
    const rocload_table *table = request->table;
    rocload_status status = ROCLOAD_MISSING_FILE;

    if (rocload_os_probe(folder) == ROCLOAD_OS_ABSENT)
        return ROCLOAD_MISSING_PACKAGE;
    request->has_package_folder |= strcmp(folder, request->error->root) != 0;
    for (size_t i = 0; i < table->count && status == ROCLOAD_MISSING_FILE; i++)
        if (table->libraries[i].package == request->current->package)
            status = find_in_folder(request, folder, &table->libraries[i]);
    return status == ROCLOAD_MISSING_FILE ? ROCLOAD_MISSING_PACKAGE : status;
}

/* A folder that cannot be read is passed over for a later one that has the package, since a flat
 * root need not be listed. But it is never taken for an absence. */
static rocload_status choose_directory(rocload_request *request)
{
    rocload_choice *choice = &request->choice;
    const char *unreadable = NULL;

    choice->holds = holds_package;
    choice->context = request;
    choice->family = request->error->family;
    for (const char *const *each = request->current->package->directories; *each; each++) {
        rocload_status status = rocload_choose_folder(choice, root_of_package(request), *each);

        if (status == ROCLOAD_UNREADABLE && !unreadable)
            unreadable = *each;
        else if (status != ROCLOAD_MISSING_PACKAGE && status != ROCLOAD_UNREADABLE)
            return status;
    }
    return unreadable ? rocload_choose_folder(choice, root_of_package(request), unreadable)
                      : ROCLOAD_MISSING_PACKAGE;
}

/* What is in doubt is not remembered, and nor is what does not fit. */
static void remember_choice(rocload_request *request, rocload_status status)
{
    rocload_package_folders *folders = &request->folders;
    struct rocload_package_folder item = {request->current->package, NULL};

    if (status == ROCLOAD_OK) {
        const char *folder = request->choice.folder + strlen(root_of_package(request));
        size_t size = strlen(folder) + 1;

        if (size > sizeof folders->texts - folders->used)
            return;
        item.folder = (const char *)memcpy(folders->texts + folders->used, folder, size);
        folders->used += size;
    } else if (status != ROCLOAD_MISSING_PACKAGE) {
        return;
    }
    if (folders->count < ROCLOAD_COUNT(folders->items))
        folders->items[folders->count++] = item;
}

static rocload_status locate_package(rocload_request *request)
{
    rocload_choice *choice = &request->choice;
    rocload_status status;

    for (size_t i = 0; i < request->folders.count; i++) {
        const char *folder = request->folders.items[i].folder;

        if (request->folders.items[i].package != request->current->package)
            continue;
        if (!folder)
            return ROCLOAD_MISSING_PACKAGE;
        rocload_path_join(choice->folder, root_of_package(request),
                          folder + (folder[0] == ROCLOAD_OS_SEPARATOR));
        return ROCLOAD_OK;
    }
    status = choose_directory(request);
    remember_choice(request, status);
    if (status != ROCLOAD_UNREADABLE)
        return status;
    request->reason = choice->reason;
    if (strcmp(choice->reason, ROCLOAD_UNTRUSTED) == 0)
        holds_package(request, choice->folder); /* to name the file, since the folder may be ours */
    else
        rocload_path_copy(request->path, choice->folder);
    return status;
}

int rocload_has_wheel(rocload_request *request)
{
    const char *wheel = ROCLOAD_OS_WINDOWS ? "\\" ROCLOAD_WHEEL_START : "/" ROCLOAD_WHEEL_START;

    for (size_t i = 0; i < request->table->count; i++) {
        rocload_status status;

        request->current = &request->table->libraries[i];
        status = request->current->file ? locate_package(request) : ROCLOAD_MISSING_PACKAGE;
        if ((status == ROCLOAD_OK || status == ROCLOAD_AMBIGUOUS_FAMILY) &&
            strstr(request->choice.folder + strlen(root_of_package(request)) - 1, wheel))
            return 1;
    }
    return 0;
}

rocload_status rocload_locate(rocload_request *request, int is_found)
{
    const rocload_library *library = request->current;
    const char *first = rocload_directory_at(library->directory, request->table->directory, 0);
    rocload_status status;

    if (rocload_finder_of(request))
        return rocload_finder_of(request)->locate(request, is_found);
    status = request->package_status = locate_package(request);
    if (status != ROCLOAD_OK || (is_found && !request->needs_search &&
                                 set_path(request, request->choice.folder, first, library->file)))
        return status;
    return find_in_folder(request, request->choice.folder, library);
}
