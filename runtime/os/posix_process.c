/* This process's variables, and where the module that holds this code lies. */
#include "posix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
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

/* Whether this module is the program, and the kernel mapped it. After "ld.so ./app" the kernel
 * knows only of ld.so, and so gives no address for an interpreter although there is one. */
static int was_executed(void)
{
    const ElfW(Phdr) *headers = (const ElfW(Phdr) *)((uintptr_t)&own_header + own_header.e_phoff);

    for (unsigned i = 0; i < own_header.e_phnum; i++)
        if (headers[i].p_type == PT_INTERP && getauxval(AT_BASE) == 0)
            return 0;
    return (uintptr_t)headers == getauxval(AT_PHDR);
}

/* Sets `real` and `opened` to this module's file, with and without its links followed. Either may
 * be left "". Returns what it would mean if `real` were. */
static const char *find_program(char *real, char *opened)
{
    const char *name = (const char *)getauxval(AT_EXECFN);
    int has_real = realpath("/proc/self/exe", real) != NULL;

    if (!has_real)
        real[0] = '\0';
    /* The name may be a script's, or be relative to a working directory that has changed since. */
    if (name && (has_real ? realpath(name, opened) && strcmp(opened, real) == 0 : name[0] == '/') &&
        getcwd(opened, ROCLOAD_OS_PATH) &&
        rocload_path_join(opened, name[0] == '/' ? "" : opened, name))
        name = opened;
    if (name != opened)
        opened[0] = '\0';
    return access("/proc/self", F_OK) ? "/proc is not mounted" : "the program's file is deleted";
}

static const char *find_library(char *real, char *opened)
{
    Dl_info module;

    real[0] = opened[0] = '\0';
    rocload_enter_loader();
    if (dladdr(&own_header, &module)) {
#ifdef __GLIBC__
        /* Of a relative name, only the loader knows the working directory of that time. */
        int is_program = (uintptr_t)&own_header + own_header.e_phoff == getauxval(AT_PHDR);
        void *handle = module.dli_fname[0] == '/'
                           ? NULL
                           : dlopen(is_program ? NULL : module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

        if (handle && dlinfo(handle, RTLD_DI_ORIGIN, opened) == 0)
            rocload_path_join(opened, opened, rocload_path_name(module.dli_fname));
#endif
        if (module.dli_fname[0] == '/')
            rocload_path_join(opened, module.dli_fname, "");
    }
    rocload_leave_loader();
    if (!realpath(opened, real))
        real[0] = '\0';
    return opened[0] ? "this module's file is deleted" : "the loader does not say where it is";
}

const char *rocload_os_origin(int is_as_opened, char *folder)
{
    char other[ROCLOAD_OS_PATH];
    char *real = is_as_opened ? other : folder;
    char *opened = is_as_opened ? folder : other;
    const char *reason = was_executed() ? find_program(real, opened) : find_library(real, opened);

    /* Anybody can make a link to a set-uid program, beside libraries of their own. */
    if (is_as_opened && (!opened[0] || strcmp(opened, real) == 0 || getauxval(AT_SECURE)))
        return "";
    if (!folder[0])
        return reason;
    rocload_path_up(folder);
    return NULL;
}
