/* Finding a package's folder, and a library's file in it. */
#include "request.h"

#include <string.h>

rocload_status rocload_probe(rocload_request *request, rocload_status if_absent)
{
    rocload_os_kind kind = rocload_os_probe(request->path);

    if (kind != ROCLOAD_OS_UNKNOWN)
        return kind == ROCLOAD_OS_ABSENT ? if_absent : ROCLOAD_OK;
    request->reason = request->choice.reason = rocload_os_reason();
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
            request->directories_used |= own ? 0 : 1U << i;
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
        rocload_status status = rocload_choose_folder(choice, request->error->root, *each);

        if (status == ROCLOAD_UNREADABLE && !unreadable)
            unreadable = *each;
        else if (status != ROCLOAD_MISSING_PACKAGE && status != ROCLOAD_UNREADABLE)
            return status;
    }
    return unreadable ? rocload_choose_folder(choice, request->error->root, unreadable)
                      : ROCLOAD_MISSING_PACKAGE;
}

static const struct rocload_package_folder *remember_choice(rocload_request *request,
                                                            rocload_status status)
{
    rocload_package_folders *folders = &request->folders;
    const char *text = status == ROCLOAD_AMBIGUOUS_FAMILY ? request->choice.candidates
                       : status == ROCLOAD_OK || status == ROCLOAD_UNREADABLE
                           ? request->choice.folder + strlen(request->error->root)
                           : "";
    size_t size = strlen(text) + 1;
    struct rocload_package_folder *item;

    if (folders->count == ROCLOAD_COUNT(folders->items) ||
        size > sizeof folders->texts - folders->used)
        folders->count = folders->used = 0;
    item = &folders->items[folders->count++];
    item->package = request->current->package;
    item->status = status;
    item->reason = request->choice.reason;
    item->text = (const char *)memcpy(folders->texts + folders->used, text, size);
    folders->used += size;
    return item;
}

rocload_status rocload_locate_package(rocload_request *request)
{
    const struct rocload_package_folder *item = request->folders.items;
    const struct rocload_package_folder *end = item + request->folders.count;
    rocload_choice *choice = &request->choice;

    while (item < end && item->package != request->current->package)
        item++;
    if (item == end)
        item = remember_choice(request, choose_directory(request));
    if (item->status == ROCLOAD_AMBIGUOUS_FAMILY)
        memcpy(choice->candidates, item->text, strlen(item->text) + 1);
    else
        rocload_path_join(choice->folder, request->error->root,
                          item->text + (item->text[0] == ROCLOAD_OS_SEPARATOR));
    if (item->status == ROCLOAD_UNREADABLE) {
        rocload_path_join(request->path, choice->folder, "");
        request->reason = item->reason;
    }
    return request->package_status = item->status;
}

rocload_status rocload_locate(rocload_request *request)
{
    const rocload_library *library = request->current;
    unsigned flags = request->flags[rocload_index_of(request->table, library)];
    unsigned used = library->directory ? 1 : request->directories_used;
    rocload_status status = rocload_locate_package(request);

    if (status != ROCLOAD_OK)
        return status;
    /* A file that has been found needs no second search, if all lie in the same directory. */
    if ((flags & (ROCLOAD_FOUND | ROCLOAD_FAILED)) == ROCLOAD_FOUND && (used == 1 || used == 2) &&
        set_path(request, request->choice.folder,
                 rocload_directory_at(library->directory, request->table->directory, used - 1),
                 library->file))
        return ROCLOAD_OK;
    return find_in_folder(request, request->choice.folder, library);
}
