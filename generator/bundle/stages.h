/* What the files of this layer share. A bundle is listed, compared with its folder, staged and
 * committed; only the last of those changes what the folder has. */
#ifndef BUNDLE_STAGES_H
#define BUNDLE_STAGES_H

#include "bundle.h"
#include "files.h"
#include "record.h"

/* As folder_of(), but with "/" on every host. */
static inline const char *parent_of(const char *path)
{
    return portable_path(folder_of(path));
}

static inline const char *source_identity(const struct bundle_item *item)
{
    return inode_identity(item->status.device, item->status.inode, item->source);
}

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
    entry_vector owned; /* those of the record's entries that are still as they were written, and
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

/* compare.c */

/* Sets `owned` and the tasks. Reports whatever is in the way. */
bool compare_with_folder(struct update *update, bundle_contents contents);
/* Whether what the entry names is as it was written, with no link on the way to it. */
bool is_untouched(struct update *update, const struct entry *entry);
/* The record of the finished bundle. Every task that is not shared must have its stamp. */
entry_vector new_entries(const struct update *update);

/* stage.c */

/* Where a place of the bundle is in the staging folder; "." is the bundle itself. */
const char *staged_path(const struct update *update, const char *place);
/* Copies what is to be written, and the new record. Reports a failure. */
bool stage_files(struct update *update);
/* Removes a staging folder, if it is there. */
bool remove_staging(const char *path);

/* commit.c */

/* Moves what is staged into place. Reports a failure, and then moves everything back. */
bool commit_files(struct update *update);

#endif
