/* What the files of this layer share. A bundle is listed, compared with its folder, staged and
 * committed; only the last of those changes what the folder has. */
#ifndef BUNDLE_STAGES_H
#define BUNDLE_STAGES_H

#include "bundle.h"
#include "files.h"

/* As folder_of(), but with "/" on every host. */
static inline const char *parent_of(const char *path)
{
    return portable_path(folder_of(path));
}

static inline const char *source_identity(const struct bundle_item *item)
{
    return inode_identity(item->status.device, item->status.inode, item->source);
}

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

struct record_line {
    const char *stamp;  /* copy_stamp() of what was written */
    const char *source; /* source_stamp() of what that was copied from */
    const char *place;
};
typedef VECTOR(struct record_line) line_vector;

struct record {
    line_vector lines;
    const char *text;    /* NULL if there is no record */
    bool is_interrupted; /* there is a journal, whose lines follow; a place may have several */
};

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
    step_vector libraries;
    const char *out;
    bool is_new;         /* `out` does not exist */
    const char *staging; /* this run's own folder, on the same file system */
    struct record record;
    line_vector owned; /* those of the record's lines that are still as they were written, and
                           other files that may be replaced */
    VECTOR(struct task) tasks;
    struct map tasks_by_place;
    struct map folders; /* the file_status of each place in `out` that another lies in */
};

/* libraries.c */

/* False only if the last part of `path` is for none of the request's GPUs. */
bool is_for_gpus(const struct bundle_request *request, const char *path);
/* The path of a step's file or folder under the root, or ".". */
const char *place_under(const char *root, const char *path);
/* Whether a preload in `out` would take the bundle's own libraries. Reports it if not. */
bool is_found_in_place(const struct update *update);

/* record.c */

/* Changes whenever someone writes to a file, but not when the bundle is moved. */
const char *copy_stamp(struct file_status status);
/* Changes too when the file is replaced by one of the same size and time. */
const char *source_stamp(struct file_status status);

/* Whether it is one of the bundle's own names, or lies in one. */
bool is_reserved(const char *place);
/* Whether a record can hold it. */
bool is_valid_place(const char *place);

/* Reads the record and the journal of a folder, which need have neither. One that is damaged
 * vouches for no file, and is reported unless `force` is set. */
bool read_record(const char *folder, bool force, struct record *record);
const char *record_text(line_vector lines);
/* Reports a failure. */
bool write_record(const char *path, line_vector lines);

/* Sets `owned` and the tasks. Reports whatever is in the way. */
bool compare_with_folder(struct update *update, bundle_contents contents);
/* Whether what the line names is as it was written, with no link on the way to it. */
bool is_untouched(struct update *update, const struct record_line *line);
/* The record of the finished bundle. Every task that is not shared must have its stamp. */
line_vector new_lines(const struct update *update);

#endif
