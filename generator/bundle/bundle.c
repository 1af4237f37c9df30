/* Writing a bundle, under the lock of its folder. */
#include "stages.h"

#include "output.h"
#include "overlay.h"

#include <string.h>

/* Whether writing a bundle would change its source. Folders are told apart by their inodes, since a
 * bind mount or another letter case gives one folder two real paths. */

struct destination {
    const char *identity; /* NULL if it does not exist yet */
    struct map around;    /* the identities of it and of the folders above it */
};

static const char *identity_at(const char *path)
{
    struct file_status status = system_status(path);

    return status.kind == ROCLOAD_OS_FOLDER ? inode_identity(status.device, status.inode, path)
                                            : NULL;
}

/* NULL above the top. */
static const char *folder_above(const char *path)
{
    const char *folder = parent_of(path);

    return strcmp(folder, path) == 0 ? NULL : folder;
}

static struct destination find_destination(const char *out)
{
    const char *path = target_of(out);
    struct destination destination = {.identity = identity_at(system_final_path(path))};

    while (path && !identity_at(path))
        path = folder_above(path);
    for (path = path ? system_final_path(path) : NULL; path; path = folder_above(path))
        if (identity_at(path))
            map_add(&destination.around, identity_at(path));
    return destination;
}

static bool lies_within(const struct destination *destination, const char *folder)
{
    for (folder = system_final_path(folder); folder; folder = folder_above(folder))
        if (destination->identity && identity_at(folder) &&
            strcmp(identity_at(folder), destination->identity) == 0)
            return true;
    return false;
}

/* With several roots, a folder is in each of those that has it. */
static const char *find_overlap(const struct destination *destination, const char *folder)
{
    string_vector paths = overlay_sources(folder);

    FOR_EACH (const char *, path, paths) {
        const char *identity = identity_at(system_final_path(path));

        if ((identity && map_get(&destination->around, identity)) || lies_within(destination, path))
            return path;
    }
    return NULL;
}

const char *bundle_find_overlap(const char *root, bundle_contents contents, const char *out)
{
    struct destination destination = find_destination(out);
    const char *found = find_overlap(&destination, root);
    const char *last_folder = "";

    for (size_t i = 0; !found && i < contents.count; i++) {
        const char *source = contents.items[i].source;

        if (contents.items[i].status.kind == ROCLOAD_OS_FOLDER) {
            found = find_overlap(&destination, source);
        } else if (strcmp(folder_of(source), last_folder) != 0) { /* a link may lead anywhere */
            last_folder = folder_of(source);
            found = lies_within(&destination, last_folder) ? source : NULL;
        }
    }
    return found;
}

/* Copying into the staging folder, which is all of the work that takes time or room. */

/* Where a place of the bundle is in the staging folder; "." is the bundle itself.
 * One level further down, where no `*` in a table can take it for a package. */
static const char *staged_path(const struct update *update, const char *place)
{
    return join_path(join_path(update->staging, "new"), place);
}

/* Removes a staging folder, if it is there.
 * It follows no link, so the recursion is no deeper than a path is long. */
static bool remove_staging(const char *path)
{
    rocload_os_kind kind = system_link_status(path).kind;
    folder_listing children = {0};

    if (kind != ROCLOAD_OS_FOLDER) /* Windows removes a link to a folder as it does a folder */
        return kind == ROCLOAD_OS_ABSENT || system_remove(path) ||
               (kind == ROCLOAD_OS_LINK && system_remove_folder(path));
    read_listing(path, &children);
    FOR_EACH (struct folder_entry, child, children)
        remove_staging(join_path(path, child.name));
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

    FOR_EACH_ADDRESS (const struct task *, task, update->tasks) {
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
    FOR_EACH_ADDRESS (struct task *, task, update->tasks) {
        const struct bundle_item *item = task->item;

        if (item->status.kind == ROCLOAD_OS_FILE &&
            strcmp(source_stamp(item->status), source_stamp(system_status(item->source))) != 0) {
            error_at(NOWHERE, "%s changed while the bundle was being made; try again",
                     item->source);
            return false;
        }
    }
    return true;
}

/* Copies what is to be written, and the new record. Reports a failure. */
static bool stage_files(struct update *update)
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
           write_record(staged_path(update, RECORD_NAME), new_lines(update));
}

