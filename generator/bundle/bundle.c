/* Writing a bundle, under the lock of its folder. It is compared with the folder, staged and
 * committed; only the last of those changes what the folder has. */
#include "bundle.h"

#include "files.h"
#include "output.h"

#include <inttypes.h>
#include <string.h>

/* A bundle's record of what rocload wrote there. It is text, with a line for each file or folder:
 *
 *     STAMP SOURCE PLACE
 *
 * Anyone may have written it, so a place is only ever a plain path down from the bundle's top. */

/* The names that a bundle keeps for itself, at its top. */
#define RECORD_NAME ".rocload-bundle"   /* it is there only while the bundle is complete */
#define JOURNAL_NAME ".rocload-journal" /* in an update: the old lines and the new */
#define STAGING_NAME ".rocload-staging"

#define FOLDER_STAMP "folder"
#define HEADER "rocload bundle 1\n"
enum { MAX_RECORD_BYTES = 256 << 20 };

struct record_line {
    const char *stamp;  /* copy_stamp() of what was written */
    const char *source; /* source_stamp() of what that was copied from */
    const char *place;
};
typedef VECTOR(struct record_line) line_vector;

/* Changes whenever someone writes to a file, but not when the bundle is moved. With a hash, an
 * update would cost far more than cp. */
static const char *copy_stamp(struct file_status status)
{
    return status.kind == ROCLOAD_OS_FOLDER
               ? FOLDER_STAMP
               : format_string("%" PRIx64 "-%" PRIx64, status.size, status.modified);
}

/* Changes too when the file is replaced by one of the same size and time. The device is left out:
 * its number may differ after a restart, or in the next container. */
static const char *source_stamp(struct file_status status)
{
    return status.kind == ROCLOAD_OS_FOLDER
               ? FOLDER_STAMP
               : format_string("%s-%" PRIx64 "-%" PRIx64, copy_stamp(status), status.changed,
                               status.inode);
}

/* Takes the text up to `end` off `*text`. Returns NULL if the line has no `end`. */
static const char *take_field(const char **text, char end)
{
    const char *start = *text;
    size_t length = strcspn(start, end == ' ' ? " \n" : "\n");

    if (start[length] != end)
        return NULL;
    *text += length + 1;
    return arena_copy(start, length);
}

static bool parse_lines(const struct buffer *content, line_vector *lines)
{
    const char *text = content->text;

    if (content->length > MAX_RECORD_BYTES || strlen(text) != content->length ||
        strncmp(text, HEADER, strlen(HEADER)) != 0)
        return false;
    for (text += strlen(HEADER); *text;) {
        struct record_line line;

        line.stamp = take_field(&text, ' ');
        line.source = take_field(&text, ' ');
        line.place = take_field(&text, '\n');
        if (!line.stamp || !line.source || !line.place || !is_valid_place(line.place))
            return false;
        PUSH(*lines, line);
    }
    return true;
}

/* Adds the lines of a record or a journal, and sets `*text`, if the file is there. One that is
 * damaged vouches for no file, and is reported unless `force` is set. */
static bool read_record(const char *path, bool force, line_vector *lines, const char **text)
{
    rocload_os_kind kind = system_link_status(path).kind;
    struct buffer content = {0};
    const char *reason = kind == ROCLOAD_OS_UNKNOWN ? system_error() : "not a regular file";
    size_t known = lines->count;

    if (kind == ROCLOAD_OS_ABSENT)
        return true;
    if (kind == ROCLOAD_OS_FILE)
        reason = read_file(path, MAX_RECORD_BYTES, &content);
    if (kind != ROCLOAD_OS_FILE || reason) {
        error_at(NOWHERE, "cannot read %s: %s", path, reason);
        return false;
    }
    *text = content.text;
    if (parse_lines(&content, lines))
        return true;
    lines->count = known;
    *text = "";
    if (!force)
        error_at(NOWHERE,
                 "%s is damaged, or is not this rocload's; remove it with the files of the old "
                 "bundle, choose another folder, or pass --force",
                 path);
    return force;
}

static const char *record_text(line_vector lines)
{
    struct buffer text = {0};

    buffer_add(&text, HEADER);
    FOR_EACH_ADDRESS (const struct record_line *, line, lines)
        buffer_format(&text, "%s %s %s\n", line->stamp, line->source, line->place);
    return text.text;
}

/* Reports a failure. It does not wait for the disk, since the files that it lists have not. */
static bool write_record(const char *path, line_vector lines)
{
    FILE *stream = system_open_output(path);
    bool written = stream && fputs(record_text(lines), stream) >= 0;

    return (stream && fclose(stream) == 0 && written) || cannot("write", path);
}

/* What the folder has, against what it should have. Nothing here writes. */

/* What is to become of one item. */
enum action {
    ACTION_WRITE, /* it is absent or out of date */
    ACTION_KEEP,  /* an earlier run wrote it, and it will do */
    ACTION_SHARE  /* it is someone else's, and it will do */
};

