#include "list_files.h"

#include "files.h"
#include "os.h"
#include "overlay.h"
#include "system.h"
#include "tree.h"

#include <string.h>

const char *package_of_wheel(const char *name)
{
    if (rocload_match(ROCLOAD_PROFILER_WHEEL, name, 0))
        return PROFILER_PACKAGE;
    if (!rocload_match(ROCLOAD_SDK_WHEEL_START "*", name,
                       0)) /* its own name is a default directory */
        return strlen(name) <= MAX_PACKAGE_NAME ? name : "";
    name += strlen(ROCLOAD_SDK_WHEEL_START);
    return arena_copy(name, strcspn(name, "_-."));
}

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
    folder_listing *entries = map_get(&tree->listings, path);

    if (entries)
        return *entries;
    *map_at(&tree->listings, path) = entries = NEW(folder_listing);
    if (read_listing(path, entries) && rocload_os_probe(path) != ROCLOAD_OS_ABSENT) {
        warn_at(NOWHERE, "cannot read the folder %s; it is left out", path);
        tree->unreadable_folders++;
    }
    FOR_EACH_ADDRESS (struct folder_entry *, entry, *entries) {
        if (entry->kind == ROCLOAD_OS_UNKNOWN) { /* some file systems do not say */
            const char *child = join_path(path, entry->name);

            entry->kind = system_read_link(child) ? ROCLOAD_OS_LINK : rocload_os_probe(child);
        }
    }
    return *entries;
}

/* At the top of a root or a package, a usual folder's link counts as what it leads to. That is not
 * kept in the listing, since one folder may be the top of one walk and lie inside another. */
static rocload_os_kind kind_at_top(const char *path, struct folder_entry entry)
{
    return entry.kind == ROCLOAD_OS_LINK && is_usual_folder(entry.name)
               ? rocload_os_probe(join_path(path, entry.name))
               : entry.kind;
}

string_vector list_folders(struct tree *tree, const char *path)
{
    folder_listing entries = list_sorted(tree, path);
    string_vector names = {0};

    FOR_EACH (struct folder_entry, entry, entries)
        if (kind_at_top(path, entry) == ROCLOAD_OS_FOLDER && is_plain_name(entry.name))
            PUSH(names, entry.name);
    return names;
}

static bool has_library_name(struct tree *tree, const char *directory)
{
    const char *path = join_path(tree->root, directory);
    folder_listing entries =
        rocload_os_probe(path) == ROCLOAD_OS_FOLDER ? list_sorted(tree, path) : (folder_listing){0};

    FOR_EACH (struct folder_entry, entry, entries)
        if (entry.kind != ROCLOAD_OS_FOLDER &&
            rocload_format_of_name(entry.name) != ROCLOAD_NO_FORMAT)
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
    folder_listing entries = list_sorted(folder->tree, path);
    bool is_top = strcmp(directory, ".") == 0;

    FOR_EACH (struct folder_entry, entry, entries) {
        const char *name = entry.name;
        rocload_os_kind kind = is_top ? kind_at_top(path, entry) : entry.kind;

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
