#include "list_files.h"

#include "files.h"
#include "overlay.h"
#include "system.h"
#include "tree.h"

#include <string.h>

/* What is in a binary */

enum { CACHE_BLOCKS = 32, MOST_IMPORTS = 65536 };

static rocload_fault open_binary(rocload_os_file *file, rocload_binary *opened)
{
    static rocload_block blocks[CACHE_BLOCKS];
    static rocload_cache cache = {blocks, CACHE_BLOCKS, 0, 0};
    rocload_fault fault;

    cache.fuel = (uint64_t)200 * 1000 * 1000; /* for each file: a second or two */
    fault = rocload_image_open(&opened->image, rocload_os_read, file, file->size, &cache);
    return fault ? fault : rocload_binary_open(opened);
}

static const char *read_string(rocload_binary *opened, uint64_t offset)
{
    static char text[64 * 1024]; /* a search path may have hundreds of folders */

    return rocload_binary_string(opened, offset, text, sizeof text) ? arena_string(text) : NULL;
}

static void read_imports(struct binary *binary, rocload_binary *opened)
{
    struct map seen = {.ignore_case = binary->platform == PLATFORM_WINDOWS};
    rocload_import import = {.kind = ROCLOAD_NEEDED};

    while (rocload_binary_next_import(opened, &import)) {
        opened->image.failed |= binary->imports.count == MOST_IMPORTS;
        if (!map_get(&seen, import.name)) { /* forwarders repeat a few names by the thousand */
            const char *name = arena_string(import.name);

            map_add(&seen, name);
            PUSH(binary->imports, name);
        }
        if (import.kind == ROCLOAD_NEEDED)
            binary->needed_count = binary->imports.count;
    }
}

/* The headers hold a build ID or a checksum, which tells most files of one size apart. */
static uint64_t fingerprint(rocload_image *image)
{
    enum { HEADERS = 1024 };
    uint64_t words[HEADERS / sizeof(uint64_t)] = {0};
    uint64_t sum = 0;
    size_t length = 0;
    const unsigned char *bytes = rocload_image_bytes(image, 0, &length);

    if (bytes)
        memcpy(words, bytes, length < HEADERS ? length : HEADERS);
    for (size_t i = 0; i < ROCLOAD_COUNT(words); i++)
        sum += words[i];
    return sum;
}

static void read_facts(struct binary *binary, rocload_os_file *file)
{
    rocload_binary opened;
    rocload_fault fault = open_binary(file, &opened);

    binary->size = file->size;
    binary->fault = rocload_fault_text(fault);
    binary->is_linker_script = fault == ROCLOAD_FAULT_LINKER_SCRIPT;
    if (binary->fault)
        return;
    binary->fingerprint = fingerprint(&opened.image);
    binary->platform = opened.image.format == ROCLOAD_PE ? PLATFORM_WINDOWS : PLATFORM_LINUX;
    binary->machine = opened.image.machine;
    binary->word = opened.image.word;
    binary->is_program = opened.image.program;
    binary->soname = read_string(&opened, opened.elf.soname);
    binary->search_path = split_string(
        read_string(&opened, opened.elf.runpath ? opened.elf.runpath : opened.elf.rpath), ':');
    read_imports(binary, &opened);
    if (opened.image.failed)
        binary->fault = rocload_fault_text(ROCLOAD_FAULT_BAD_TABLES);
}

struct binary *read_binary(struct map *files_read, const char *path)
{
    struct binary *binary = NEW(struct binary);
    rocload_os_file file;
    const char *reason = rocload_os_open(path, &file);
    void **known;

    binary->path = path;
    if (reason) {
        binary->fault = format_string("unreadable: %s", reason);
        return binary;
    }
    known = map_at(files_read, inode_identity(file.device, file.inode, path));
    if (!*known) {
        *known = binary;
        read_facts(binary, &file);
    }
    rocload_os_close(&file);
    return *known;
}

/* For a second look at a binary. If this succeeds, the caller closes `file`. */
static bool reopen_binary(const struct binary *binary, rocload_os_file *file,
                          rocload_binary *opened)
{
    if (rocload_os_open(binary->path, file))
        return false;
    if (open_binary(file, opened) == ROCLOAD_NO_FAULT)
        return true;
    rocload_os_close(file);
    return false;
}

static void add_name(void *names, const char *name)
{
    PUSH(*(string_vector *)names, arena_string(name));
}

string_vector read_runtime_loads(const struct binary *binary)
{
    static unsigned char window[128 * 1024];
    string_vector names = {0};
    rocload_os_file file;
    rocload_binary opened;
    bool is_open = reopen_binary(binary, &file, &opened);

    if (is_open) {
        rocload_binary_find_runtime_loads(&opened, window, sizeof window, add_name, &names);
        rocload_os_close(&file);
    }
    if (!is_open || opened.image.failed)
        warn_at(NOWHERE,
                "%s is damaged, or changed during the scan; its run-time loads are not known",
                binary->path);
    return names;
}

