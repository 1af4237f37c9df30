#include "request.h"

/* Leaves the file in `path`, or else the place where it was most expected. */
static rocload_status find_in_folder(rocload_request *request, const char *folder,
                                     const rocload_library *library)
{
    const char *usual = library->directory ? library->directory : request->table->directory;

    for (int attempt = 0; attempt < (library->directory ? 1 : 3); attempt++) {
        if (!rocload_path_join(request->path, folder, attempt == 1 ? "" : usual) ||
            !rocload_path_join(request->path, request->path, library->file))
            return ROCLOAD_PATH_TOO_LONG;
        if (attempt < 2 && rocload_os_probe(request->path) != ROCLOAD_OS_ABSENT)
            return ROCLOAD_OK;
    }
    return ROCLOAD_MISSING_FILE;
}

static rocload_status holds_package(void *context, const char *folder)
{
    rocload_request *request = (rocload_request *)context;
    const rocload_library *library = request->libraries;
    rocload_status status = ROCLOAD_MISSING_FILE;

    if (rocload_os_probe(folder) == ROCLOAD_OS_FOLDER)
        for (size_t left = request->table->count; left > 0 && status == ROCLOAD_MISSING_FILE;
             left--, library++)
            if (library->package == request->package)
                status = find_in_folder(request, folder, library);
    return status == ROCLOAD_MISSING_FILE ? ROCLOAD_MISSING_PACKAGE : status;
}

rocload_status rocload_locate(rocload_request *request)
{
    const rocload_package *package = request->library->package;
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
    request->details[0] = choice->rivals;
    if (request->package_status != ROCLOAD_OK)
        return request->package_status;
    return find_in_folder(request, choice->folder, request->library);
}
