#include "system.h"

#include "arena.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

char **system_start(int *argc, char **argv)
{
    (void)argc;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return argv;
}

const char *system_error(void)
{
    return strerror(errno);
}

bool system_is_terminal(FILE *stream)
{
    const char *terminal = getenv("TERM");

    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

uint64_t system_milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void system_sleep(int milliseconds)
{
    poll(NULL, 0, milliseconds);
}

unsigned long system_process_id(void)
{
    return (unsigned long)getpid();
}

FILE *system_open_input(const char *path)
{
    enum { WRITER_WAIT_MS = 2000 };
    struct pollfd input = {open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), POLLIN, 0};

    if (input.fd < 0)
        return NULL;
    /* After the wait, a FIFO with no writer reads as empty, and one with a slow writer blocks. */
    poll(&input, 1, WRITER_WAIT_MS);
    fcntl(input.fd, F_SETFL, 0);
    return fdopen(input.fd, "rb");
}

FILE *system_open_output(const char *path)
{
    /* O_NONBLOCK makes a FIFO with no reader an error and not a wait. */
    int descriptor =
        open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);

    if (descriptor < 0)
        return NULL;
    fcntl(descriptor, F_SETFL, 0);
    return fdopen(descriptor, "wb");
}

FILE *system_open_descriptor(int descriptor)
{
    int copy = dup(descriptor);

    return copy < 0 ? NULL : fdopen(copy, "wb");
}

bool system_copy_permissions(FILE *stream, const char *model)
{
    struct stat old;
    struct stat created;

    if (stat(model, &old) != 0 || fstat(fileno(stream), &created) != 0)
        return true;
    fchmod(fileno(stream), old.st_mode & 0777);
    return (old.st_uid == created.st_uid && old.st_gid == created.st_gid) ||
           fchown(fileno(stream), old.st_uid, old.st_gid) == 0;
}

bool system_close_output(FILE *stream)
{
    /* EINVAL: a pipe or a device, which has nothing to sync. */
    bool written =
        !ferror(stream) && fflush(stream) == 0 && (fsync(fileno(stream)) == 0 || errno == EINVAL);
    int reason = errno;
    bool closed = fclose(stream) == 0;

    if (!written)
        errno = reason;
    return written && closed;
}

bool system_rename(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

/* Not every kernel and file system has RENAME_NOREPLACE, so this looks first. */
bool system_move(const char *from, const char *to)
{
    struct stat status;

    if (lstat(to, &status) != 0)
        return system_rename(from, to);
    errno = EEXIST;
    return false;
}

bool system_remove(const char *path)
{
    return unlink(path) == 0;
}

bool system_remove_folder(const char *path)
{
    return rmdir(path) == 0;
}

const char *system_read_link(const char *path)
{
    char target[ROCLOAD_PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);

    return length > 0 ? arena_copy(target, (size_t)length) : NULL;
}

bool system_make_folder(const char *path)
{
    struct stat status;

    return mkdir(path, 0777) == 0 ||
           (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static struct file_status status_of(const char *path, int flags)
{
    struct stat status;

    if (fstatat(AT_FDCWD, path, &status, flags) != 0)
        return (struct file_status){.kind = errno == ENOENT || errno == ENOTDIR || errno == ELOOP
                                                ? ROCLOAD_OS_ABSENT
                                                : ROCLOAD_OS_UNKNOWN};
    return (struct file_status){S_ISREG(status.st_mode)   ? ROCLOAD_OS_FILE
                                : S_ISDIR(status.st_mode) ? ROCLOAD_OS_FOLDER
                                : S_ISLNK(status.st_mode) ? ROCLOAD_OS_LINK
                                                          : ROCLOAD_OS_OTHER,
                                (uint64_t)status.st_size,
                                nanoseconds(status.st_mtim),
                                nanoseconds(status.st_ctim),
                                status.st_dev,
                                status.st_ino};
}

struct file_status system_status(const char *path)
{
    return status_of(path, 0);
}

struct file_status system_link_status(const char *path)
{
    return status_of(path, AT_SYMLINK_NOFOLLOW);
}

const char *system_final_path(const char *path)
{
    char resolved[ROCLOAD_PATH_MAX];

    return realpath(path, resolved) ? arena_string(resolved) : path;
}

/* Closes a descriptor after some work. If that has failed, its reason is kept. */
static bool close_after(bool ok, int descriptor)
{
    int reason = errno;
    bool closed = close(descriptor) == 0;

    if (!ok)
        errno = reason;
    return ok && closed;
}

/* Copies from where each descriptor stands to the end of `from`. */
static bool copy_through_buffer(int from, int to)
{
    static char piece[256 * 1024];
    ssize_t size;

    while ((size = read(from, piece, sizeof piece)) > 0) {
        for (ssize_t done = 0, count; done < size; done += count) {
            count = write(to, piece + done, (size_t)(size - done));
            if (count < 0)
                return false;
        }
    }
    return size == 0;
}

static bool overwrite_with(int from, const char *path)
{
    int to = open(path, O_WRONLY | O_CLOEXEC);

    return to >= 0 && close_after(copy_through_buffer(from, to) &&
                                      ftruncate(to, lseek(to, 0, SEEK_CUR)) == 0 && fsync(to) == 0,
                                  to);
}

bool system_overwrite(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_CLOEXEC);

    return source >= 0 && close_after(overwrite_with(source, to), source);
}

static bool copy_open_file(int from, const char *path)
{
    struct stat status;
    int to = fstat(from, &status) == 0
                 ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)
                 : -1;

    if (to < 0)
        return false;
        /* copy_file_range() has many ways to decline, as between two file systems, and one is to
         * return 0. So whatever stops it, read() and write() go on from there, and meet any real
         * fault. */
#ifdef SYS_copy_file_range /* glibc has a function for it only since 2.27 */
    while (syscall(SYS_copy_file_range, from, NULL, to, NULL, (size_t)64 << 20, 0U) > 0)
        continue;
#endif
    if (!copy_through_buffer(from, to))
        return close_after(false, to);
    fchmod(to, status.st_mode & 0777);
    futimens(to, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, status.st_mtim});
    return close_after(true, to);
}

bool system_copy_file(const char *from, const char *to)
{
    int source = open(from, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    return source >= 0 && close_after(copy_open_file(source, to), source);
}

bool system_link(const char *from, const char *to)
{
    return link(from, to) == 0;
}

enum lock_result system_try_lock(const char *path, intptr_t *lock)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    enum lock_result result = LOCK_BUSY;
    struct stat status;

    if (descriptor < 0 && errno == EACCES) /* it may be another user's */
        descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return LOCK_IMPOSSIBLE;
    *lock = descriptor;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0)
        result = errno == EWOULDBLOCK ? LOCK_BUSY : LOCK_IMPOSSIBLE;
    else if (fstat(descriptor, &status) != 0 || status.st_nlink > 0)
        return LOCK_TAKEN; /* or else its last holder has removed it meanwhile */
    close(descriptor);
    return result;
}

void system_unlock(const char *path, intptr_t lock)
{
    unlink(path);
    close((int)lock);
}