export_vector read_exports(const struct binary *binary)
{
    export_vector exports = {0};
    rocload_symbol symbol = {0};
    rocload_os_file file;
    rocload_binary opened;
    bool is_open = reopen_binary(binary, &file, &opened);

    while (is_open && rocload_binary_next_export(&opened, &symbol)) {
        rocload_export_kind kind = rocload_binary_export_kind(&opened, &symbol);
        const char *name = format_string(symbol.is_cut ? "%.80s..." : "%s", symbol.name);

        if (kind != ROCLOAD_EXPORTS_NOTHING)
            PUSH(exports, ((struct exported){name, kind}));
    }
    if (is_open)
        rocload_os_close(&file);
    if (!is_open || opened.image.failed)
        error_at(NOWHERE, "the exports of %s cannot be read; install it again", binary->path);
    return exports;
}

const rocload_language *read_language(const struct binary *binary)
{
    const rocload_language *language;
    rocload_os_file file;
    rocload_binary opened;

    if (!reopen_binary(binary, &file, &opened))
        return NULL;
    language = rocload_language_of_file(&opened);
    rocload_os_close(&file);
    return language;
}

static struct binary *first_twin(struct binary *binary)
{
    while (binary->twin)
        binary = binary->twin;
    return binary;
}

bool same_bytes(struct binary *a, struct binary *b)
{
    a = first_twin(a);
    b = first_twin(b);
    if (a != b && a->size == b->size && a->fingerprint == b->fingerprint &&
        files_are_equal(a->path, b->path))
        b->twin = a;
    return first_twin(b) == a;
}

/* The files under a root */

bool is_devel(const struct folder *folder)
{
    return strcmp(folder->package, DEVEL_PACKAGE) == 0;
}

/* The runtime goes into these whether or not they are links. No loop can start at the top. */
static bool is_usual_folder(const char *name)
{
    return strcmp(name, platform_words[PLATFORM_LINUX].directory) == 0 ||
           strcmp(name, platform_words[PLATFORM_WINDOWS].directory) == 0 || rocload_is_wheel(name);
}

/* Each folder is listed once, since large ones are slow to list. */
static folder_listing list_sorted(struct tree *tree, const char *path)
{
    folder_listing *children = map_get(&tree->listings, path);

    if (children)
        return *children;
    *map_at(&tree->listings, path) = children = NEW(folder_listing);
    if (read_listing(path, children) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT) {
        warn_at(NOWHERE, "cannot read the folder %s; it is left out", path);
        tree->unreadable_folders++;
    }
    FOR_EACH_ADDRESS (struct folder_entry *, child, *children) {
        if (child->kind == ROCLOAD_OS_UNKNOWN) { /* some file systems do not say */
            const char *inner = join_path(path, child->name);

            child->kind = system_read_link(inner) ? ROCLOAD_OS_LINK : rocload_os_probe(inner);
        }
    }
    return *children;
}

/* At the top of a root or a package, a usual folder's link counts as what it leads to. That is not
 * kept in the listing, since one folder may be the top of one walk and lie inside another. */
static rocload_os_kind kind_at_top(const char *path, struct folder_entry child)
{
    return child.kind == ROCLOAD_OS_LINK && is_usual_folder(child.name)
               ? rocload_os_probe(join_path(path, child.name))
               : child.kind;
}

string_vector list_folders(struct tree *tree, const char *path)
{
    folder_listing children = list_sorted(tree, path);
    string_vector names = {0};

    FOR_EACH (struct folder_entry, child, children)
        if (kind_at_top(path, child) == ROCLOAD_OS_FOLDER && is_plain_name(child.name))
            PUSH(names, child.name);
    return names;
}

static bool has_library_name(struct tree *tree, const char *directory)
{
    const char *path = join_path(tree->root, directory);
    folder_listing children =
        rocload_os_probe(path) == ROCLOAD_OS_FOLDER ? list_sorted(tree, path) : (folder_listing){0};

    FOR_EACH (struct folder_entry, child, children)
        if (child.kind != ROCLOAD_OS_FOLDER &&
            rocload_format_of_name(child.name) != ROCLOAD_NO_FORMAT)
            return true;
    return false;
}

bool is_flat(struct tree *tree)
{
    if (has_library_name(tree, "."))
        return true;
    for (size_t i = 0; i < ROCLOAD_COUNT(rocload_library_folders); i++)
        if (has_library_name(tree, rocload_library_folders[i]))
            return true;
    return false;
}

