/* What POSIX has no call for: where this module lies, whom it trusts, and glibc's loader. */
#include "os.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The linker puts this name on the ELF header of the module that it is making. */
extern const ElfW(Ehdr) rocload_own_header __asm__("__ehdr_start") ROCLOAD_PRIVATE;

/* For messages that are neither translated nor in some other encoding. It is a constant object of
 * the C library, and needs no freeing. */
#define ROCLOAD_C_LOCALE newlocale(LC_ALL_MASK, "C", (locale_t)0)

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

/* glibc's loader: what it has loaded, and how it is given many files at once. */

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
 * So the path gets a prefix of "/" and "./" that spells out the file's identity. /proc/self/maps
 * would not do: it gives other inodes on overlay file systems. */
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
    /* A transient error must not change how the files are loaded. */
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
 * helper takes it, and stays; so does its descriptor, for tools that read each module's file. The
 * search may open another installation's file, and maps none. The plan's own helper cannot take the
 * name, since RTLD_GLOBAL on it would then reach all that the plan only opens. */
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
