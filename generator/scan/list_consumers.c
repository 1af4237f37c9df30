/* The binaries that --consumer names. */
#include "stages.h"

#include "files.h"
#include "os.h"
#include "system.h"

#include <string.h>

struct consumers *new_consumers(const char *list)
{
    struct consumers *consumers = NEW(struct consumers);

    consumers->list = list;
    consumers->own_files[PLATFORM_WINDOWS].ignore_case = true;
    return consumers;
}

static void add_binary(struct consumers *consumers, const struct binary *binary, const char *name)
{
    if (map_add(&consumers->paths, binary->path)) /* it may have several names */
        PUSH(consumers->binaries, binary);
    consumers->platforms |= ONLY(binary->platform);
    map_add(&consumers->own_files[binary->platform], name);
    if (binary->soname)
        map_add(&consumers->own_files[binary->platform], binary->soname);
}

/* Returns whether it has a binary. */
static bool add_files(struct consumers *consumers, file_vector files)
{
    bool has_binary = false;

    FOR_EACH (struct file *, file, files) { /* every file: a program's name says nothing */
        has_binary |= !file_binary(file)->fault;
        if (!file->binary->fault)
            add_binary(consumers, file->binary, file->name);
        else if (is_damaged_library(file, PLATFORM_LINUX) ||
                 is_damaged_library(file, PLATFORM_WINDOWS))
            report(consumers->list ? SEVERITY_WARNING : SEVERITY_ERROR, NOWHERE,
                   "%s is %s, so what it needs is not known", file->binary->path,
                   file->binary->fault);
    }
    return has_binary;
}

/* Whether a link's folder is new to the walk. One that leads up would take in all around it. */
static bool is_worth_following(const struct tree *tree, string_vector walked, const char *folder)
{
    FOR_EACH (const char *, top, walked)
        if (path_inside(folder, top))
            return false;
    FOR_EACH (const struct folder *, package, tree->folders)
        if (path_inside(folder, package->path))
            return false;
    return !path_inside(walked.items[0], folder) && !rocload_is_wheel(rocload_path_name(folder));
}

/* The folder may be the whole of site-packages, and the tree is not its own consumer. */
static const struct folder *read_own_files(struct tree *tree, const char *path)
{
    string_vector names = list_folders(tree, path);
    struct map packages = {0};

    FOR_EACH (struct folder *, folder, tree->folders)
        map_add(&packages, folder->path);
    FOR_EACH (const char *, name, names)
        if (rocload_is_wheel(name))
            map_add(&packages, join_path(path, name));
    return read_folder_tree(tree, path, &packages);
}

static void add_folder(struct tree *tree, struct consumers *consumers, const char *path)
{
    string_vector walked = {0};
    bool has_binary = false;

    PUSH(walked, real_path(path));
    FOR_EACH (const char *, top, walked) {
        const struct folder *folder = read_own_files(tree, top);

        has_binary |= add_files(consumers, folder->files);
        FOR_EACH (const char *, directory, folder->directories)
            PUSH(tree->inputs, join_path(folder->path, directory));
        FOR_EACH (const struct file *, file, folder->files) {
            const char *target = file->is_link ? system_final_path(file_path(file)) : NULL;

            if (target && rocload_os_probe(target) == ROCLOAD_OS_FOLDER &&
                is_worth_following(tree, walked, target))
                PUSH(walked, target);
        }
    }
    if (!has_binary)
        error_at(NOWHERE, "the consumer %s holds no ELF or PE file", path);
}

void add_consumer_path(struct tree *tree, struct consumers *consumers, const char *path)
{
    size_t unreadable = tree->unreadable_folders;
    const struct binary *binary;

    if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER) {
        add_folder(tree, consumers, path);
        if (tree->unreadable_folders > unreadable)
            error_at(NOWHERE, "a part of %s cannot be read, so what it needs is not known", path);
        return;
    }
    binary = read_binary(&tree->files_read, path);
    if (binary->fault)
        error_at(NOWHERE, "the consumer %s is %s", path, binary->fault);
    else
        add_binary(consumers, binary, rocload_path_name(path));
}

static void check_list_name(const struct manifest *manifest, const char *name)
{
    const struct library *list = map_get(&manifest->by_name, name);
    size_t length = strlen(name);

    trim_name(name, &length);
    if (list && !list->is_list)
        error_at(list->location, "\"%s\" is a library, so it cannot be a consumer's list too",
                 name);
    else if (name[length] || length > MAX_NAME || !is_printable(name) ||
             strcmp(name, "comment") == 0)
        error_at(NOWHERE, "a list cannot be named \"%s\"", name);
}

consumers_vector list_consumers(struct tree *tree, const struct manifest *manifest,
                                const struct scan_options *options)
{
    consumers_vector lists = {0};
    struct map by_list = {0};

    FOR_EACH (struct consumer, consumer, options->consumers) {
        struct consumers *consumers = map_get(&by_list, consumer.list);
        size_t first;

        if (!consumers) {
            check_list_name(manifest, consumer.list);
            *map_at(&by_list, consumer.list) = consumers = new_consumers(consumer.list);
            PUSH(lists, consumers);
        }
        first = consumers->binaries.count;
        add_consumer_path(tree, consumers, consumer.path);
        for (size_t j = first; j < consumers->binaries.count; j++)
            PUSH(tree->inputs, consumers->binaries.items[j]->path);
    }
    return lists;
}
