/* What POSIX has no call for: where the module that holds this code lies, and whom it trusts. */
#include "linux.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *rocload_os_reason(void)
{
    int code = errno;

    return strerror_l(code, ROCLOAD_C_LOCALE);
}

static rocload_os_kind kind_of_type(unsigned type)
{
    return type == DT_REG       ? ROCLOAD_OS_FILE
           : type == DT_DIR     ? ROCLOAD_OS_FOLDER
           : type == DT_LNK     ? ROCLOAD_OS_LINK
           : type == DT_UNKNOWN ? ROCLOAD_OS_UNKNOWN
                                : ROCLOAD_OS_OTHER;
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

size_t rocload_os_variable(const char *name, char *value, size_t size)
{
    const char *found = secure_getenv(name);

    return (size_t)snprintf(value, size, "%s", found ? found : "");
}

unsigned rocload_os_machine(void)
{
    return rocload_own_header.e_machine;
}

static const char *find_program(char *real, char *opened)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    ssize_t length = readlink("/proc/self/exe", real, ROCLOAD_PATH_MAX - 1);
    uintptr_t named = 0;
    uintptr_t own = 0;

    real[length > 0 ? length : 0] = '\0';
    if (name && rocload_os_stat(name, &named) == ROCLOAD_OS_FILE)
        rocload_os_stat(real, &own);
    /* The name may be a script's, or be relative to a working directory that has changed since. */
    if (named && (length > 0 ? named == own : name[0] == '/') &&
        (name[0] == '/' || getcwd(opened, ROCLOAD_PATH_MAX)))
        rocload_path_join(opened, opened, name);
    return length > 0 ? "the program's file is deleted" : "/proc is not mounted";
}

static const char *find_mapped_file(int is_program, char *real, char *opened)
{
    Dl_info module;

    if (!dladdr(&rocload_own_header, &module))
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

const char *rocload_os_own_file(char *real, char *opened)
{
    uintptr_t segments = (uintptr_t)&rocload_own_header + rocload_own_header.e_phoff;
    int is_program = segments == getauxval(AT_PHDR);
    int is_mapped_by_kernel = is_program;
    const char *reason;

    real[0] = opened[0] = '\0';
    /* Anybody may be able to make a hard link to the program, beside libraries of their own. */
    if (getauxval(AT_SECURE))
        return "a set-uid process has none, and ignores all variables";
    /* After "ld.so ./app" the kernel knows only of ld.so, and so gives no address for an
     * interpreter although the program has one. */
    for (unsigned i = 0; i < rocload_own_header.e_phnum; i++)
        if (((const ElfW(Phdr) *)segments)[i].p_type == PT_INTERP && getauxval(AT_BASE) == 0)
            is_mapped_by_kernel = 0;
    reason = is_mapped_by_kernel ? find_program(real, opened)
                                 : find_mapped_file(is_program, real, opened);
    if (rocload_os_probe(real) == ROCLOAD_OS_ABSENT)
        real[0] = '\0';
    return reason;
}

static int is_trusted_user(uid_t user)
{
    char real[ROCLOAD_PATH_MAX];
    char opened[ROCLOAD_PATH_MAX];
    struct stat module;

    if (user == 0 || user == geteuid())
        return 1;
    rocload_os_own_file(real, opened);
    return stat(real, &module) == 0 && module.st_uid == user;
}

int rocload_os_is_planted(const char *path, size_t start)
{
    char part[ROCLOAD_PATH_MAX];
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
