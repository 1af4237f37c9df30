#include "lock.h"

#include "diag.h"
#include "files.h"
#include "output_path.h"
#include "system.h"

#include <string.h>

static const char *locked_folder;
static intptr_t lock;

/* It is a file of its own, since other programs lock folders for their own ends. */
static const char *lock_path(const char *folder)
{
    return join_path(folder, ".rocload.lock");
}

void lock_folder(const char *folder)
{
    enum { PAUSE_MS = 10, QUIET_PAUSES = 200 };
    const char *file = lock_path(folder);
    enum lock_result result;

    if (locked_folder)
        return;
    for (unsigned pauses = 0; (result = system_try_lock(file, &lock)) == LOCK_BUSY; pauses++) {
        if (pauses == QUIET_PAUSES)
            note("rocload: waiting for another rocload, which holds %s", file);
        system_sleep(PAUSE_MS);
    }
    if (result == LOCK_TAKEN)
        locked_folder = folder;
}

void lock_outputs(const char *path)
{
    const char *target = target_of(path);

    if (!is_stream(target))
        lock_folder(folder_of(target));
}

void unlock_outputs(void)
{
    if (locked_folder)
        system_unlock(lock_path(locked_folder), lock);
    locked_folder = NULL;
}

bool is_locked(const char *folder)
{
    return locked_folder && strcmp(locked_folder, folder) == 0;
}
