/* What the core needs from the operating system. Paths are UTF-8, and every path buffer holds
 * ROCLOAD_PATH_MAX bytes. Nothing here uses the heap. */
#ifndef ROCLOAD_OS_H
#define ROCLOAD_OS_H

#include "rocload.h"
#include "text.h"

#ifdef _WIN32
#define ROCLOAD_OS_WINDOWS 1
#else
#define ROCLOAD_OS_WINDOWS 0
#endif
#ifdef __linux__
#define ROCLOAD_OS_LINUX 1
#else
#define ROCLOAD_OS_LINUX 0
#endif
#define ROCLOAD_OS_SEPARATOR (ROCLOAD_OS_WINDOWS ? '\\' : '/')

/* Paths */

/* Sets `path` to `folder`, which may be `path` itself, plus `part`. A part of "" or "." adds
 * nothing. Returns 0 if the result does not fit. */
ROCLOAD_PRIVATE int rocload_path_join(char *path, const char *folder, const char *part);
ROCLOAD_PRIVATE int rocload_path_copy(char *path, const char *from);
ROCLOAD_PRIVATE int rocload_path_is_absolute(const char *path);
/* The last component of `path`. */
ROCLOAD_PRIVATE const char *rocload_path_name(const char *path);
/* Removes the last component of `path`, and returns `path`. */
ROCLOAD_PRIVATE char *rocload_path_up(char *path);

/* Files */

typedef enum rocload_os_kind {
    ROCLOAD_OS_ABSENT,
    ROCLOAD_OS_FILE,
    ROCLOAD_OS_FOLDER,
    ROCLOAD_OS_LINK,
    ROCLOAD_OS_OTHER, /* a device, pipe or socket */
    ROCLOAD_OS_UNKNOWN
} rocload_os_kind;

typedef struct rocload_os_file {
    intptr_t handle;
    uint64_t size;
    uint64_t device, inode; /* equal for two names of one file */
} rocload_os_file;

typedef void rocload_os_visitor(void *context, const char *name, rocload_os_kind kind);

/* Why the last of the calls below failed, in English. */
ROCLOAD_PRIVATE const char *rocload_os_reason(void);
/* Whether that failure is transient, as a lack of descriptors is. */
ROCLOAD_PRIVATE int rocload_os_is_transient(void);
/* What is at `path`, following links; UNKNOWN if the OS will not say. Its rocload_os_identity() is
 * 0 if nothing is there, and always on Windows, which gives it only for an open file. */
ROCLOAD_PRIVATE rocload_os_kind rocload_os_stat(const char *path, uintptr_t *identity);
/* Makes `path` absolute and normal. Returns 1; or 0 if nothing is there; or -1 if too long. */
ROCLOAD_PRIVATE int rocload_os_resolve(const char *path, char *resolved);
/* Visits each name in `folder` but "." and "..", in no order. Returns 0 if it cannot be read. */
ROCLOAD_PRIVATE int rocload_os_list(const char *folder, rocload_os_visitor *visit, void *context);
/* Opens a regular file without ever blocking. Returns NULL, or the reason it could not. */
ROCLOAD_PRIVATE const char *rocload_os_open(const char *path, rocload_os_file *file);
/* Reads from a rocload_os_file; fewer than `size` bytes means its end, or an error. */
ROCLOAD_PRIVATE size_t rocload_os_read(void *file, uint64_t offset, void *buffer, size_t size);
ROCLOAD_PRIVATE void rocload_os_close(const rocload_os_file *file);

ROCLOAD_INLINE rocload_os_kind rocload_os_probe(const char *path)
{
    uintptr_t unused;

    return rocload_os_stat(path, &unused);
}

/* The device and the inode in one word, to tell a file from one that has taken its place. */
ROCLOAD_INLINE uintptr_t rocload_os_identity(const rocload_os_file *file)
{
    return (uintptr_t)(file->inode + file->device * 0x9e3779b1);
}

/* The process */

/* Zeroed pages, or NULL. */
ROCLOAD_PRIVATE void *rocload_os_map(size_t size);
ROCLOAD_PRIVATE void rocload_os_unmap(void *pages, size_t size);
/* Returns the variable's length, 0 if it is unset or the process is set-uid. `value` always
 * ends with a NUL, but is whole only if the length is below `size`. */
