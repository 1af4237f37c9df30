#include "folders.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* The kernel gives no interpreter's address after "ld.so ./app", where it knows only of ld.so. */
int rocload_host_program(char *path)
{
    const char *name = (const char *)getauxval(AT_EXECFN);

    if (getauxval(AT_BASE) == 0)
        return realpath(program_invocation_name, path) != NULL;
    return realpath("/proc/self/exe", path) || (name && realpath(name, path));
}

static void note_libc(void *folder, const char *path, const char *name)
{
    if (strcmp(name, "libc.so.6") == 0 && rocload_path_copy((char *)folder, path))
        rocload_path_up((char *)folder);
}

/* The default folders are compiled into the loader and differ between distributions. They are
 * libc's own folder with and without /usr; and after a multiarch folder, these two. */
int rocload_host_system_folder(unsigned index, char *folder)
{
    static const char *const last[] = {"/lib", "/usr/lib"};
    char libc[ROCLOAD_PATH_MAX] = "/lib";
    const char *inside;

    rocload_os_modules(note_libc, libc);
    inside = libc + (strncmp(libc, "/usr/", 5) == 0 ? 5 : 1);
    if (index < 2)
        return rocload_path_join(folder, index ? "/usr" : "/", inside);
    return index < 4 && rocload_match("lib/*-linux-*", inside, 0) &&
           rocload_path_copy(folder, last[index - 2]);
}
