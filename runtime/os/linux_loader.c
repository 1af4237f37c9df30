/* glibc's loader: what it has loaded, and how it is given many files at once. */
#include "linux.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

struct dynamic_walk {
    const ElfW(Dyn) * tag; /* NULL if the module has no dynamic section */
    uintptr_t strings;
};

static struct dynamic_walk walk_dynamic(const struct dl_phdr_info *module)
{
    struct dynamic_walk walk = {NULL, 0};

    for (unsigned i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            walk.tag = (const ElfW(Dyn) *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    for (const ElfW(Dyn) *each = walk.tag; each && each->d_tag != DT_NULL; each++)
        if (each->d_tag == DT_STRTAB)
            walk.strings = each->d_un.d_ptr;
    /* glibc relocates DT_STRTAB in place, except where the dynamic section is read-only. */
    if (walk.strings < module->dlpi_addr)
        walk.strings += module->dlpi_addr;
    return walk;
}

/* The string of the next entry of this kind; NULL at the end. */
static const char *next_string(struct dynamic_walk *walk, int kind)
{
    while (walk->tag && walk->tag->d_tag != DT_NULL) {
        const ElfW(Dyn) *tag = walk->tag++;

        if (tag->d_tag == kind)
            return (const char *)walk->strings + tag->d_un.d_val;
    }
    return NULL;
}

/* Its SONAME, or else its file's name. */
static const char *name_of_module(const struct dl_phdr_info *module)
{
    struct dynamic_walk walk = walk_dynamic(module);
    const char *soname = next_string(&walk, DT_SONAME);

    return soname ? soname : rocload_path_name(module->dlpi_name);
}

struct module_walk {
    rocload_module_visitor *visit;
    void *context;
    int count;
};

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    struct module_walk *walk = (struct module_walk *)context;
    const char *path = module->dlpi_name;

    (void)size;
    if (walk->count++ == 0 || (strchr(path, '/') && /* the vDSO has no file */
                               !rocload_match("/*proc/*/fd/*", path, 0)))
        walk->visit(walk->context, path, name_of_module(module));
    return 0;
}

void rocload_os_modules(rocload_module_visitor *visit, void *context)
{
    struct module_walk walk = {visit, context, 0};

    dl_iterate_phdr(visit_module, &walk);
}

static int read_load_count(struct dl_phdr_info *module, size_t size, void *count)
{
    (void)size;
    *(uintptr_t *)count = (uintptr_t)module->dlpi_adds;
    return 1;
}

uintptr_t rocload_os_load_count(void)
{
    uintptr_t count = 0;

    dl_iterate_phdr(read_load_count, &count);
    return count;
}

static int imports_name(struct dl_phdr_info *module, size_t size, void *name)
{
    struct dynamic_walk walk = walk_dynamic(module);
    const char *needed;

    (void)size;
    do
        needed = next_string(&walk, DT_NEEDED);
    while (needed && strcmp(needed, *(const char **)name) != 0);
    return needed != NULL;
}

int rocload_os_is_imported(const char *name)
{
    return dl_iterate_phdr(imports_name, (void *)&name);
}

/* One that was loaded from the same path counts whatever its name: dlopen would give that one. */
static int is_in_the_way(struct dl_phdr_info *module, size_t size, void *context)
{
    rocload_os_copy *copy = (rocload_os_copy *)context;
    const char *name = name_of_module(module);

    (void)size;
    return (strcmp(name, copy->name) == 0 || strcmp(name, copy->soname) == 0 ||
            strcmp(module->dlpi_name, copy->path) == 0) &&
           rocload_path_copy(copy->loaded, module->dlpi_name);
}

/* The handle of the very file that is at the path now, or NULL. The loader goes by device and
 * inode, but only for a path whose text it has not seen, and the file may have been replaced since.
 * So the path gets a prefix of "/" and "./" that spells out the file's identity. */
static void *open_if_loaded(const rocload_os_copy *copy)
{
    char path[ROCLOAD_PATH_MAX];
    size_t length = 0;

    for (uintptr_t bits = copy->identity; bits; bits >>= 1) {
        path[length++] = '/';
        if (bits & 1)
            path[length++] = '.';
    }
    path[length] = '\0';
    return dlopen(rocload_path_join(path, path, copy->path) ? path : copy->path,
                  RTLD_LAZY | RTLD_NOLOAD);
}

int rocload_os_find_copy(rocload_os_copy *copy)
{
    const struct link_map *map;
    void *taken = NULL;
    void *same;

    /* The loader also knows a module by each name that it was imported as, such as a link's. To ask
     * it for any other name would make it search the disk. */
    if (!copy->handle && rocload_os_is_imported(copy->soname))
        copy->handle = taken = dlopen(copy->soname, RTLD_LAZY | RTLD_NOLOAD);
    if (!copy->handle && dl_iterate_phdr(is_in_the_way, copy))
        copy->handle = taken = dlopen(copy->loaded, RTLD_LAZY | RTLD_NOLOAD);
    if (!copy->handle || dlinfo(copy->handle, RTLD_DI_LINKMAP, &map) != 0)
        return 0;
    rocload_path_copy(copy->loaded, map->l_name);
    same = open_if_loaded(copy);
    copy->is_same_file = same == copy->handle;
    if (same) /* so that its owner can still unload it */
        dlclose(same);
    if (taken)
        dlclose(taken);
    return 1;
}

/* dlerror's text, in the C locale, is all the evidence there is. */
static void read_failure(rocload_os_failure *failure)
{
    static const struct {
        const char *phrase;
        rocload_status status;
        int is_transient;
    } signs[] = {{": undefined symbol: ", ROCLOAD_MISSING_SYMBOL, 0},
                 {": version `", ROCLOAD_MISSING_SYMBOL, 0},
                 {"executable stack as", ROCLOAD_EXECUTABLE_STACK, 0},
                 {"No such file or directory", ROCLOAD_MISSING_DEPENDENCY, 0},
                 {"Permission denied", ROCLOAD_UNREADABLE, 0},
                 {"Too many open files", ROCLOAD_UNREADABLE, 1},
                 {"Input/output error", ROCLOAD_UNREADABLE, 1},
                 {"Cannot allocate memory", ROCLOAD_LOAD_FAILED, 1},
                 {"", ROCLOAD_LOAD_FAILED, 0}};
    locale_t own_locale = uselocale(ROCLOAD_C_LOCALE);
    size_t i = 0;

#ifdef __GLIBC__
    snprintf(failure->words, sizeof failure->words, "%s", dlerror());
#else
    snprintf(failure->words, sizeof failure->words,
             "%s (musl never reuses a preloaded library by name, and ROCm needs glibc)", dlerror());
#endif
    uselocale(own_locale);
    while (!strstr(failure->words, signs[i].phrase))
        i++;
    failure->status = signs[i].status;
    failure->is_transient = signs[i].is_transient;
    failure->code = 0;
}

void *rocload_os_load(const char *path, int global, const char *const *folders,
                      rocload_os_failure *failure)
{
    void *handle = dlopen(path, RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL));