ROCLOAD_PRIVATE size_t rocload_os_variable(const char *name, char *value, size_t size);
/* Stores the path of the module that holds this code: that of its `real` file, and that by which
 * it was `opened`. Either may be "". Returns the reason to give if `real` is. */
ROCLOAD_PRIVATE const char *rocload_os_own_file(char *real, char *opened);
/* Whether another user may have put `path` there. It looks at each part of the path, from the one
 * that its first `start` bytes name. From a folder that everyone may write to downwards, each must
 * exist, and belong to root, to this user or to this module's owner. Always 0 on Windows. */
ROCLOAD_PRIVATE int rocload_os_is_planted(const char *path, size_t start);
/* This module's e_machine or COFF Machine. */
ROCLOAD_PRIVATE unsigned rocload_os_machine(void);

/* One lock, never held across a load; and atomic loads and stores. */
ROCLOAD_PRIVATE void rocload_os_lock(void);
ROCLOAD_PRIVATE void rocload_os_unlock(void);
ROCLOAD_PRIVATE uintptr_t rocload_os_get(uintptr_t *word);
ROCLOAD_PRIVATE void rocload_os_set(uintptr_t *word, uintptr_t value);
/* A number that no other running thread has. */
ROCLOAD_PRIVATE uintptr_t rocload_os_thread(void);
/* Sleeps, and on Linux also lets any load by another thread end. No wait for a thread may take more
 * than MOST_PAUSES: the one that waits may be a constructor, which holds the loader's lock. */
enum { ROCLOAD_OS_PAUSE_MS = 10, ROCLOAD_OS_MOST_PAUSES = 200 };
ROCLOAD_PRIVATE void rocload_os_pause(void);
/* A fork() waits for each thread that is between these two, which may nest. The lock and the
 * loader are used only there. */
ROCLOAD_PRIVATE void rocload_os_hold_forks(void);
ROCLOAD_PRIVATE void rocload_os_release_forks(void);

/* The loader */

/* A file that is to be loaded, and the module that is in its way. */
typedef struct rocload_os_copy {
    const char *path;
    const char *name;   /* by which it is imported */
    const char *soname; /* or else `name` again */
    uintptr_t identity;

    void *handle; /* the module's; the caller sets it if it is known, and else to NULL */
    int is_same_file;
    char loaded[ROCLOAD_PATH_MAX]; /* the module's path */
} rocload_os_copy;

typedef struct rocload_os_failure {
    rocload_status status;
    int is_transient;
    unsigned long code; /* GetLastError(), or 0 */
    char words[1024];
} rocload_os_failure;

/* An ELF library with no code, which is made in memory. */
typedef struct rocload_os_helper {
    const char *const *needed;  /* ends with NULL */
    const char *soname, *rpath; /* or NULL */
    int has_runpath;            /* one that leads nowhere, so that it inherits no RPATH */
} rocload_os_helper;

/* Visits each loaded module but the helpers, oldest first, with the name by which it is imported.
 * The first is the program, whose path is "" on Linux. */
typedef void rocload_module_visitor(void *context, const char *path, const char *name);
ROCLOAD_PRIVATE void rocload_os_modules(rocload_module_visitor *visit, void *context);
/* A number that changes whenever a module is loaded; or 0 if the loader keeps none. */
ROCLOAD_PRIVATE uintptr_t rocload_os_load_count(void);
/* Returns whether there is such a module. */
ROCLOAD_PRIVATE int rocload_os_find_copy(rocload_os_copy *copy);
/* Whether some loaded ELF module has this DT_NEEDED. */
ROCLOAD_PRIVATE int rocload_os_is_imported(const char *name);
/* Returns the handle, or NULL with `failure` filled in. Windows also searches the `folders`, which
 * end with NULL. */
ROCLOAD_PRIVATE void *rocload_os_load(const char *path, int global, const char *const *folders,
                                      rocload_os_failure *failure);
/* Loads the helper, calls `keep` to take handles on its imports, and unloads it. The status is OK;
 * or a failure, which leaves nothing loaded; or SKIPPED if that cannot be done here. */
ROCLOAD_PRIVATE void rocload_os_load_together(const rocload_os_helper *helper, void (*keep)(void *),
                                              void *context, rocload_os_failure *failure);
/* Makes the loader give the loaded file at `path` for `name` too, where that can be done. */
ROCLOAD_PRIVATE void rocload_os_add_alias(const char *name, const char *path);

#endif
