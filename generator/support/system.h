/* What the generator needs of the OS beyond the runtime's os.h. Paths are UTF-8. A function that
 * returns false or NULL leaves the reason for system_error(). */
#ifndef SYSTEM_H
#define SYSTEM_H

#include "os.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Sets the process up so that a failed write is an error and not a signal, and output is bytes.
 * Returns the arguments as UTF-8. */
char **system_start(int *argc, char **argv);
const char *system_error(void);
/* A terminal that understands escape sequences. */
bool system_is_terminal(FILE *stream);
uint64_t system_milliseconds(void);
void system_sleep(int milliseconds);
unsigned long system_process_id(void);

/* Opens a file or a pipe for reading, without waiting long for a pipe that nobody writes to. */
FILE *system_open_input(const char *path);
/* Creates or empties `path`. */
FILE *system_open_output(const char *path);
/* A stream that writes where the open `descriptor` does. */
FILE *system_open_descriptor(int descriptor);
/* Gives a new file the permissions and the owner of `model`, if that exists. Fails if it cannot
 * have that owner. */
bool system_copy_permissions(FILE *stream, const char *model);
/* Closes a stream once its bytes are on the disk. */
bool system_close_output(FILE *stream);
/* Replaces `to` in one step. */
bool system_rename(const char *from, const char *to);
/* Gives the file `to` the bytes of `from`, without emptying it first, and waits for the disk. */
bool system_overwrite(const char *from, const char *to);
/* Renames a file or a folder, and fails if anything is at `to`. */
bool system_move(const char *from, const char *to);
bool system_remove(const char *path);
/* Fails unless it is empty. */
bool system_remove_folder(const char *path);
/* What a symbolic link holds, or NULL if `path` is not one. Always NULL on Windows. */
const char *system_read_link(const char *path);
/* Succeeds if the folder is there afterwards, whoever made it. */
bool system_make_folder(const char *path);

struct file_status {
    rocload_os_kind kind; /* the rest is zero for ABSENT and UNKNOWN */
    uint64_t size;
    uint64_t modified, changed; /* st_mtime and st_ctime, in nanoseconds since 1970 */
    uint64_t device, inode;     /* some network file systems give every file the inode 0 */
};
/* Of what `path` leads to. */
struct file_status system_status(const char *path);
/* Of `path` itself, which may be a LINK. A junction is one. */
struct file_status system_link_status(const char *path);
/* As real_path(), but it follows Windows's links and junctions too. */
const char *system_final_path(const char *path);

/* Makes the new file `to`, with the permissions and the modification time of `from` where the file
 * system keeps those. It does not wait for the disk. A failure may leave a part of the file. */
bool system_copy_file(const char *from, const char *to);
/* Makes `to` a hard link. */
bool system_link(const char *from, const char *to);

/* Makes the file `path`, and locks it without waiting. The lock ends with the process. */
enum lock_result { LOCK_TAKEN, LOCK_BUSY, LOCK_IMPOSSIBLE };
enum lock_result system_try_lock(const char *path, intptr_t *lock);
/* Removes the file too. */
void system_unlock(const char *path, intptr_t lock);

#endif
