/* This process's variables, where the module that holds this code lies, and whom it trusts. */
#include "posix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* The linker puts this name on the ELF header of the module that it is making. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") ROCLOAD_PRIVATE;

size_t rocload_os_variable(const char *name, char *value, size_t size)
{
    const char *found = secure_getenv(name);

    return (size_t)snprintf(value, size, "%s", found ? found : "");
}

unsigned rocload_os_machine(void)
{
    return own_header.e_machine;
}

static const ElfW(Phdr) * own_segments(void)
{
    return (const ElfW(Phdr) *)((uintptr_t)&own_header + own_header.e_phoff);
}

/* After "ld.so ./app" the kernel knows only of ld.so, and so gives no address for an interpreter
 * although the program has one. */
static int was_mapped_by_kernel(void)
{
    for (unsigned i = 0; i < own_header.e_phnum; i++)
        if (own_segments()[i].p_type == PT_INTERP)
            return getauxval(AT_BASE) != 0;
    return 1;
}

/* These three get empty buffers, and set them to this module's file with and without its links
 * followed, as far as that is known. They return what it means if there is no `real` file. */

static const char *find_program(char *real, char *opened)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    int has_proc = readlink("/proc/self/exe", real, ROCLOAD_OS_PATH - 1) > 0;

    /* The name may be a script's, or be relative to a working directory that has changed since. */
    if (name && strcmp(name, real) != 0 &&
        (has_proc ? rocload_identify(name) == rocload_identify(real) : name[0] == '/') &&
        (name[0] == '/' || getcwd(opened, ROCLOAD_OS_PATH)))
        rocload_path_join(opened, opened, name);
    return has_proc ? "the program's file is deleted" : "/proc is not mounted";
}

static const char *find_mapped_file(int is_program, char *real, char *opened)
{
    Dl_info module;

    if (!dladdr(&own_header, &module))
        return "the loader does not say where it is";
    rocload_path_copy(opened, module.dli_fname);
#ifdef __GLIBC__
    /* A program's name is only its argv[0]. Of a relative one, only the loader knows the working
     * directory of that time. */
    if (is_program || opened[0] != '/') {
        void *handle = dlopen(is_program ? NULL : opened, RTLD_LAZY | RTLD_NOLOAD);

        if (handle && dlinfo(handle, RTLD_DI_ORIGIN, opened) == 0)
            rocload_path_join(opened, opened, rocload_path_name(module.dli_fname));
        if (handle) /* or this module could never be unloaded */
            dlclose(handle);
    }
#else
    (void)is_program;
#endif
    if (opened[0] != '/')
        opened[0] = '\0';
    if (!realpath(opened, real)) /* it may be there, and unreadable */
        rocload_path_copy(real, opened);
    return "this module's file is deleted";
}

static const char *find_own_file(char *real, char *opened)
{
    int is_program = (uintptr_t)own_segments() == getauxval(AT_PHDR);

    return is_program && was_mapped_by_kernel() ? find_program(real, opened)
                                                : find_mapped_file(is_program, real, opened);
}

const char *rocload_os_origin(int is_as_opened, char *folder)
{
    char real[ROCLOAD_OS_PATH] = "";
    char opened[ROCLOAD_OS_PATH] = "";
    const char *reason = find_own_file(real, opened);

    /* Anybody may be able to make a hard link to the program, beside libraries of their own. */
    if (getauxval(AT_SECURE))
        return is_as_opened ? "" : "a set-uid process has none, and ignores all variables";
    if (rocload_os_probe(real) == ROCLOAD_OS_ABSENT)
        real[0] = '\0';
    if (is_as_opened && (!opened[0] || strcmp(opened, real) == 0))
        return "";
    rocload_path_copy(folder, is_as_opened ? opened : real);
    if (!folder[0])
        return reason;
    rocload_path_up(folder);
    return NULL;
}

static int owns_this_module(uid_t user)
{
    char real[ROCLOAD_OS_PATH] = "";
    char opened[ROCLOAD_OS_PATH] = "";
    struct stat module;

    find_own_file(real, opened);
    return stat(real, &module) == 0 && module.st_uid == user;
}

static int is_trusted_user(uid_t user)
{
    return user == 0 || user == geteuid() || owns_this_module(user);
}

int rocload_os_is_planted(const char *path, size_t start)
{
    char part[ROCLOAD_OS_PATH];
    int is_open = 0;

    for (size_t end = start;; end += 1 + strcspn(path + end + 1, "/")) {
        struct stat link;
        struct stat file;

        snprintf(part, sizeof part, "%.*s", (int)end, path);
        if (lstat(part, &link) != 0 || stat(part, &file) != 0)
            return is_open; /* anybody may make it, right after this */
        is_open |= S_ISDIR(file.st_mode) && (file.st_mode & S_IWOTH);
        if (is_open && !(is_trusted_user(link.st_uid) && is_trusted_user(file.st_uid)))
            return 1;
        if (!path[end])
            return 0;
    }
}