    (void)folders; /* the search path is fixed when the process starts */
    if (!handle)
        read_failure(failure);
    return handle;
}

/* A helper has no hash table: even an empty one would make every lookup compute the SysV hash. */
struct helper_start {
    ElfW(Ehdr) header;
    ElfW(Phdr) load, dynamic, stack;
    ElfW(Sym) null_symbol; /* the dynamic section follows, and then the strings */
};

struct helper_file {
    int descriptor;
    size_t next_tag, strings, size; /* offsets */
    rlim_t limit;                   /* to write past it is a SIGXFSZ */
    int has_failed;
};

static void put_bytes(struct helper_file *file, const void *bytes, size_t size, size_t *offset)
{
    file->has_failed |= *offset + size > file->limit ||
                        pwrite(file->descriptor, bytes, size, (off_t)*offset) != (ssize_t)size;
    *offset += size;
}

static void put_tag(struct helper_file *file, int kind, size_t value)
{
    const ElfW(Dyn) tag = {kind, {value}};

    put_bytes(file, &tag, sizeof tag, &file->next_tag);
}

static void put_string_tag(struct helper_file *file, int kind, const char *text)
{
    if (!text)
        return;
    put_tag(file, kind, file->size - file->strings);
    put_bytes(file, text, strlen(text) + 1, &file->size);
}

static void put_start(struct helper_file *file)
{
    struct helper_start start;
    size_t offset = 0;

    memset(&start, 0, sizeof start);
    start.header = rocload_own_header; /* for the class, the machine and its flags */
    start.header.e_type = ET_DYN;
    start.header.e_phoff = offsetof(struct helper_start, load);
    start.header.e_phnum = 3;
    start.header.e_entry = start.header.e_shoff = 0;
    start.header.e_shnum = start.header.e_shstrndx = 0;
    start.load.p_type = PT_LOAD;
    start.load.p_filesz = start.load.p_memsz = file->size;
    start.load.p_align = (size_t)getpagesize();
    start.dynamic.p_type = PT_DYNAMIC;
    start.dynamic.p_offset = start.dynamic.p_vaddr = sizeof start;
    start.dynamic.p_filesz = start.dynamic.p_memsz = file->strings - sizeof start;
    start.stack.p_type = PT_GNU_STACK; /* or glibc would make the stack executable */
    start.load.p_flags = start.dynamic.p_flags = start.stack.p_flags = PF_R | PF_W;
    put_bytes(file, &start, sizeof start, &offset);
}

