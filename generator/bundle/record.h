/* A bundle's record of what rocload wrote there. It is text, with a line for each entry:
 *
 *     STAMP SOURCE PLACE
 *
 * Anyone may have written it, so a place is only ever a plain path down from the bundle's top. */
#ifndef RECORD_H
#define RECORD_H

#include "arena.h"
#include "system.h"

/* The names that a bundle keeps for itself, at its top. */
#define RECORD_NAME ".rocload-bundle"   /* it is there only while the bundle is complete */
#define JOURNAL_NAME ".rocload-journal" /* in an update: the old entries and the new */
#define STAGING_NAME ".rocload-staging"

#define FOLDER_STAMP "folder"

struct entry {
    const char *stamp;  /* copy_stamp() of what was written */
    const char *source; /* source_stamp() of what that was copied from */
    const char *place;
};
typedef VECTOR(struct entry) entry_vector;

struct record {
    entry_vector entries;
    const char *text;    /* NULL if there is no record */
    bool is_interrupted; /* there is a journal, whose entries follow; a place may have several */
};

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
const char *record_text(entry_vector entries);
/* Reports a failure. */
bool write_record(const char *path, entry_vector entries);

#endif