struct task {
    const struct bundle_item *item;
    enum action action;
    const char *stamp; /* of the copy, once there is one */
    bool is_staged;    /* it waits in the staging folder */
    bool has_library;  /* it is one, or one lies in it */
};

struct update {
    const struct bundle_request *request;
    const char *out;     /* the request's, with its links followed */
    bool is_new;         /* `out` does not exist */
    const char *staging; /* this run's own folder, on the same file system */
    line_vector lines;   /* the record's, and then the journal's; a place may have several */
    const char *record, *journal; /* their texts, or NULL; only a killed run leaves a journal */
    line_vector owned; /* those of the record's lines that are still as they were written, and
                           other files that may be replaced */
    struct map recorded_by_place, owned_by_place; /* both lead into `lines` */
    VECTOR(struct task) tasks;
    struct map tasks_by_place;
};

/* What lies behind a link is not in the folder, and counts as absent. */
static struct file_status status_in(const struct update *update, const char *place)
{
    const char *parent = parent_of(place);

    if (strcmp(parent, ".") != 0 && status_in(update, parent).kind != ROCLOAD_OS_FOLDER)
        return (struct file_status){.kind = ROCLOAD_OS_ABSENT};
    return system_link_status(join_path(update->out, place));
}

/* Whether what the line names is as it was written, with no link on the way to it. */
static bool is_untouched(const struct update *update, const struct record_line *line)
{
    struct file_status status = status_in(update, line->place);

    return (status.kind == ROCLOAD_OS_FILE || status.kind == ROCLOAD_OS_FOLDER) &&
           strcmp(copy_stamp(status), line->stamp) == 0;
}

static void index_record(struct update *update)
{
    FOR_EACH_ADDRESS (struct record_line *, line, update->lines) {
        *map_at(&update->recorded_by_place, line->place) = line;
        if (!map_get(&update->owned_by_place, line->place) && is_untouched(update, line)) {
            *map_at(&update->owned_by_place, line->place) = line;
            PUSH(update->owned, *line);
        }
    }
}

/* A copy shows nothing of who made it. The record does, and does not vouch for this one. */
static const char *test_unowned(const void *recorded, const char *path)
{
    (void)path;
    return recorded ? "it has changed since rocload wrote it; remove it, choose another folder"
                    : "rocload did not write it; remove it, choose another folder";
}

/* `recorded` is the record's line for that place, or NULL. */
static void clear_way(struct update *update, const char *place, struct file_status status,
                      const struct record_line *recorded)
{
    const char *path = join_path(update->out, place);

    if (status.kind == ROCLOAD_OS_UNKNOWN)
        cannot("read", path);
    else if (status.kind != ROCLOAD_OS_FILE)
        error_at(NOWHERE, "%s is in the way: %s; remove it, or choose another folder", path,
                 status.kind == ROCLOAD_OS_LINK ? "it is a link, and a bundle has none"
                                                : "rocload did not write it");
    else if (may_replace(path, test_unowned, recorded, update->request->force))
        PUSH(update->owned, ((struct record_line){copy_stamp(status), "unknown", place}));
}

static struct task plan_task(struct update *update, const struct bundle_item *item)
{
    const char *path = join_path(update->out, item->place);
    const struct record_line *owned = map_get(&update->owned_by_place, item->place);
    const struct record_line *recorded = map_get(&update->recorded_by_place, item->place);
    struct file_status status = status_in(update, item->place);
    bool is_same_kind = status.kind == item->status.kind;
    struct task task = {.item = item, .action = ACTION_WRITE, .stamp = copy_stamp(status)};

    if (is_same_kind && status.kind == ROCLOAD_OS_FOLDER) {
        task.action = owned ? ACTION_KEEP : ACTION_SHARE;
    } else if (owned) {
        /* After a kill, a stamp may fit the file of either release. */
        if (is_same_kind && !update->journal &&
            strcmp(owned->source, source_stamp(item->status)) == 0)
            task.action = ACTION_KEEP;
    } else if (is_same_kind && files_are_equal(item->source, path)) {
        /* A copy of the whole bundle has its record, but may not have its times. */
        task.action = recorded ? ACTION_KEEP : ACTION_SHARE;
    } else if (status.kind != ROCLOAD_OS_ABSENT) {
        clear_way(update, item->place, status, recorded);
    }
    return task;
}

static void warn_of_changed_files(const struct update *update)
{
    FOR_EACH_ADDRESS (const struct record_line *, line, update->lines)
        if (map_get(&update->recorded_by_place, line->place) == line &&
            !map_get(&update->owned_by_place, line->place) &&
            !map_get(&update->tasks_by_place, line->place) &&
            status_in(update, line->place).kind != ROCLOAD_OS_ABSENT)
            warn_at(NOWHERE,
                    "%s is no longer needed, but stays: it has changed since rocload "
                    "wrote it",
                    join_path(update->out, line->place));
}

