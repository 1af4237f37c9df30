/* What a file imports, and where it says to look. */
#include "discovery.h"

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

/* The file is open, so nothing here may jump. */
static int read_tables(rocload_discovery *discovery, rocload_os_file *file,
                       rocload_imports *imports, rocload_list *search_path)
{
    rocload_binary binary;
    rocload_import import;

    if (rocload_image_open(&binary.image, rocload_os_read, file, file->size, &discovery->cache) ||
        rocload_binary_open(&binary))
        return 0;
    import.kind = ROCLOAD_NEEDED;
    import.cursor = 0;
    while (!discovery->pool->is_exhausted && rocload_binary_next_import(&binary, &import)) {
        if (!is_recent(&imports->names, import.name))
            rocload_pool_collect(discovery->pool, &imports->names, import.name);
        if (import.kind == ROCLOAD_NEEDED)
            imports->needed_count = imports->names.count;
    }
    if (rocload_binary_string(&binary, binary.elf.runpath ? binary.elf.runpath : binary.elf.rpath,
                              import.name, sizeof import.name))
        rocload_pool_collect(discovery->pool, search_path, import.name);
    else
        imports->has_unknown_folder = binary.elf.runpath || binary.elf.rpath;
    return !binary.image.failed;
}

/* The root's own record of a folder; the folder itself if it is another of the root; or NULL. */
static const rocload_folder *as_part_of_root(const rocload_folder *folder)
{
    const rocload_root *root = folder->root;
    size_t length = strlen(root->path);

    for (size_t i = 0; i < root->folders.count; i++)
        if (strcmp(rocload_folder_at(&root->folders, i)->real, folder->real) == 0)
            return rocload_folder_at(&root->folders, i);
    return strncmp(folder->real, root->path, length) == 0 &&
                   (folder->real[length] == '/' || length == 1)
               ? folder
               : NULL;
}

static void add_search_element(rocload_discovery *discovery, const rocload_file *file,
                               const char *element, rocload_imports *imports)
{
    rocload_folder beside = *file->folder;
    rocload_folder *folder;
    const rocload_folder *inside;

    if (strncmp(element, "$ORIGIN", 7) == 0 || strncmp(element, "${ORIGIN}", 9) == 0)
        element = rocload_phrase(discovery, "%s%s", file->folder->path,
                                 element + (element[1] == '{' ? 9 : 7));
    else if (element[0] != '/' || strchr(element, '$'))
        element = NULL;
    imports->has_unknown_folder |= !element || strchr(element, '$');
    /* The builder's own folders are often there, and unreadable, which says nothing of the root. */
    beside.root = ROCLOAD_NEW(discovery, rocload_root, 1);
    folder = rocload_new_folder(discovery, &beside, element);
    if (!folder)
        return;
    folder->root = file->folder->root;
    folder->path = folder->real;
    inside = as_part_of_root(folder);
    if (inside)
        rocload_push(discovery, &imports->inside, inside);
    else
        rocload_push(discovery, &imports->outside, folder->path);
}

int rocload_read_imports(rocload_discovery *discovery, const rocload_file *file,
                         rocload_imports *imports)
{
    rocload_list search_path = {NULL, 0, 0};
    rocload_os_file opened;
    int is_whole;

    memset(imports, 0, sizeof *imports);
    if (rocload_os_open(file->path, &opened))
        return 0;
    is_whole = read_tables(discovery, &opened, imports, &search_path);
    rocload_os_close(&opened);
    rocload_charge(discovery, 1);
    for (char *rest = search_path.count ? (char *)search_path.items[0] : NULL; rest && *rest;) {
        const char *element = rest;

        rest += strcspn(rest, ":");
        if (*rest)
            *rest++ = '\0';
        add_search_element(discovery, file, element, imports);
    }
    rocload_push(discovery, &imports->inside, file->folder);
    return is_whole;
}

int rocload_is_system_import(const rocload_discovery *discovery, const char *name)
{
    for (const char *const *pattern = discovery->portable->system; *pattern; pattern++)
        if (rocload_match(*pattern, name, ROCLOAD_OS_WINDOWS))
            return 1;
    return rocload_is_system(ROCLOAD_HOST_FORMAT, name) || rocload_path_name(name) != name;
}

int rocload_may_be_outside(rocload_discovery *discovery, const rocload_imports *imports,
                           const char *name)
{
    char path[ROCLOAD_OS_PATH];

    rocload_charge(discovery, 200 * imports->outside.count);
    for (size_t i = 0; i < imports->outside.count; i++)
        if (rocload_path_join(path, rocload_text_at(&imports->outside, i), name) &&
            rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
            return 1;
    return imports->has_unknown_folder;
}
