#include "os.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#ifdef __GLIBC__
#define ROCLOAD_LIBC_NOTE ""
#else
#define ROCLOAD_LIBC_NOTE " (musl never reuses a preloaded library by name, and ROCm needs glibc)"
#endif

/* The linker puts this name on the ELF header of the module that it is making. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") ROCLOAD_PRIVATE;

size_t rocload_os_variable(const char *name, char *value, size_t size)
{
    const char *found = secure_getenv(name);

    return (size_t)snprintf(value, size, "%s", found ? found : "");
}

int rocload_os_origin(char *folder)
{
    Dl_info module;

    /* For the program itself, dladdr only repeats argv[0]. */
    if ((uintptr_t)&own_header + own_header.e_phoff == getauxval(AT_PHDR))
        module.dli_fname = "/proc/self/exe";
    else if (!dladdr(&own_header, &module))
        return 0;
    if (module.dli_fname[0] != '/') {
#ifdef __GLIBC__
        /* Opened by a relative name: only the loader knows the working directory of that time. */
        void *handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD);

        return handle && dlinfo(handle, RTLD_DI_ORIGIN, folder) == 0;
#else
        return 0;
#endif
    }
    if (!realpath(module.dli_fname, folder))
        return 0;
    rocload_path_up(folder);
    return 1;
}

unsigned rocload_os_machine(void)
{
    return own_header.e_machine;
}

static pthread_mutex_t the_lock = PTHREAD_MUTEX_INITIALIZER;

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
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

void rocload_os_set(uintptr_t *word, uintptr_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/* Its SONAME, or else its file's name. */
static const char *name_in_memory(const struct dl_phdr_info *module)
{
    uintptr_t strings = 0;
    const ElfW(Dyn) *soname = NULL;

    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Dyn) *tag =
            (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);

        for (; module->dlpi_phdr[i].p_type == PT_DYNAMIC && tag->d_tag != DT_NULL; tag++) {
            if (tag->d_tag == DT_STRTAB)
                strings = tag->d_un.d_ptr;
            if (tag->d_tag == DT_SONAME)
                soname = tag;
        }
    }
    /* glibc relocates DT_STRTAB in place, except where the dynamic section is read-only. */
    if (strings < module->dlpi_addr)
        strings += module->dlpi_addr;
    return soname ? (const char *)strings + soname->d_un.d_val
                  : rocload_path_name(module->dlpi_name);
}

struct module_search {
    const char *name;
    char *path;
};

static int match_module(struct dl_phdr_info *module, size_t size, void *context)
{
    const struct module_search *search = (const struct module_search *)context;

    (void)size;
    return strcmp(name_in_memory(module), search->name) == 0 &&
           rocload_path_join(search->path, module->dlpi_name, "");
}

rocload_os_copy rocload_os_find_loaded(const char *name, void *known, const char *path,
                                       char *loaded)
{
    struct module_search search = {name, loaded};
    const struct link_map *map;
    void *first;

    if (known && dlinfo(known, RTLD_DI_LINKMAP, &map) == 0)
        rocload_path_join(loaded, map->l_name, "");
    else if (!dl_iterate_phdr(match_module, &search))
        return ROCLOAD_OS_NOT_LOADED;
    first = dlopen(loaded, RTLD_LAZY | RTLD_NOLOAD);
    if (!first) /* another thread's load of it has failed meanwhile */
        return ROCLOAD_OS_NOT_LOADED;
    /* The loader compares device and inode, which holds for hard links and relative names. */
    if (dlopen(path, RTLD_LAZY | RTLD_NOLOAD) == first)
        return ROCLOAD_OS_SAME_FILE;
    dlclose(first); /* only the reference just taken, so that its owner can still unload it */
    return ROCLOAD_OS_OTHER_FILE;
}

int rocload_os_is_shadowed(const char *name, const char *path)
{
    char other[ROCLOAD_OS_PATH];
    struct stat theirs;
    struct stat ours;

    /* RTLD_NOLOAD gives an error only if the search finds nothing, whatever the variable says now.
     */
    if (!dlopen(name, RTLD_LAZY | RTLD_NOLOAD) && dlerror())
        return 0;
    for (const char *list = secure_getenv("LD_LIBRARY_PATH"); list && *list;) {
        int length = (int)strcspn(list, ":;");

        snprintf(other, sizeof other, length ? "%.*s/%s" : "%.*s%s", length, list, name);
        if (stat(other, &theirs) == 0)
            return stat(path, &ours) != 0 || ours.st_ino != theirs.st_ino ||
                   ours.st_dev != theirs.st_dev;
        list += length + (list[length] != '\0');
    }
    return 0;
}

void *rocload_os_load(const char *path, int global, int lazy, rocload_os_failure *failure)
{
    void *handle =
        dlopen(path, (lazy ? RTLD_LAZY : RTLD_NOW) | (global ? RTLD_GLOBAL : RTLD_LOCAL));
    const char *words;

    if (handle)
        return handle;
    /* dlerror's text is all the evidence there is. */
    words = dlerror();
    failure->code = 0;
    failure->cause = strstr(words, ": undefined symbol: ") ? ROCLOAD_OS_NO_SYMBOL
                     : strstr(words, ": version `")        ? ROCLOAD_OS_NO_VERSION
                     : strstr(words, "executable stack")   ? ROCLOAD_OS_EXECUTABLE_STACK
                     : strstr(words, strerror(ENOENT))     ? ROCLOAD_OS_NO_DEPENDENCY
                                                           : ROCLOAD_OS_UNEXPLAINED;
    snprintf(failure->words, sizeof failure->words, "%s" ROCLOAD_LIBC_NOTE, words);
    return NULL;
}

/* The search path is fixed when the process starts. */
void *rocload_os_add_folder(const char *folder)
{
    (void)folder;
    return NULL;
}

void rocload_os_remove_folder(void *cookie)
{
    (void)cookie;
}