static void mark_library(const struct update *update, struct task *task)
{
    for (; task; task = map_get(&update->tasks_by_place, parent_of(task->item->place)))
        task->has_library = true;
}

/* Sets `owned` and the tasks. Reports whatever is in the way. */
static bool compare_with_folder(struct update *update)
{
    item_vector contents = update->request->contents;
    size_t errors = error_count();

    index_record(update);
    FOR_EACH_ADDRESS (const struct bundle_item *, item, contents)
        PUSH(update->tasks, plan_task(update, item));
    for (size_t i = 0; i < contents.count; i++) {
        *map_at(&update->tasks_by_place, contents.items[i].place) = &update->tasks.items[i];
        if (contents.items[i].is_library)
            mark_library(update, &update->tasks.items[i]);
    }
    warn_of_changed_files(update);
    return error_count() == errors;
}

/* The record of the finished bundle. Every task that is not shared must have its stamp. */
static line_vector new_lines(const struct update *update)
{
    line_vector lines = {0};

    FOR_EACH_ADDRESS (const struct task *, task, update->tasks)
        if (task->action != ACTION_SHARE)
            PUSH(lines, ((struct record_line){task->stamp, source_stamp(task->item->status),
                                              task->item->place}));
    return lines;
}

/* Copying into the staging folder, which is all of the work that takes time or room. */

/* Where a place of the bundle is in the staging folder; "." is the bundle itself. It lies one level
 * further down, where no `*` in a table can take it for a package. */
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

static const char *source_identity(const struct bundle_item *item)
{
    return inode_identity(item->status.device, item->status.inode, item->source);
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
        !system_copy_file(item->source, path)) {
        error_at(NOWHERE, "cannot copy %s to %s: %s", item->source,
                 join_path(update->out, item->place), system_error());
        return false;
    }
    *copy_of(copier, item) = (void *)path;
    copier->done += item->status.size;
    progress((size_t)(copier->done >> 20), (size_t)(copier->total >> 20), "MiB copied");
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
    bool ok = !update->record || move_out(done, record, discarded_path(update, done));

    for (size_t i = update->owned.count; ok && i-- > 0;)
        ok = withdraw(update, &update->owned.items[i], done);
    for (size_t i = 0; ok && i < update->tasks.count; i++)
        ok = put_in_place(update, &update->tasks.items[i], done);
    return ok && move_in(done, staged_path(update, RECORD_NAME), record);
}

/* Whether a preload in `out` would take the bundle's own libraries. Reports it if not. */
static bool is_found_in_place(const struct update *update)
{
    const struct bundle_request *request = update->request;
    step_vector libraries = request->libraries;
    const char *root = real_path(update->out);
    struct resolution found = table_resolve(request->table, request->names, root, request->family);
    const rocload_step *steps = found.by_node;
    const char *failure = found.failures.count > 0 ? found.failures.items[0] : NULL;

    for (size_t i = 0; !failure && i < libraries.count; i++) {
        const char *place = place_under(request->root, libraries.items[i].path);
        const char *path = steps[rocload_index_of(request->table, libraries.items[i].library)].path;

        if (!path)
            failure = format_string("it does not find %s", place);
        else if (strcmp(place_under(root, path), place) != 0)
            failure = format_string("it takes %s for %s", place_under(root, path), place);
    }
    if (failure)
        error_at(NOWHERE,
                 "other files in %s would lead a preload away from the bundle (%s); remove the "
                 "libraries there that rocload did not write, or choose another folder",
                 update->out, failure);
    return !failure;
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
    else if (!update->journal)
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
    return update->record && !update->journal &&
           strcmp(update->record, record_text(new_lines(update))) == 0;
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

static bool update_folder(struct update *update)
{
    bool force = update->request->force;
    bool ok;

    if (!read_record(join_path(update->out, RECORD_NAME), force, &update->lines, &update->record) ||
        !read_record(join_path(update->out, JOURNAL_NAME), force, &update->lines,
                     &update->journal) ||
        !compare_with_folder(update))
        return false;
    if (!remove_staging(update->staging) && !is_up_to_date(update)) /* that of a killed run */
        return cannot("remove", update->staging);
    ok = is_up_to_date(update) ? is_found_in_place(update)
                               : stage_files(update) && commit_files(update);
    if (!remove_staging(update->staging)) /* Windows keeps a DLL that some program has loaded */
        warn_at(NOWHERE, "cannot remove %s: %s", update->staging, system_error());
    return ok;
}

bool bundle_write(const struct bundle_request *request, struct bundle_totals *totals)
{
    struct update update = {request, .out = system_final_path(target_of(request->out)),
                            .recorded_by_place.ignore_case = ROCLOAD_OS_WINDOWS,
                            .owned_by_place.ignore_case = ROCLOAD_OS_WINDOWS,
                            .tasks_by_place.ignore_case = ROCLOAD_OS_WINDOWS};
    bool ok = lock_destination(&update) && update_folder(&update);

    unlock_outputs();
    *totals = add_up(&update);
    return ok;
}
