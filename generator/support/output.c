#include "output.h"

#include "diag.h"
#include "files.h"
#include "os.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

/* Where a path leads */

/* /dev/stdout and its like name an open descriptor, whose offset and O_APPEND a new open of its
 * file would not share. Returns -1 for any other path. */
static int descriptor_of(const char *target)
{
    const char *name = rocload_path_name(target);

    if (!*name || name[strspn(name, "0123456789")] || !is_same_path(folder_of(target), "/dev/fd"))
        return -1;
    return (int)strtol(name, NULL, 10);
}

/* `links` bounds a loop of them. */
static const char *follow_path(const char *path, int *links)
{
    const char *name = rocload_path_name(path);
    const char *folder = folder_of(path);
    const char *target;

    if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER || strcmp(folder, path) == 0 ||
        strlen(path) >= ROCLOAD_PATH_MAX)
        return real_path(path);
    folder = follow_path(folder, links);
    if (strcmp(name, "..") == 0)
        return folder_of(folder);
    path = *name ? join_path(folder, name) : folder;
    target = descriptor_of(path) < 0 ? system_read_link(path) : NULL;
    if (!target || (*links)-- <= 0)
        return path;
    return follow_path(target[0] == '/' ? target : join_path(folder, target), links);
}

const char *target_of(const char *path)
{
    int links = MOST_LINKS;

    return follow_path(path, &links);
}

bool is_stream(const char *target)
{
    rocload_os_kind kind = rocload_os_probe(target);

    return descriptor_of(target) >= 0 || kind == ROCLOAD_OS_OTHER || kind == ROCLOAD_OS_FOLDER ||
           system_read_link(target);
}

bool replaces_file(const char *path)
{
    const char *target = target_of(path);

    return !is_stream(target) && rocload_os_probe(target) != ROCLOAD_OS_ABSENT;
}

bool is_same_output(const char *a, const char *b)
{
    struct map seen = {.ignore_case = ROCLOAD_OS_WINDOWS};

    map_add(&seen, target_of(a));
    return map_get(&seen, target_of(b)) && !is_stream(target_of(a));
}

/* The lock */

static const char *locked_folder;
static intptr_t lock;

/* It is a file of its own, since other programs lock folders for their own ends. */
static const char *lock_path(const char *folder)
{
    return join_path(folder, ".rocload.lock");
}

void lock_folder(const char *folder)
{
    enum { PAUSE_MS = 10, QUIET_PAUSES = 200 };
    const char *file = lock_path(folder);
    enum lock_result result;

    if (locked_folder)
        return;
    for (unsigned pauses = 0; (result = system_try_lock(file, &lock)) == LOCK_BUSY; pauses++) {
        if (pauses == QUIET_PAUSES)
            note("rocload: waiting for another rocload, which holds %s", file);
        system_sleep(PAUSE_MS);
    }
    if (result == LOCK_TAKEN)
        locked_folder = folder;
}

void lock_outputs(const char *path)
{
    const char *target = target_of(path);

    if (!is_stream(target))
        lock_folder(folder_of(target));
}

void unlock_outputs(void)
{
    if (locked_folder)
        system_unlock(lock_path(locked_folder), lock);
    locked_folder = NULL;
}

static bool is_locked(const char *folder)
{
    return locked_folder && strcmp(locked_folder, folder) == 0;
}

/* The guard */

bool may_replace(const char *path, ownership_test *test, const void *context, bool force)
{
    bool is_at_stake = !force && replaces_file(path) && system_status(path).size > 0;
    const char *objection = is_at_stake ? test(context, path) : NULL;

    if (objection)
        error_at(NOWHERE, "%s is not overwritten: %s, or pass --force", path, objection);
    return !objection;
}

static bool is_left_over(const struct output *output)
{
    return !is_written(output) && replaces_file(output->path) &&
           !output->test(output->context, output->path);
}

const char *find_replaced_input(output_vector outputs, const struct map *inputs)
{
    FOR_EACH_ADDRESS (const struct output *, output, outputs) {
        const char *identity = file_identity(target_of(output->path));

        if (identity && map_get(inputs, identity) && !output->is_update &&
            (is_written(output) || is_left_over(output)))
            return output->path;
    }
    return NULL;
}

/* Content goes to its file a piece at a time, since a table can be larger than memory. */

struct sink {
    struct buffer buffer;
    FILE *stream;
    bool differs;
};

static void write_piece(struct buffer *piece)
{
    fwrite(piece->text, 1, piece->length, ((struct sink *)piece)->stream);
}