/* Putting a staged bundle in its place. A new folder takes one rename.
 *
 * In a folder that exists, all that is old goes out before anything new comes in, so two releases
 * never meet. The record and the libraries go first and come last, even libraries that have not
 * changed, so what a kill leaves does not load with a part of its data. The journal tells the next
 * run which of those files are rocload's. */

/* A file that has moved. With no `from` it is a folder that was made; with no `to`, one removed. */
struct move {
    const char *from, *to;
};
typedef VECTOR(struct move) move_vector;

static bool perform(const char *from, const char *to)
{
    return !from ? system_make_folder(to)
           : !to ? system_remove_folder(from)
                 : system_move(from, to);
}

static bool move_in(move_vector *done, const char *from, const char *to)
{
    if (!perform(from, to))
        return cannot("write", to);
    PUSH(*done, ((struct move){from, to}));
    return true;
}

static bool move_out(move_vector *done, const char *from, const char *to)
{
    if (!perform(from, to)) /* a folder may hold others' files, and then stays */
        return !to || cannot("replace", from);
    PUSH(*done, ((struct move){from, to}));
    return true;
}

/* It stops at a failure, since an old file must not come back beside a new one. */
static bool undo(move_vector done)
{
    for (size_t i = done.count; i-- > 0;)
        if (!perform(done.items[i].to, done.items[i].from) && done.items[i].from)
            return false;
    return true;
}

static const char *discarded_path(const struct update *update, const move_vector *done)
{
    return join_path(update->staging, format_string("old-%lu", (unsigned long)done->count));
}

static bool withdraw(struct update *update, const struct record_line *line, move_vector *done)
{
    struct task *task = map_get(&update->tasks_by_place, line->place);
    const char *path = join_path(update->out, line->place);
    bool stays = task && task->action == ACTION_KEEP;

    if (stays && !task->item->is_library)
        return true;
    if (!is_untouched(update, line)) {
        error_at(NOWHERE, "%s changed while the bundle was being made; try again", path);
        return false;
    }
    if (stays) {
        task->is_staged = true;
        return move_out(done, path, staged_path(update, task->item->place));
    }
    return move_out(done, path,
                    strcmp(line->stamp, FOLDER_STAMP) == 0 ? NULL : discarded_path(update, done));
}

/* A new folder that holds only data moves in one piece. */
static bool moves_whole(const struct task *folder)
{
    return folder && folder->action == ACTION_WRITE && !folder->has_library;
}

static bool put_in_place(const struct update *update, const struct task *task, move_vector *done)
{
    const char *place = task->item->place;

    if (moves_whole(map_get(&update->tasks_by_place, parent_of(place))))
        return true;
    if (task->is_staged || moves_whole(task))
        return move_in(done, staged_path(update, place), join_path(update->out, place));
    return task->action != ACTION_WRITE || move_in(done, NULL, join_path(update->out, place));
}

static bool exchange_files(struct update *update, move_vector *done)
{
    const char *record = join_path(update->out, RECORD_NAME);
    bool ok = !update->record.text || move_out(done, record, discarded_path(update, done));

    for (size_t i = update->owned.count; ok && i-- > 0;)
        ok = withdraw(update, &update->owned.items[i], done);
    for (size_t i = 0; ok && i < update->tasks.count; i++)
        ok = put_in_place(update, &update->tasks.items[i], done);
    return ok && move_in(done, staged_path(update, RECORD_NAME), record);
}

