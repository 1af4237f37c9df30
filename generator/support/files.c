#include "files.h"

#include "host.h"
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

const char *plain_lines(struct buffer text)
{
    size_t kept = 0;

    if (!text.text || strlen(text.text) != text.length)
        return "";
    for (size_t i = strncmp(text.text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i <= text.length; i++)
        if (text.text[i] != '\r')
            text.text[kept++] = text.text[i];
    return text.text;
}

const char *read_lines(const char *path, size_t limit)
{
    struct buffer text = {0};

    return read_file(path, limit, &text) ? "" : plain_lines(text);
}

const char *embedded_text(const char *path)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return (const char *)file->text;
    return NULL;
}

static bool open_files_are_equal(rocload_os_file *a, rocload_os_file *b)
{
    static char left[64 * 1024], right[sizeof left];
    size_t count;

    for (uint64_t done = 0; done < a->size; done += count) {
        count = rocload_os_read(a, done, left, sizeof left);
        if (count == 0 || rocload_os_read(b, done, right, count) != count ||
            memcmp(left, right, count) != 0)
            return false;
    }
    return true;
}

bool files_are_equal(const char *a, const char *b)
{
    rocload_os_file left;
    rocload_os_file right;
    bool are_equal = false;

    if (rocload_os_open(a, &left))
        return false;
    if (!rocload_os_open(b, &right)) {
        are_equal = left.size == right.size && open_files_are_equal(&left, &right);
        rocload_os_close(&right);
    }
    rocload_os_close(&left);
    return are_equal;
}

static void add_entry(void *entries, const char *name, rocload_os_kind kind)
{
    PUSH(*(folder_listing *)entries, ((struct folder_entry){arena_string(name), kind}));
}

const char *read_listing(const char *folder, folder_listing *entries)
{
    const char *reason = rocload_os_list(folder, add_entry, entries) ? NULL : rocload_os_reason();

    SORT(*entries, compare_strings); /* by the first member */
    return reason;
}

const char *take_component(const char **path)
{
    const char *component = arena_copy(*path, strcspn(*path, "/"));

    *path += strlen(component);
    *path += strspn(*path, "/");
    return component;
}

const char *with_slashes(const char *path, char separator)
{
    char *copy = arena_string(path);

    for (char *c = copy; (c = strchr(c, separator)) != NULL; c++)
        *c = '/';
    return copy;
}

const char *portable_path(const char *path)
{
    return with_slashes(path, ROCLOAD_OS_SEPARATOR);
}

const char *path_inside(const char *path, const char *folder)
{
    size_t length = strlen(folder);

    if (strncmp(path, folder, length) != 0 ||
        (path[length] && path[length] != '/' && folder[length - 1] != '/'))
        return NULL;
    return path + length + strspn(path + length, "/");
}

const char *real_path(const char *path)
{
    char resolved[ROCLOAD_PATH_MAX];

    return rocload_os_resolve(path, resolved) > 0 ? portable_path(resolved) : path;
}

bool is_same_path(const char *a, const char *b)
{
    char first[ROCLOAD_PATH_MAX];
    char second[ROCLOAD_PATH_MAX];

    return rocload_os_resolve(a, first) > 0 && rocload_os_resolve(b, second) > 0 &&
           strcmp(first, second) == 0;
}

const char *folder_of(const char *path)
{
    char *folder = arena_string(path);

    rocload_path_up(folder);
    return *folder ? folder : ".";
}

const char *inode_identity(uint64_t device, uint64_t inode, const char *path)
{
    char identity[ROCLOAD_IDENTITY_MAX];

    return rocload_host_identity(device, inode, identity) ? arena_string(identity)
                                                          : real_path(path);
}

const char *file_identity(const char *path)
{
    rocload_os_file file;

    path = strcmp(path, "-") == 0 ? "/dev/stdin" : path;
    /* Opening a FIFO would wake its writer. */
    if (rocload_os_probe(path) != ROCLOAD_OS_FILE || rocload_os_open(path, &file))
        return NULL;
    rocload_os_close(&file);
    return inode_identity(file.device, file.inode, path);
}
