#include "request.h"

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
        if (!set_path(request, folder, directory, library->file))
            return ROCLOAD_PATH_TOO_LONG;
        if (rocload_os_probe(request->path) != ROCLOAD_OS_ABSENT)
            return ROCLOAD_OK;
    }
    set_path(request, folder, rocload_directory_at(own, usual, 0), library->file);
    return ROCLOAD_MISSING_FILE;
}

static rocload_status holds_package(void *context, const char *folder)
{
    rocload_request *request = (rocload_request *)context;
    const rocload_table *table = request->table;
    rocload_status status = ROCLOAD_MISSING_FILE;

    if (rocload_os_probe(folder) != ROCLOAD_OS_FOLDER)
        return ROCLOAD_MISSING_PACKAGE;
    for (size_t i = 0; i < table->count && status == ROCLOAD_MISSING_FILE; i++)
        if (table->libraries[i].package == request->package)
            status = find_in_folder(request, folder, &table->libraries[i]);
    return status == ROCLOAD_MISSING_FILE ? ROCLOAD_MISSING_PACKAGE : status;
}

rocload_status rocload_locate(rocload_request *request)
{
    const rocload_package *package = request->current->package;
    rocload_choice *choice = &request->choice;

    if (request->package != package) {
        request->package = package;
        request->package_status = ROCLOAD_MISSING_PACKAGE;
        choice->holds = holds_package;
        choice->context = request;
        choice->family = request->error->family;
        for (const char *const *directory = package->directories;
             *directory && request->package_status == ROCLOAD_MISSING_PACKAGE; directory++)
            request->package_status =
                rocload_choose_folder(choice, request->error->root, *directory);
    }
    if (request->package_status != ROCLOAD_OK)
        return request->package_status;
    return find_in_folder(request, choice->folder, request->current);
}
