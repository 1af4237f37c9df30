/* Reading a file: once, for the core's inspection and for its imports. */
#include "discovery.h"
#include "inspect.h"

#include <string.h>

/* Forwarders repeat a few names by the thousand. */
static int is_recent(const rocload_list *names, const char *name)
{
    enum { RECENT = 64 };

    for (size_t i = names->count; i > 0 && names->count - i < RECENT; i--)
        if (strcmp(rocload_text_at(names, i - 1), name) == 0)
            return 1;
    return 0;
}

/* Returns whether they are whole. The file is open, so nothing here may jump. */
static int read_tables(rocload_pool *pool, rocload_binary *binary, rocload_file *file)
{
    uint64_t search_path;
    rocload_import import;

    if (rocload_is_inspected_as_elf(&binary->image))
        rocload_elf_find_tables(binary);
    else if (rocload_binary_open(binary))
        return 0;
    import.kind = ROCLOAD_NEEDED;
    import.cursor = 0;
    while (!pool->is_exhausted && rocload_binary_next_import(binary, &import)) {
        if (!is_recent(&file->imports, import.name))
            rocload_pool_collect(pool, &file->imports, import.name);
        if (import.kind == ROCLOAD_NEEDED)
            file->needed_count = file->imports.count;
    }
    search_path = binary->elf.runpath ? binary->elf.runpath : binary->elf.rpath;
    if (!rocload_binary_string(binary, search_path, import.name, sizeof import.name)) {
        file->has_long_search_path = search_path != 0;
        import.name[0] = '\0';
    }
    for (char *element = import.name; *element;) {
        char *end = element + strcspn(element, ":");
        char *next = end + (*end != '\0');

        *end = '\0';
        rocload_pool_collect(pool, &file->search_path, element);
        element = next;
    }
    return !binary->image.failed;
}

static void read_file(rocload_discovery *discovery, rocload_file *file)
{
    rocload_request *request = &discovery->scratch;
    const rocload_root *root = file->folder->root;
    rocload_file_facts facts = {0, "", ""};
    rocload_os_file opened;
    rocload_binary binary;

    file->status = ROCLOAD_UNREADABLE;
    request->reason = rocload_is_trusted(root->trust, root->path, file->path)
                          ? rocload_os_open(file->path, &opened)
                          : ROCLOAD_UNTRUSTED;
    if (!request->reason) {
        file->identity = rocload_os_identity(&opened);
        file->status =
            rocload_inspect_open_file(request, &opened, &discovery->cache, &binary, &facts);
        if (file->status == ROCLOAD_OK && !read_tables(discovery->pool, &binary, file)) {
            file->status = ROCLOAD_NOT_A_LIBRARY;
            request->reason = rocload_fault_text(ROCLOAD_FAULT_BAD_TABLES);
        }
        rocload_os_close(&opened);
    }
    file->reason = rocload_copy_text(discovery, file->status ? request->reason : "");
    file->soname = rocload_copy_text(discovery, facts.soname);
    file->has_stray_name = facts.stray_name[0] != '\0';
}

const rocload_file *rocload_file_in(rocload_discovery *discovery, const rocload_folder *folder,
                                    const char *name)
{
    char *path = discovery->scratch.path;
    rocload_os_kind kind;
    rocload_file *file;

    rocload_charge(discovery, 200 + discovery->files.count);
    for (size_t i = 0; i < discovery->files.count; i++) {
        file = (rocload_file *)discovery->files.items[i];
        if (file->folder == folder && strcmp(file->name, name) == 0)
            return file;
    }
    kind = rocload_path_join(path, folder->path, name) ? rocload_os_probe(path) : ROCLOAD_OS_ABSENT;
    if (kind == ROCLOAD_OS_UNKNOWN)
        rocload_note_unreadable(discovery, folder->root, folder->path, rocload_os_reason(), 1);
    if (kind == ROCLOAD_OS_UNKNOWN || kind == ROCLOAD_OS_ABSENT)
        return NULL;
    file = ROCLOAD_NEW(discovery, rocload_file, 1);
    file->name = name;
    file->path = rocload_copy_text(discovery, path);
    file->folder = folder;
    read_file(discovery, file);
    rocload_push(discovery, &discovery->files, file);
    return file;
}
