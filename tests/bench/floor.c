/* The system calls of a scan with none of its work. A library takes three reads: its headers, its
 * dynamic section and its strings. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    DIR *folder = opendir(argv[argc - 1]);
    const struct dirent *entry;
    ssize_t total = 0;

    while (folder && (entry = readdir(folder)) != NULL) {
        int file = openat(dirfd(folder), entry->d_name, O_RDONLY);
        struct stat status;
        char block[4096];

        if (fstat(file, &status) == 0)
            for (int i = 0; i < 3; i++)
                total += pread(file, block, sizeof block, status.st_size * i / 3 / 4096 * 4096);
        close(file);
    }
    return total <= 0;
}
