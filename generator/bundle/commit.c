/* Putting a staged bundle in its place. A new folder takes one rename.
 *
 * In a folder that exists, all that is old goes out before anything new comes in, so two releases
 * never meet. The record and the libraries go first and come last, even libraries that have not
 * changed, so what a kill leaves does not load with a part of its data. The journal tells the next
 * run which of those files are rocload's. */
#include "stages.h"

#include <string.h>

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
    if (!perform(from, to)) {
        error_at(NOWHERE, "cannot write %s: %s", to, system_error());
        return false;
    }
    PUSH(*done, ((struct move){from, to}));
    return true;
}

static bool move_out(move_vector *done, const char *from, const char *to)
{
    if (perform(from, to)) {
        PUSH(*done, ((struct move){from, to}));
    } else if (to) { /* a folder may hold others' files, and then stays */
        error_at(NOWHERE, "cannot replace %s: %s", from, system_error());
        return false;
    }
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

static bool withdraw(struct update *update, const struct entry *entry, move_vector *done)
{
    struct task *task = map_get(&update->tasks_by_place, entry->place);
    const char *path = join_path(update->out, entry->place);
    bool stays = task && task->action == ACTION_KEEP;

    if (stays && !task->item->is_library)
        return true;
    if (!is_untouched(update, entry)) {
        error_at(NOWHERE, "%s changed while the bundle was being made; try again", path);
        return false;
    }
    if (stays) {
        task->is_staged = true;
        return move_out(done, path, staged_path(update, task->item->place));
    }
    return move_out(done, path,
                    strcmp(entry->stamp, FOLDER_STAMP) == 0 ? NULL : discarded_path(update, done));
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
    entry_vector added = new_entries(update);
    entry_vector entries = {0};

    PUSH_ALL(entries, update->owned);
    PUSH_ALL(entries, added);
    if (!write_record(staged, entries))
        return false;
    if (system_rename(staged, path))
        return true;
    error_at(NOWHERE, "cannot write %s: %s", path, system_error());
    return false;
}

bool commit_files(struct update *update)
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