static int write_helper(int descriptor, const rocload_os_helper *helper)
{
    enum { OTHER_TAGS = 8 }; /* those that are left unwritten end the section */
    struct helper_file file = {descriptor, sizeof(struct helper_start), 0, 0, 0, 0};
    size_t count = 0;
    struct rlimit limit;

    while (helper->needed[count])
        count++;
    file.strings = file.next_tag + (count + OTHER_TAGS) * sizeof(ElfW(Dyn));
    file.size = file.strings + 1;
    file.limit = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
    for (size_t i = 0; i < count; i++)
        put_string_tag(&file, DT_NEEDED, helper->needed[i]);
    put_string_tag(&file, DT_SONAME, helper->soname);
    put_string_tag(&file, DT_RPATH, helper->rpath);
    put_string_tag(&file, DT_RUNPATH, helper->has_runpath ? "/dev/null" : NULL);
    put_tag(&file, DT_STRTAB, file.strings);
    put_tag(&file, DT_STRSZ, file.size - file.strings);
    put_tag(&file, DT_SYMTAB, offsetof(struct helper_start, null_symbol));
    put_tag(&file, DT_SYMENT, sizeof(ElfW(Sym)));
    put_start(&file);
    return !file.has_failed;
}

/* glibc before 2.27 has no wrapper, and its headers may lack the number. */
static int create_memfd(void)
{
#ifndef __GLIBC__
    const long call = -1; /* musl's loader needs a hash table */
#elif defined SYS_memfd_create
    const long call = SYS_memfd_create;
#elif defined __x86_64__
    const long call = 319;
#else
    const long call = -1;
#endif
    enum { CLOSE_ON_EXEC = 1, NOEXEC_SEAL = 8 }; /* Linux 6.3 added the latter, and may insist */
    long descriptor = syscall(call, "rocload", CLOSE_ON_EXEC | NOEXEC_SEAL);

    return (int)(descriptor < 0 && errno == EINVAL ? syscall(call, "rocload", CLOSE_ON_EXEC)
                                                   : descriptor);
}

/* getpid() would be wrong under another PID namespace's /proc, and a debugger would take /proc/self
 * for its own. */
static int name_descriptor(int descriptor, char *path)
{
    rocload_os_copy earlier = {path, "/", "/", 0, NULL, 0, ""};
    char pid[32] = "";

    if (readlink("/proc/self", pid, sizeof pid - 1) <= 0)
        return 0;
    snprintf(path, ROCLOAD_PATH_MAX, "/proc/%s/fd", pid);
    /* glibc matches a path by its text, and a helper may have outlived its descriptor. */
    for (;; rocload_path_join(path, rocload_path_up(path), "./")) {
        snprintf(path + strlen(path), sizeof pid, "/%d", descriptor);
        if (!dl_iterate_phdr(is_in_the_way, &earlier))
            return 1;
    }
}

/* A daemon closes all descriptors, and soon has a pipe at a low number. gdb would wait on that for
 * ever, taking it for the file of a helper that has stayed. */
static int move_out_of_the_way(int descriptor)
{
    int high = fcntl(descriptor, F_DUPFD_CLOEXEC, 63);

    if (high >= 0)
        close(descriptor);
    return high >= 0 ? high : descriptor;
}

/* Returns its handle and leaves its `descriptor` open; or else NULL. */
static void *open_helper(const rocload_os_helper *helper, int *descriptor,
                         rocload_os_failure *failure)
{
    char path[ROCLOAD_PATH_MAX];
    void *handle = NULL;

    *descriptor = create_memfd();
    /* How the files are loaded must not depend on the moment. */
    failure->is_transient = *descriptor < 0 && rocload_os_is_transient();
    failure->status = failure->is_transient ? ROCLOAD_UNREADABLE : ROCLOAD_SKIPPED;
    if (*descriptor < 0) {
        snprintf(failure->words, sizeof failure->words, "memfd_create: %s", rocload_os_reason());
        return NULL;
    }
    if (helper->soname)
        *descriptor = move_out_of_the_way(*descriptor);
    if (write_helper(*descriptor, helper) && name_descriptor(*descriptor, path)) {
        handle = rocload_os_load(path, 0, NULL, failure);
        if (!handle && !failure->is_transient && strncmp(failure->words, path, strlen(path)) == 0)
            failure->status = ROCLOAD_SKIPPED; /* it is the helper that is refused */
    }
    if (!handle)
        close(*descriptor);
    return handle;
}

void rocload_os_load_together(const rocload_os_helper *helper, void (*keep)(void *), void *context,
                              rocload_os_failure *failure)
{
    int descriptor;
    void *handle = open_helper(helper, &descriptor, failure);

    if (!handle)
        return;
    failure->status = ROCLOAD_OK;
    keep(context);
    dlclose(handle);
    close(descriptor);
}

/* If the loader's search comes to a loaded file, that file keeps the name from then on. Otherwise a
 * helper takes it, and stays; so does its descriptor, for tools that read each module's file. */
void rocload_os_add_alias(const char *name, const char *path)
{
    const char *const needed[] = {path, NULL};
    const rocload_os_helper helper = {needed, name, NULL, 0};
    rocload_os_failure unused;
    int descriptor;

    if (!dlopen(name, RTLD_LAZY | RTLD_NOLOAD))
        open_helper(&helper, &descriptor, &unused);
    dlerror(); /* or the program would take the message for one of its own */
}
