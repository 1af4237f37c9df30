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
#include <sys/mman.h>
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

unsigned long system_process_id(void)
{
    return (unsigned long)getpid();
}

/* A huge page must be aligned, so twice the size is mapped and the ends are given back. */
void *system_allocate_slab(void)
{
    const size_t size = SYSTEM_SLAB_SIZE;
    char *mapped = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t before = size - (uintptr_t)mapped % size;

    if (mapped == MAP_FAILED)
        return NULL;
    munmap(mapped, before);
    if (before < size)
        munmap(mapped + before + size, size - before);
    madvise(mapped + before, size, MADV_HUGEPAGE);
    return mapped + before;
}

void system_free_slab(void *slab)
{
    munmap(slab, SYSTEM_SLAB_SIZE);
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

FILE *system_open_output(const char *path, const char *model)
{
    struct stat status;
    /* O_NONBLOCK makes a FIFO with no reader an error and not a wait. */
    int descriptor =
        open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);

    if (descriptor < 0)
        return NULL;
    fcntl(descriptor, F_SETFL, 0);
    if (model && stat(model, &status) == 0)
        fchmod(descriptor, status.st_mode & 0777);
    return fdopen(descriptor, "wb");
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

intptr_t system_lock_folder(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

void system_unlock_folder(intptr_t lock)
{
    if (lock != -1)
        close((int)lock);
}
