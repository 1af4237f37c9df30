#include "record.h"

#include "diag.h"
#include "files.h"
#include "naming.h"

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
    if (strlen(place) >= ROCLOAD_OS_PATH || is_reserved(place) ||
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

static bool parse_entries(const struct buffer *content, entry_vector *entries)
{
    const char *text = content->text;

    if (content->length > MAX_RECORD_BYTES || strlen(text) != content->length ||
        strncmp(text, HEADER, strlen(HEADER)) != 0)
        return false;
    for (text += strlen(HEADER); *text;) {
        struct entry entry;

        entry.stamp = take_field(&text, ' ');
        entry.source = take_field(&text, ' ');
        entry.place = take_field(&text, '\n');
        if (!entry.stamp || !entry.source || !entry.place || !is_valid_place(entry.place))
            return false;
        PUSH(*entries, entry);
    }
    return true;
}

/* Sets `*text` if the file is there. */
static bool read_entries(const char *path, bool force, entry_vector *entries, const char **text)
{
    rocload_os_kind kind = system_link_status(path).kind;
    struct buffer content = {0};
    const char *reason = kind == ROCLOAD_OS_UNKNOWN ? system_error() : "not a regular file";
    size_t known = entries->count;

    if (kind == ROCLOAD_OS_ABSENT)
        return true;
    if (kind == ROCLOAD_OS_FILE)
        reason = read_file(path, MAX_RECORD_BYTES, &content);
    if (kind != ROCLOAD_OS_FILE || reason) {
        error_at(NOWHERE, "cannot read %s: %s", path, reason);
        return false;
    }
    *text = content.text;
    if (parse_entries(&content, entries))
        return true;
    entries->count = known;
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
        read_entries(join_path(folder, RECORD_NAME), force, &record->entries, &record->text) &&
        read_entries(join_path(folder, JOURNAL_NAME), force, &record->entries, &journal);

    record->is_interrupted = journal != NULL;
    return ok;
}

const char *record_text(entry_vector entries)
{
    struct buffer text = {0};

    buffer_add(&text, HEADER);
    for (size_t i = 0; i < entries.count; i++)
        buffer_format(&text, "%s %s %s\n", entries.items[i].stamp, entries.items[i].source,
                      entries.items[i].place);
    return text.text;
}

/* It does not wait for the disk, since the files that it lists have not. */
bool write_record(const char *path, entry_vector entries)
{
    FILE *stream = system_open_output(path);
    bool written = stream && fputs(record_text(entries), stream) >= 0;

    if (stream && fclose(stream) == 0 && written)
        return true;
    error_at(NOWHERE, "cannot write %s: %s", path, system_error());
    return false;
}
