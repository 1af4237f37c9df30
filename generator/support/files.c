#include "files.h"

#include "diag.h"
#include "os.h"
#include "system.h"

#include <string.h>

const char *read_file(const char *path, size_t limit, struct buffer *content)
{
    enum { STEP = 64 * 1024 };
    FILE *stream = strcmp(path, "-") == 0 ? stdin : system_open_input(path);
    const char *reason;
    size_t count;

    if (!stream)
        return system_error();
    do {
        count = fread(buffer_reserve(content, STEP), 1, STEP, stream);
        content->length += count;
    } while (count == STEP && content->length <= limit);
    content->text[content->length] = '\0';
    reason = ferror(stream) ? system_error() : NULL;
    if (stream != stdin)
        fclose(stream);
    return reason;
}

const char *portable_path(const char *path)
{
    char *copy = arena_string(path);

    for (char *c = copy; (c = strchr(c, ROCLOAD_OS_SEPARATOR)) != NULL; c++)
        *c = '/';
    return copy;
}

const char *real_path(const char *path)
{
    char resolved[ROCLOAD_OS_PATH];

    return rocload_os_resolve(path, resolved) > 0 ? portable_path(resolved) : path;
}

bool is_same_path(const char *a, const char *b)
{
    char first[ROCLOAD_OS_PATH];
    char second[ROCLOAD_OS_PATH];

    return rocload_os_resolve(a, first) > 0 && rocload_os_resolve(b, second) > 0 &&
           strcmp(first, second) == 0;
}

static bool has_content(const char *path, struct buffer content)
{
    char piece[16 * 1024];
    rocload_os_file file;
    bool same;

    if (rocload_os_open(path, &file))
        return false;
    same = file.size == content.length;
    for (size_t done = 0; same && done < content.length; done += sizeof piece) {
        size_t count = content.length - done < sizeof piece ? content.length - done : sizeof piece;

        same = rocload_os_read(&file, done, piece, count) == count &&
               memcmp(piece, content.text + done, count) == 0;
    }
    rocload_os_close(&file);
    return same;
}

const char *folder_of(const char *path)
{
    char *folder = arena_string(path);

    rocload_path_up(folder);
    return *folder ? folder : ".";
}

static bool make_folders(const char *path)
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

static bool fail_write(const char *path)
{
    error_at(NOWHERE, "cannot write %s: %s", path, system_error());
    return false;
}

static bool write_bytes(const char *path, const char *model, struct buffer content)
{
    FILE *stream = system_open_output(path, model);

    if (!stream)
        return false;
    fwrite(content.text, 1, content.length, stream);
    return system_close_output(stream);
}

struct staged {
    const char *path, *temporary; /* no temporary: nothing to rename */
};

static bool stage(struct staged *staged, struct buffer content, bool locked)
{
    char resolved[ROCLOAD_OS_PATH];
    rocload_os_kind kind = rocload_os_probe(staged->path);
    const char *shown = staged->path;

    /* A rename would put a file in the place of /dev/null. A folder fails here, and early. */
    if (kind == ROCLOAD_OS_OTHER || kind == ROCLOAD_OS_FOLDER)
        return write_bytes(shown, NULL, content) || fail_write(shown);
    if (has_content(shown, content))
        return true;
    if (rocload_os_resolve(shown, resolved) > 0) /* write through a link and keep it */
        staged->path = arena_string(resolved);
    /* Under the lock the name is fixed, so the next run clears up after one that was killed. */
    staged->temporary = join_path(folder_of(staged->path),
                                  format_string(".%s.%lu.tmp", rocload_path_name(staged->path),
                                                locked ? 0 : system_process_id()));
    system_remove(staged->temporary);
    return write_bytes(staged->temporary, staged->path, content) || fail_write(shown);
}

bool write_folder(const char *folder, const struct output *outputs, size_t count)
{
    struct staged *staged = NEW_ARRAY(struct staged, count);
    bool ok = make_folders(folder);
    intptr_t lock = ok ? system_lock_folder(folder) : -1;

    for (size_t i = 0; ok && i < count; i++) {
        staged[i].path = join_path(folder, outputs[i].name);
        ok = !outputs[i].content.text || stage(&staged[i], outputs[i].content, lock != -1);
    }
    for (size_t i = 0; i < count; i++) {
        if (ok && !outputs[i].content.text)
            system_remove(staged[i].path);
        if (ok && staged[i].temporary)
            ok = system_rename(staged[i].temporary, staged[i].path) || fail_write(staged[i].path);
        if (!ok && staged[i].temporary)
            system_remove(staged[i].temporary);
    }
    system_unlock_folder(lock);
    return ok;
}

bool write_file(const char *path, struct buffer content)
{
    struct output output = {rocload_path_name(path), content};

    return write_folder(folder_of(path), &output, 1);
}
