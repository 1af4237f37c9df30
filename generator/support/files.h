/* Reading whole files and folders, and telling which file a path means. */
#ifndef FILES_H
#define FILES_H

#include "buffer.h"
#include "os.h"

enum { MOST_LINKS = 40 }; /* on the way to one file: the kernel's own limit */

/* Reads `path`, or standard input for "-", but stops soon after `limit` bytes. Returns NULL, or the
 * reason it could not. */
const char *read_file(const char *path, size_t limit, struct buffer *content);

/* The text without a UTF-8 byte-order mark or any CR, which git and editors add with nobody meaning
 * to. "" if it is no text. */
const char *plain_lines(struct buffer text);
/* The same of a file's start, soon past `limit` bytes. "" if it cannot be read. */
const char *read_lines(const char *path, size_t limit);

/* The templates, the runtime's sources, the licence and rocm.json are built into the executable. */
struct embedded_file {
    const char *path; /* from the top of the source tree */
    const unsigned char *text;
};

/* Ends with a NULL path. */
extern const struct embedded_file embedded_files[];

/* The text of one of those, or NULL. */
const char *embedded_text(const char *path);

/* Whether both can be read, and have the same bytes. */
bool files_are_equal(const char *a, const char *b);

struct folder_entry {
    const char *name;
    rocload_os_kind kind; /* of the entry itself; UNKNOWN where the file system does not say */
};
typedef VECTOR(struct folder_entry) folder_listing;

/* Adds all that it can read, sorted by name. Returns NULL, or the reason that it is not all. */
const char *read_listing(const char *folder, folder_listing *entries);

/* Takes the first component off `*path`, with the slashes after it, and returns it. */
const char *take_component(const char **path);
/* With "/" for each `separator`. */
const char *with_slashes(const char *path, char separator);
/* The same for this host's separator. */
const char *portable_path(const char *path);

/* The folder that holds `path`, or ".". */
const char *folder_of(const char *path);
/* What follows `folder` in a path that lies in it: "" for the folder itself, and else NULL. */
const char *path_inside(const char *path, const char *folder);
/* The absolute path with no links in it; `path` itself if nothing is there. */
const char *real_path(const char *path);
/* Whether both exist and lead to one place. */
bool is_same_path(const char *a, const char *b);

/* A text that is the same for every name of a file. NULL if `path` is no regular file that can be
 * read; "-" is standard input. */
const char *file_identity(const char *path);
/* The same for a file or a folder whose numbers are known. */
const char *inode_identity(uint64_t device, uint64_t inode, const char *path);

#endif