static void compare_piece(struct buffer *piece)
{
    struct sink *sink = (struct sink *)piece;
    char old[16 * 1024];

    for (size_t done = 0; done < piece->length && !sink->differs; done += sizeof old) {
        size_t count = piece->length - done < sizeof old ? piece->length - done : sizeof old;

        sink->differs = fread(old, 1, count, sink->stream) != count ||
                        memcmp(old, piece->text + done, count) != 0;
    }
}

static bool produce_into(const struct output *output, struct sink *sink)
{
    bool ok = output->text || output->produce(output->context, &sink->buffer);

    if (output->text)
        buffer_add(&sink->buffer, output->text);
    buffer_drain(&sink->buffer);
    return ok;
}

static bool is_up_to_date(const struct output *output)
{
    struct sink sink = {.buffer.drain = compare_piece};
    bool same;

    if (!is_written(output))
        return !is_left_over(output);
    if (!replaces_file(output->path))
        return false;
    sink.stream = system_open_input(target_of(output->path));
    if (!sink.stream)
        return false;
    same = produce_into(output, &sink) && !sink.differs && fgetc(sink.stream) == EOF;
    fclose(sink.stream);
    return same;
}

/* Closes `stream`, which is NULL if it would not open. */
static bool write_to(const struct output *output, FILE *stream)
{
    struct sink sink = {.buffer.drain = write_piece, .stream = stream};
    bool is_whole;

    if (!stream)
        return cannot("write", output->path);
    is_whole = produce_into(output, &sink);
    return system_close_output(stream) ? is_whole : cannot("write", output->path);
}

bool make_folders(const char *path)
{
    const char *parent = folder_of(path);

    if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER)
        return true;
    if (strlen(path) < ROCLOAD_PATH_MAX && strcmp(parent, path) != 0 && !make_folders(parent))
        return false;
    return system_make_folder(path) || cannot("make the folder", path);
}

struct staged {
    const char *target, *temporary; /* no temporary: nothing is left to do */
    bool in_place;                  /* a new file could not be given to the old one's owner */
};

static bool stage(const struct output *output, struct staged *staged)
{
    const char *folder = folder_of(staged->target);
    int descriptor = descriptor_of(staged->target);
    FILE *stream;

    if (is_stream(staged->target))
        return write_to(output, descriptor >= 0 ? system_open_descriptor(descriptor)
                                                : system_open_output(staged->target));
    if (is_up_to_date(output))
        return true;
    /* Under the lock the name is fixed, so the next run clears up after one that was killed. */
    staged->temporary =
        join_path(folder, format_string(".%s.%lu.tmp", rocload_path_name(staged->target),
                                        is_locked(folder) ? 0 : system_process_id()));
    system_remove(staged->temporary);
    stream = system_open_output(staged->temporary);
    staged->in_place = stream && !system_copy_permissions(stream, staged->target);
    return write_to(output, stream);
}

/* The temporary file outlasts a failure or a kill, which may leave the target half old and half
 * new. */
static bool commit_in_place(const struct output *output, struct staged *staged)
{
    const char *copy = staged->temporary;

    staged->temporary = NULL;
    if (!system_overwrite(copy, staged->target)) {
        error_at(NOWHERE, "cannot write %s: %s; all that it was to have is in %s", output->path,
                 system_error(), copy);
        return false;
    }
    system_remove(copy);
    return true;
}

static bool commit(const struct output *output, struct staged *staged)
{
    if (is_left_over(output))
        system_remove(output->path);
    if (!staged->temporary)
        return true;
    if (staged->in_place)
        return commit_in_place(output, staged);
    return system_rename(staged->temporary, staged->target) || cannot("write", output->path);
}

bool write_outputs(output_vector outputs, bool force)
{
    struct staged *staged = NEW_ARRAY(struct staged, outputs.count);
    size_t current = 0;
    bool ok = true;

    /* Even the lock's file would change the folder's time. */
    while (current < outputs.count && is_up_to_date(&outputs.items[current]))
        current++;
    if (current == outputs.count)
        return true;
    FOR_EACH_ADDRESS (const struct output *, each, outputs)
        ok &= !is_written(each) || may_replace(each->path, each->test, each->context, force);
    for (size_t i = 0; ok && i < outputs.count; i++) {
        staged[i].target = target_of(outputs.items[i].path);
        ok = !is_written(&outputs.items[i]) || make_folders(folder_of(staged[i].target));
    }
    if (ok)
        lock_outputs(outputs.items[0].path);
    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = !is_written(&outputs.items[i]) || stage(&outputs.items[i], &staged[i]);
    for (size_t i = 0; i < outputs.count; i++) {
        ok = ok && commit(&outputs.items[i], &staged[i]);
        if (!ok && staged[i].temporary)
            system_remove(staged[i].temporary);
    }
    unlock_outputs();
    return ok;
}
