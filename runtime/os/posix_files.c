#include "posix.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static rocload_os_kind kind_of_type(unsigned type)
{
    return type == DT_REG       ? ROCLOAD_OS_FILE
           : type == DT_DIR     ? ROCLOAD_OS_FOLDER
           : type == DT_LNK     ? ROCLOAD_OS_LINK
           : type == DT_UNKNOWN ? ROCLOAD_OS_UNKNOWN
                                : ROCLOAD_OS_OTHER;
}

locale_t rocload_c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

const char *rocload_os_reason(void)
{
    int code = errno;

    return strerror_l(code, rocload_c_locale());
}

rocload_os_kind rocload_os_stat(const char *path, uintptr_t *identity)
{
    struct stat status;

    *identity = 0;
    if (stat(path, &status) == 0) {
        rocload_os_file file = {-1, 0, status.st_dev, status.st_ino};

        *identity = rocload_os_identity(&file);
        return kind_of_type(IFTODT(status.st_mode));
    }
    if (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG || errno == ELOOP)
        return ROCLOAD_OS_ABSENT;
    return ROCLOAD_OS_UNKNOWN;
}

rocload_os_kind rocload_os_probe(const char *path)
{
    uintptr_t unused;

    return rocload_os_stat(path, &unused);
}

uintptr_t rocload_identify(const char *path)
{
    uintptr_t identity;

    rocload_os_stat(path, &identity);
    return identity;
}

int rocload_os_resolve(const char *path, char *resolved)
{
    if (realpath(path, resolved))
        return 1;
    return errno == ENAMETOOLONG || strlen(path) >= ROCLOAD_OS_PATH ? -1 : 0;
}

/* Calls getdents64 itself, because opendir takes its buffer from the heap. */
int rocload_os_list(const char *folder, rocload_os_visitor *visit, void *context)
{
    enum { LENGTH_AT = 16, TYPE_AT = 18, NAME_AT = 19 }; /* in struct linux_dirent64 */
    char records[4096];
    long size;
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (descriptor < 0)
        return 0;
    while ((size = syscall(SYS_getdents64, descriptor, records, sizeof records)) > 0) {
        unsigned short length;

        for (const char *record = records; record < records + size; record += length) {
            const char *name = record + NAME_AT;

            memcpy(&length, record + LENGTH_AT, sizeof length);
            if (name[0] != '.' || name[name[1] == '.' ? 2 : 1])
                visit(context, name, kind_of_type((unsigned char)record[TYPE_AT]));
        }
    }
    close(descriptor);
    return size == 0;
}

const char *rocload_os_open(const char *path, rocload_os_file *file)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (descriptor < 0)
        return rocload_os_reason();
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(descriptor);
        return "not a regular file";
    }
    file->handle = descriptor;
    file->size = (uint64_t)status.st_size;
    file->device = status.st_dev;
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
