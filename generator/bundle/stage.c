/* Copying into the staging folder, which is all of the work that takes time or room. */
#include "stages.h"

#include "output.h"

#include <string.h>

/* One level further down, where no `*` in a table can take it for a package. */
const char *staged_path(const struct update *update, const char *place)
{
    return join_path(join_path(update->staging, "new"), place);
}

static void remove_child(void *folder, const char *name, rocload_os_kind kind)
{
    (void)kind;
    remove_staging(join_path(folder, name));
}

/* It follows no link, so the recursion is no deeper than a path is long. */
bool remove_staging(const char *path)
{
    rocload_os_kind kind = system_link_status(path).kind;

    if (kind != ROCLOAD_OS_FOLDER) /* Windows removes a link to a folder as it does a folder */
        return kind == ROCLOAD_OS_ABSENT || system_remove(path) ||
               (kind == ROCLOAD_OS_LINK && system_remove_folder(path));
    rocload_os_list(path, remove_child, (void *)path);
    return system_remove_folder(path);
}

struct copier {
    struct map copies; /* from the identity of a source to the path of a copy of it */
    uint64_t done, total;
};

static void show_progress(void *context, uint64_t copied)
{
    const struct copier *copier = context;

    progress((size_t)((copier->done + copied) >> 20), (size_t)(copier->total >> 20), "MiB copied");
}

static void **copy_of(struct copier *copier, const struct bundle_item *item)
{
    return map_at(&copier->copies, source_identity(item));
}

/* Two names of one file stay one file, which the loader then maps once. The bytes have the last
 * word, since some file systems give several files one ID. */
static bool stage_file(const struct update *update, struct copier *copier, struct task *task)
{
    const struct bundle_item *item = task->item;
    const char *path = staged_path(update, item->place);
    const char *twin = *copy_of(copier, item);

    if (!(twin && files_are_equal(item->source, twin) && system_link(twin, path)) &&
        !system_copy_file(item->source, path, show_progress, copier)) {
        error_at(NOWHERE, "cannot copy %s to %s: %s", item->source,
                 join_path(update->out, item->place), system_error());
        return false;
    }
    *copy_of(copier, item) = (void *)path;
    copier->done += item->status.size;
    show_progress(copier, 0);
    task->stamp = copy_stamp(system_link_status(path));
    task->is_staged = true;
    return true;
}

static struct copier start_copier(const struct update *update)
{
    struct copier copier = {0};

    for (size_t i = 0; i < update->tasks.count; i++) {
        const struct task *task = &update->tasks.items[i];

        if (task->item->status.kind != ROCLOAD_OS_FILE)
            continue;
        if (task->action == ACTION_WRITE)
            copier.total += task->item->status.size;
        else if (task->action == ACTION_KEEP)
            *copy_of(&copier, task->item) = (void *)join_path(update->out, task->item->place);
    }
    return copier;
}

/* An upgrade of the source meanwhile would leave some files of each release. */
static bool sources_are_unchanged(const struct update *update)
{
    for (size_t i = 0; i < update->tasks.count; i++) {
        const struct bundle_item *item = update->tasks.items[i].item;

        if (item->status.kind == ROCLOAD_OS_FILE &&
            strcmp(source_stamp(item->status), source_stamp(system_status(item->source))) != 0) {
            error_at(NOWHERE, "%s changed while the bundle was being made; try again",
                     item->source);
            return false;
        }
    }
    return true;
}

bool stage_files(struct update *update)
{
    struct copier copier = start_copier(update);
    bool ok = make_folders(staged_path(update, "."));

    for (size_t i = 0; ok && i < update->tasks.count; i++) {
        struct task *task = &update->tasks.items[i];

        if (task->item->status.kind == ROCLOAD_OS_FOLDER) {
            ok = make_folders(staged_path(update, task->item->place));
            task->stamp = FOLDER_STAMP;
        } else if (task->action == ACTION_WRITE) {
            ok = stage_file(update, &copier, task);
        }
    }
    return ok && sources_are_unchanged(update) &&
           write_record(staged_path(update, RECORD_NAME), new_entries(update));
}
