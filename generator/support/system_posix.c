#include "system.h"

#include "arena.h"
#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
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

bool system_remove(const char *path)
{
    return unlink(path) == 0;
}

const char *system_read_link(const char *path)
{
    char target[ROCLOAD_OS_PATH];
    ssize_t length = readlink(path, target, sizeof target);

    return length > 0 ? arena_copy(target, (size_t)length) : NULL;
}

bool system_make_folder(const char *path)
{
    struct stat status;

    return mkdir(path, 0777) == 0 ||
           (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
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