const char *stem_of(const char *name)
{
    char stem[ROCLOAD_NAME_MAX];

    return arena_string(rocload_stem(name, stem));
}

const char *file_directory(const struct file *file)
{
    return join_path(file->folder->path, file->directory);
}

const char *file_path(const struct file *file)
{
    return join_path(file_directory(file), file->name);
}

const char *file_label(const struct file *file)
{
    const char *inside = path_inside(file_path(file), file->folder->tree->root);

    return inside ? inside : file_path(file);
}

struct binary *file_binary(struct file *file)
{
    if (!file->binary)
        file->binary =
            read_binary(&file->folder->tree->files_read, overlay_source(file_path(file)));
    return file->binary;
}

bool is_library_for(struct file *file, enum platform platform)
{
    const struct binary *binary = file_binary(file);

    return !binary->fault && !binary->is_program && binary->platform == platform &&
           !file->is_foreign;
}

bool is_damaged_library(const struct file *file, enum platform platform)
{
    const char *so = platform == PLATFORM_LINUX ? strstr(file->name, ".so") : NULL;

    return file->stem && (file->binary->fault || file->binary->platform != platform) &&
           !file->binary->is_linker_script && !file->is_link &&
           rocload_format_of_name(file->name) == format_of(platform) &&
           !(so && so[3 + strspn(so + 3, ".0123456789")]);
}

static void list_directory(struct folder *folder, const char *directory, const struct map *skipped)
{
    const char *path = join_path(folder->path, directory);
    folder_listing children = list_sorted(folder->tree, path);
    bool is_top = strcmp(directory, ".") == 0;

    FOR_EACH (struct folder_entry, child, children) {
        const char *name = child.name;
        rocload_os_kind kind = is_top ? kind_at_top(path, child) : child.kind;

        if (!is_plain_name(name) || strlen(name) > MAX_NAME ||
            (kind == ROCLOAD_OS_FOLDER && strlen(join_path(directory, name)) > MAX_NAME)) {
            if (rocload_format_of_name(name) != ROCLOAD_NO_FORMAT)
                warn_at(NOWHERE, "%s is left out: a manifest cannot hold its name",
                        join_path(path, name));
        } else if (kind == ROCLOAD_OS_FOLDER) {
            if (!skipped || !map_get(skipped, join_path(path, name)))
                PUSH(folder->directories, join_path(directory, name));
        } else if (kind != ROCLOAD_OS_OTHER) {
            struct file *file = NEW(struct file);

            *file = (struct file){.name = name,
                                  .directory = directory,
                                  .folder = folder,
                                  .is_link = kind == ROCLOAD_OS_LINK};
            PUSH(folder->files, file);
        }
    }
}

static void index_file(struct file *file)
{
    struct folder *folder = file->folder;
    void **first = map_at(&folder->by_name, file->name);
    const struct binary *binary;

    file->next_of_name = *first;
    *first = file;
    /* Other files are read only if something names them. */
    if (rocload_format_of_name(file->name) == ROCLOAD_NO_FORMAT)
        return;
    binary = file_binary(file);
    file->stem = stem_of(binary->soname ? rocload_path_name(binary->soname) : file->name);
    first = map_at(&folder->by_stem, file->stem);
    file->next_of_stem = *first;
    *first = file;
    if (!binary->fault && !binary->is_program)
        PUSH(folder->libraries, file);
}

static struct folder *index_folder(struct folder *folder)
{
    folder->by_name.ignore_case = true;
    for (size_t i = 0; i < folder->files.count; i++) {
        progress(i, folder->files.count, "reading files");
        index_file(folder->files.items[i]);
    }
    return folder;
}

struct folder *read_folder_tree(struct tree *tree, const char *path, const struct map *skipped)
{
    struct folder *folder = NEW(struct folder);

    *folder = (struct folder){tree, .path = path};
    PUSH(folder->directories, ".");
    for (size_t i = 0; i < folder->directories.count; i++) {
        progress(i, folder->directories.count, "listing folders");
        list_directory(folder, folder->directories.items[i], skipped);
    }
    return index_folder(folder);
}

struct folder *read_directories(struct tree *tree, string_vector directories)
{
    struct folder *folder = NEW(struct folder);

    *folder = (struct folder){tree, .path = tree->root};
    SORT(directories, compare_strings);
    for (size_t i = 0; i < directories.count; i++)
        if ((i == 0 || strcmp(directories.items[i], directories.items[i - 1]) != 0) &&
            rocload_os_probe(join_path(tree->root, directories.items[i])) == ROCLOAD_OS_FOLDER)
            list_directory(folder, directories.items[i], NULL);
    return index_folder(folder);
}
