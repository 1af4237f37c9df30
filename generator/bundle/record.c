#include "stages.h"

#include "diag.h"
#include "files.h"
#include "output.h"

#include <string.h>

#define HEADER "rocload bundle 1\n"
enum { MAX_RECORD_BYTES = 256 << 20 };

/* In two halves, since Windows's printf has no one spelling of 64 bits. */
static const char *hex(uint64_t number)
{
    unsigned long high = (unsigned long)(number >> 32);
    unsigned long low = (unsigned long)(number & 0xffffffff);

    return high ? format_string("%lx%08lx", high, low) : format_string("%lx", low);
}

const char *copy_stamp(struct file_status status)
{
    return status.kind == ROCLOAD_OS_FOLDER
               ? FOLDER_STAMP
               : format_string("%s-%s", hex(status.size), hex(status.modified));
}

/* The device is left out: its number may differ after a restart, or in the next container. */
const char *source_stamp(struct file_status status)
{
    return status.kind == ROCLOAD_OS_FOLDER ? FOLDER_STAMP
                                            : format_string("%s-%s-%s", copy_stamp(status),
                                                            hex(status.changed), hex(status.inode));
}

bool is_reserved(const char *place)
{
    return rocload_match(".rocload-*", place, 1) || rocload_match(".rocload.lock*", place, 1);
}

bool is_valid_place(const char *place)
{
    if (strlen(place) >= ROCLOAD_PATH_MAX || is_reserved(place) ||
        strpbrk(place, ROCLOAD_OS_WINDOWS ? "\n\\:" : "\n"))
        return false;
    for (const char *part = place;; part++) {
        size_t length = strcspn(part, "/");

        if (leaves_folder(arena_copy(part, length)))
            return false;
        part += length;
        if (!*part)
            return true;
    }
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

/* Sets `*text` if the file is there. */
static bool read_record_file(const char *path, bool force, line_vector *lines, const char **text)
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

bool read_record(const char *folder, bool force, struct record *record)
{
    const char *journal = NULL;
    bool ok =
        read_record_file(join_path(folder, RECORD_NAME), force, &record->lines, &record->text) &&
        read_record_file(join_path(folder, JOURNAL_NAME), force, &record->lines, &journal);

    record->is_interrupted = journal != NULL;
    return ok;
}

const char *record_text(line_vector lines)
{
    struct buffer text = {0};

    buffer_add(&text, HEADER);
    FOR_EACH_ADDRESS (const struct record_line *, line, lines)
        buffer_format(&text, "%s %s %s\n", line->stamp, line->source, line->place);
    return text.text;
}

/* It does not wait for the disk, since the files that it lists have not. */
bool write_record(const char *path, line_vector lines)
{
    FILE *stream = system_open_output(path);
    bool written = stream && fputs(record_text(lines), stream) >= 0;

    return (stream && fclose(stream) == 0 && written) || cannot("write", path);
}

/* What the folder has, against what it should have. Nothing here writes. */

static struct file_status status_in(struct update *update, const char *place);

static bool is_real_folder(struct update *update, const char *place)
{
    struct file_status *status = map_get(&update->folders, place);

    if (!status) {
        status = NEW(struct file_status);
        *status = status_in(update, place);
        *map_at(&update->folders, place) = status;
    }
    return status->kind == ROCLOAD_OS_FOLDER;
}

/* What lies behind a link is not in the folder, and counts as absent. */
static struct file_status status_in(struct update *update, const char *place)
{
    const char *parent = parent_of(place);

    if (strcmp(parent, ".") != 0 && !is_real_folder(update, parent))
        return (struct file_status){.kind = ROCLOAD_OS_ABSENT};
    return system_link_status(join_path(update->out, place));
}

bool is_untouched(struct update *update, const struct record_line *line)
{
    struct file_status status = status_in(update, line->place);

    return (status.kind == ROCLOAD_OS_FILE || status.kind == ROCLOAD_OS_FOLDER) &&
           strcmp(copy_stamp(status), line->stamp) == 0;
}

/* Each is a map from a place to its line. */
struct record_index {
    struct map recorded, owned;
};

static struct record_index index_record(struct update *update)
{
    struct record_index places = {{.ignore_case = ROCLOAD_OS_WINDOWS},
                                  {.ignore_case = ROCLOAD_OS_WINDOWS}};

    FOR_EACH_ADDRESS (struct record_line *, line, update->record.lines) {
        *map_at(&places.recorded, line->place) = line;
        if (!map_get(&places.owned, line->place) && is_untouched(update, line)) {
            *map_at(&places.owned, line->place) = line;
            PUSH(update->owned, *line);
        }
    }
    return places;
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

static struct task plan_task(struct update *update, const struct record_index *places,
                             const struct bundle_item *item)
{
    const char *path = join_path(update->out, item->place);
    const struct record_line *owned = map_get(&places->owned, item->place);
    const struct record_line *recorded = map_get(&places->recorded, item->place);
    struct file_status status = status_in(update, item->place);
    bool is_same_kind = status.kind == item->status.kind;
    struct task task = {.item = item, .action = ACTION_WRITE, .stamp = copy_stamp(status)};

    if (is_same_kind && status.kind == ROCLOAD_OS_FOLDER) {
        task.action = owned ? ACTION_KEEP : ACTION_SHARE;
    } else if (owned) {
        /* After a kill, a stamp may fit the file of either release. */
        if (is_same_kind && !update->record.is_interrupted &&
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

static void warn_of_changed_files(struct update *update, const struct record_index *places)
{
    FOR_EACH_ADDRESS (const struct record_line *, line, update->record.lines)
        if (map_get(&places->recorded, line->place) == line &&
            !map_get(&places->owned, line->place) &&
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

bool compare_with_folder(struct update *update, bundle_contents contents)
{
    struct record_index places = index_record(update);
    size_t errors = error_count();

    FOR_EACH_ADDRESS (const struct bundle_item *, item, contents)
        PUSH(update->tasks, plan_task(update, &places, item));
    update->tasks_by_place.ignore_case = ROCLOAD_OS_WINDOWS;
    for (size_t i = 0; i < contents.count; i++) {
        *map_at(&update->tasks_by_place, contents.items[i].place) = &update->tasks.items[i];
        if (contents.items[i].is_library)
            mark_library(update, &update->tasks.items[i]);
    }
    warn_of_changed_files(update, &places);
    return error_count() == errors;
}

line_vector new_lines(const struct update *update)
{
    line_vector lines = {0};

    FOR_EACH_ADDRESS (const struct task *, task, update->tasks)
        if (task->action != ACTION_SHARE)
            PUSH(lines, ((struct record_line){task->stamp, source_stamp(task->item->status),
                                              task->item->place}));
    return lines;
}
