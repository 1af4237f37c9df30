#include "request.h"

/* Leaves the file in `path`, or else the place where it was most expected. */
static rocload_status find_in_folder(rocload_request *request, const char *folder,
                                     const rocload_library *library)
{
    const char *usual = library->directory ? library->directory : request->table->directory;

    for (int attempt = 0;; attempt++) {
        if (!rocload_path_join(request->path, folder, attempt == 1 ? "" : usual) ||
            !rocload_path_join(request->path, request->path, library->file))
            return ROCLOAD_PATH_TOO_LONG;
        if (attempt == 2)
            return ROCLOAD_MISSING_FILE;
        if (rocload_os_probe(request->path) != ROCLOAD_OS_ABSENT)
            return ROCLOAD_OK;
        if (library->directory)
            return ROCLOAD_MISSING_FILE;
    }
}

static rocload_status holds_package(void *context, const char *folder)
{
    rocload_request *request = (rocload_request *)context;
    const rocload_table *table = request->table;
    rocload_status status = ROCLOAD_MISSING_FILE;

    if (rocload_os_probe(folder) != ROCLOAD_OS_FOLDER)
        return status;
    for (size_t i = 0; i < table->count && status == ROCLOAD_MISSING_FILE; i++)
        if (table->libraries[i].file && table->libraries[i].package == request->package)
            status = find_in_folder(request, folder, &table->libraries[i]);
    return status;
}

static rocload_status find_package(rocload_request *request, const rocload_package *package)
{
    rocload_status status = ROCLOAD_MISSING_PACKAGE;

    if (request->package == package)
        return request->package_status;
    request->package = package;
    request->choice.holds = holds_package;
    request->choice.context = request;
    request->choice.family = request->error->family;
    for (size_t i = 0; package->directories[i] && status == ROCLOAD_MISSING_PACKAGE; i++)
        status =
            rocload_choose_folder(&request->choice, request->error->root, package->directories[i]);
    return request->package_status = status;
}

rocload_status rocload_locate(rocload_request *request, const rocload_library *library)
{
    const rocload_package *package = library->package;
    const rocload_error *error = request->error;
    rocload_status status = find_package(request, package);

    if (status == ROCLOAD_OK)
        status = find_in_folder(request, request->choice.folder, library);
    if (status == ROCLOAD_MISSING_FILE)
        rocload_fail(request, status, library, "%s does not exist", request->path);
    if (status == ROCLOAD_PATH_TOO_LONG)
        rocload_fail(request, status, library, "the path to %s is too long, under %s",
                     library->file, error->root);
    if (status == ROCLOAD_AMBIGUOUS_FAMILY) {
        rocload_fail(request, status, library,
                     "set " ROCLOAD_FAMILY_VARIABLE " to choose among %s in %s",
                     request->choice.rivals, error->root);
        if (error->family[0])
            rocload_say(request, "; \"%s\" does not pick one", error->family);
    }
    if (status == ROCLOAD_MISSING_PACKAGE) {
        rocload_fail(request, status, library,
                     "%s is in package \"%s\", which is not installed in %s", library->file,
                     package->name, error->root);
        if (package->hint)
            rocload_say(request, "; try: %s", package->hint);
    }
    return status;
}
