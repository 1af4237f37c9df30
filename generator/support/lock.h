/* Keeping two runs from writing to one folder at once. */
#ifndef LOCK_H
#define LOCK_H

#include <stdbool.h>

/* Waits until no other rocload is writing to the folder, and keeps them out until
 * unlock_outputs(). A process holds one such lock at most. */
void lock_folder(const char *folder);
/* The same for the folder of the file that `path` leads to. */
void lock_outputs(const char *path);
void unlock_outputs(void);
bool is_locked(const char *folder);

#endif
