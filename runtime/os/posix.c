/* Files, memory and threads, as any POSIX system has them. */
#include "os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int rocload_os_is_transient(void)
{
    return errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == EIO;
}

rocload_os_kind rocload_os_stat(const char *path, uintptr_t *identity)
{
    struct stat status;

    *identity = 0;
    if (stat(path, &status) == 0) {
        rocload_os_file file = {-1, 0, (uint64_t)status.st_dev, status.st_ino};

        *identity = rocload_os_identity(&file);
        return S_ISREG(status.st_mode)   ? ROCLOAD_OS_FILE
               : S_ISDIR(status.st_mode) ? ROCLOAD_OS_FOLDER
                                         : ROCLOAD_OS_OTHER;
    }
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG || errno == ELOOP)
        return ROCLOAD_OS_ABSENT;
    return ROCLOAD_OS_UNKNOWN;
}

int rocload_os_resolve(const char *path, char *resolved)
{
    if (realpath(path, resolved))
        return 1;
    return errno == ENAMETOOLONG || strlen(path) >= ROCLOAD_PATH_MAX ? -1 : 0;
}

const char *rocload_os_open(const char *path, rocload_os_file *file)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (descriptor < 0)
        return rocload_os_reason();
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        errno = EINVAL;
        return "not a regular file";
    }
    file->handle = descriptor;
    file->size = (uint64_t)status.st_size;
    file->device = (uint64_t)status.st_dev;
    file->inode = status.st_ino;
    return NULL;
}

size_t rocload_os_read(void *file, uint64_t offset, void *buffer, size_t size)
{
    ssize_t count;

    do
        count = pread((int)((rocload_os_file *)file)->handle, buffer, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    return count < 0 ? 0 : (size_t)count;
}

void rocload_os_close(const rocload_os_file *file)
{
    close((int)file->handle);
}

void *rocload_os_map(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);

    return pages == MAP_FAILED ? NULL : pages;
}

void rocload_os_unmap(void *pages, size_t size)
{
    munmap(pages, size);
}

/* Threads, and fork() among them. A child has only the thread that forked, so no other may hold a
 * lock at that moment: neither ours, nor one of the loader's, which glibc leaves locked. The fork
 * itself takes no lock, since the program's own handlers may wait for a caller, or be callers. */

static pthread_mutex_t the_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t busy_threads, waiting_forks;
static __thread unsigned call_depth;

void rocload_os_lock(void)
{
    pthread_mutex_lock(&the_lock);
}

void rocload_os_unlock(void)
{
    pthread_mutex_unlock(&the_lock);
}

uintptr_t rocload_os_get(uintptr_t *word)
{
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

void rocload_os_set(uintptr_t *word, uintptr_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static void add_to_count(uintptr_t *count, int change)
{
    __atomic_add_fetch(count, (uintptr_t)change, __ATOMIC_SEQ_CST);
}

uintptr_t rocload_os_thread(void)
{
    return (uintptr_t)&call_depth;
}

static void nap(void)
{
    const struct timespec time = {0, ROCLOAD_OS_PAUSE_MS * 1000000L};

    nanosleep(&time, NULL);
}

void rocload_os_pause(void)
{
    Dl_info unused;

    nap();
    dladdr(&the_lock, &unused); /* for the loader's lock */
}

void rocload_os_hold_forks(void)
{
    if (call_depth++ > 0)
        return;
    for (int pauses = 0;; pauses++) {
        add_to_count(&busy_threads, 1);
        if (!rocload_os_get(&waiting_forks) || pauses == ROCLOAD_OS_MOST_PAUSES)
            return;
        add_to_count(&busy_threads, -1);
        nap();
    }
}

void rocload_os_release_forks(void)
{
    if (--call_depth == 0)
        add_to_count(&busy_threads, -1);
}

/* Calls from the program's own handlers count as nested, and so do not wait for this fork. */
static void before_fork(void)
{
    uintptr_t own = call_depth++ > 0;

    add_to_count(&waiting_forks, 1);
    for (int pauses = 0; pauses < ROCLOAD_OS_MOST_PAUSES && rocload_os_get(&busy_threads) > own;
         pauses++)
        nap();
}

static void after_fork_in_parent(void)
{
    call_depth--;
    add_to_count(&waiting_forks, -1);
}

static void after_fork_in_child(void)
{
    busy_threads = --call_depth > 0;
    waiting_forks = 0;
}

/* At start-up, since a first call could itself race with a fork. The earlier a handler is
 * registered, the later it prepares, and this one should come after any that takes a lock. */
__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
