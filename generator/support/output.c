#include "output.h"

#include "diag.h"
#include "files.h"
#include "lock.h"
#include "os.h"
#include "system.h"

#include <string.h>

static bool add_text(const void *text, struct buffer *out)
{
    buffer_add(out, text);
    return true;
}

struct output text_output(const char *path, const char *text)
{
    return (struct output){path, add_text, text, false};
}

const char *find_replaced_input(output_vector outputs, const struct map *inputs)
{
    for (size_t i = 0; i < outputs.count; i++) {
        const char *identity = file_identity(target_of(outputs.items[i].path));

        if (identity && map_get(inputs, identity) && !outputs.items[i].is_update)
            return outputs.items[i].path;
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
    bool ok = output->produce(output->context, &sink->buffer);

    buffer_drain(&sink->buffer);
    return ok;
}

static bool is_up_to_date(const struct output *output)
{
    struct sink sink = {.buffer.drain = compare_piece};
    bool same;

    if (!output->produce || !replaces_file(output->path))
        return false;
    sink.stream = system_open_input(target_of(output->path));
    if (!sink.stream)
        return false;
    same = produce_into(output, &sink) && !sink.differs && fgetc(sink.stream) == EOF;
    fclose(sink.stream);
    return same;
}

static bool fail_write(const struct output *output)
{
    error_at(NOWHERE, "cannot write %s: %s", output->path, system_error());
    return false;
}

/* Closes `stream`, which is NULL if it would not open. */
static bool write_to(const struct output *output, FILE *stream)
{
    struct sink sink = {.buffer.drain = write_piece, .stream = stream};
    bool is_whole;

    if (!stream)
        return fail_write(output);
    is_whole = produce_into(output, &sink);
    return system_close_output(stream) ? is_whole : fail_write(output);
}

bool make_folders(const char *path)
{
    const char *parent = folder_of(path);

    if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER)
        return true;
    if (strlen(path) < ROCLOAD_OS_PATH && strcmp(parent, path) != 0 && !make_folders(parent))
        return false;
    if (system_make_folder(path))
        return true;
    error_at(NOWHERE, "cannot make the folder %s: %s", path, system_error());
    return false;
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

static bool commit(const struct output *output, const struct staged *staged)
{
    if (!output->produce) {
        system_remove(output->path);
        return true;
    }
    if (!staged->temporary)
        return true;
    if (!staged->in_place)
        return system_rename(staged->temporary, staged->target) || fail_write(output);
    system_remove(staged->temporary); /* it has shown that there is room */
    return write_to(output, system_open_output(staged->target));
}

bool write_outputs(output_vector outputs)
{
    struct staged *staged = NEW_ARRAY(struct staged, outputs.count);
    size_t current = 0;
    bool ok = true;

    /* Even the lock's file would change the folder's time. */
    while (current < outputs.count && is_up_to_date(&outputs.items[current]))
        current++;
    if (current == outputs.count)
        return true;
    for (size_t i = 0; ok && i < outputs.count; i++) {
        staged[i].target = target_of(outputs.items[i].path);
        ok = make_folders(folder_of(staged[i].target));
    }
    if (ok)
        lock_outputs(outputs.items[0].path);
    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = !outputs.items[i].produce || stage(&outputs.items[i], &staged[i]);
    for (size_t i = 0; i < outputs.count; i++) {
        ok = ok && commit(&outputs.items[i], &staged[i]);
        if (!ok && staged[i].temporary)
            system_remove(staged[i].temporary);
    }
    unlock_outputs();
    return ok;
}