static bool write_journal(const struct update *update, const char *path)
{
    const char *staged = join_path(update->staging, JOURNAL_NAME);
    line_vector added = new_lines(update);
    line_vector lines = {0};

    PUSH_ALL(lines, update->owned);
    PUSH_ALL(lines, added);
    return write_record(staged, lines) && (system_rename(staged, path) || cannot("write", path));
}

/* Moves what is staged into place. Reports a failure, and then moves everything back. */
static bool commit_files(struct update *update)
{
    const char *journal = join_path(update->out, JOURNAL_NAME);
    move_vector done = {0};

    if (update->is_new)
        return move_in(&done, staged_path(update, "."), update->out);
    if (!write_journal(update, journal))
        return false;
    if (exchange_files(update, &done) && is_found_in_place(update)) {
        system_remove(journal);
        return true;
    }
    if (!undo(done))
        error_at(NOWHERE, "%s has no complete bundle now; make it again", update->out);
    else if (!update->record.is_interrupted)
        system_remove(journal);
    return false;
}

/* The stages in their order */

static bool exists(const char *path)
{
    return system_link_status(path).kind != ROCLOAD_OS_ABSENT;
}

/* A folder that does not exist is staged beside its place, under the lock of the folder above. By
 * the time that is free, another run may have made it. */
static bool lock_destination(struct update *update)
{
    const char *parent = folder_of(update->out);
    unsigned long name = hash_string(rocload_path_name(update->out), ROCLOAD_OS_WINDOWS);
    const char *beside = join_path(parent, format_string(STAGING_NAME "-%08lx", name));

    if (!exists(update->out) || exists(beside)) {
        if (!make_folders(parent))
            return false;
        lock_folder(parent);
        update->is_new = !exists(update->out);
        update->staging = beside;
        if (update->is_new)
            return true;
        remove_staging(beside);
        unlock_outputs();
    }
    if (!make_folders(update->out))
        return false;
    lock_folder(update->out);
    update->staging = join_path(update->out, STAGING_NAME);
    return true;
}

static bool is_up_to_date(const struct update *update)
{
    FOR_EACH_ADDRESS (struct task *, task, update->tasks)
        if (task->action == ACTION_WRITE)
            return false;
    return update->record.text && !update->record.is_interrupted &&
           strcmp(update->record.text, record_text(new_lines(update))) == 0;
}

static struct bundle_totals add_up(const struct update *update)
{
    struct bundle_totals totals = {0};
    struct map seen = {0};

    FOR_EACH_ADDRESS (struct task *, task, update->tasks) {
        const struct bundle_item *item = task->item;

        if (item->status.kind != ROCLOAD_OS_FILE)
            continue;
        totals.files++;
        totals.copied += task->action == ACTION_WRITE;
        if (map_add(&seen, source_identity(item)))
            totals.bytes += item->status.size;
    }
    FOR_EACH_ADDRESS (const struct record_line *, line, update->owned)
        totals.removed += strcmp(line->stamp, FOLDER_STAMP) != 0 &&
                          !map_get(&update->tasks_by_place, line->place);
    return totals;
}

static bool update_folder(struct update *update, bundle_contents contents)
{
    bool ok;

    if (!read_record(update->out, update->request->force, &update->record) ||
        !compare_with_folder(update, contents))
        return false;
    if (!remove_staging(update->staging) && !is_up_to_date(update)) /* that of a killed run */
        return cannot("remove", update->staging);
    ok = is_up_to_date(update) ? is_found_in_place(update)
                               : stage_files(update) && commit_files(update);
    if (!remove_staging(update->staging)) /* Windows keeps a DLL that some program has loaded */
        warn_at(NOWHERE, "cannot remove %s: %s", update->staging, system_error());
    return ok;
}

bool bundle_write(const struct bundle_request *request, step_vector libraries,
                  bundle_contents contents, const char *out, struct bundle_totals *totals)
{
    struct update update = {request, libraries, .out = system_final_path(target_of(out))};
    bool ok = lock_destination(&update) && update_folder(&update, contents);

    unlock_outputs();
    *totals = add_up(&update);
    return ok;
}
