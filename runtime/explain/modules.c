/* Modules: the files that an analysis has read, and the names that lead to them. */
#include "internal.h"

#include <string.h>

struct rocload_alias {
    const char *name;
    rocload_module *module; /* NULL once the name is dropped */
    struct rocload_alias *next;
};

/* Unlike rocload_hash(), it ignores letter case, as Windows does. */
static size_t bucket_of(const char *name)
{
    size_t hash = 0;

    for (; *name; name++)
        hash = hash * 31 + (unsigned char)rocload_lower(*name);
    return hash % ROCLOAD_BUCKETS;
}

rocload_module *rocload_find_module(rocload_analysis *analysis, const char *name)
{
    for (const struct rocload_alias *alias = analysis->buckets[bucket_of(name)]; alias;
         alias = alias->next) {
        rocload_spend(analysis->work, 1 + strlen(name) / 16);
        if (alias->module && rocload_same_name(analysis->format, alias->name, name))
            return alias->module;
    }
    return NULL;
}

void rocload_add_name(rocload_analysis *analysis, const char *name, rocload_module *module)
{
    struct rocload_alias *alias;

    if (rocload_find_module(analysis, name))
        return;
    alias = ROCLOAD_NEW(analysis->work, struct rocload_alias, 1);
    alias->name = rocload_strdup(analysis->work, name);
    alias->module = module;
    alias->next = analysis->buckets[bucket_of(name)];
    analysis->buckets[bucket_of(name)] = alias;
    rocload_append(analysis->work, &analysis->aliases, alias);
}

void rocload_drop_names(rocload_analysis *analysis, size_t count)
{
    for (size_t i = count; i < analysis->aliases.count; i++) {
        struct rocload_alias *alias = (struct rocload_alias *)analysis->aliases.items[i];

        if (alias->module && !alias->module->is_mapped)
            alias->module = NULL;
    }
}

rocload_module *rocload_new_module(rocload_analysis *analysis, const char *name,
                                   rocload_module_state state)
{
    rocload_module *module = ROCLOAD_NEW(analysis->work, rocload_module, 1);

    module->analysis = analysis;
    module->name = rocload_strdup(analysis->work, name);
    module->state = state;
    return module;
}

const char *rocload_folder_of(rocload_analysis *analysis, const char *path)
{
    char *folder = rocload_strdup(analysis->work, path);

    rocload_path_up(folder);
    return *folder ? folder : ".";
}

void rocload_close_files(rocload_analysis *analysis)
{
    for (size_t i = 0; i < ROCLOAD_OPEN_FILES; i++) {
        if (analysis->open_files[i])
            rocload_os_close(&analysis->open_files[i]->file);
        analysis->open_files[i] = NULL;
    }
}

/* Only so many files stay open, since descriptors belong to the user's process. */
static const char *keep_open(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    rocload_module **slot = &analysis->open_files[analysis->next_open_file];
    const char *reason;

    for (size_t i = 0; i < ROCLOAD_OPEN_FILES; i++)
        if (analysis->open_files[i] == module)
            return NULL;
    if (*slot)
        rocload_os_close(&(*slot)->file);
    *slot = NULL;
    reason = rocload_os_open(module->path, &module->file);
    if (reason && rocload_os_probe(module->path) == ROCLOAD_OS_FILE) { /* no descriptor left? */
        rocload_close_files(analysis);
        reason = rocload_os_open(module->path, &module->file);
    }
    *slot = reason ? NULL : module;
    analysis->next_open_file = (analysis->next_open_file + 1) % ROCLOAD_OPEN_FILES;
    return reason;
}

static size_t read_module(void *context, uint64_t offset, void *buffer, size_t size)
{
    rocload_module *module = (rocload_module *)context;

    return keep_open(module) ? 0 : rocload_os_read(&module->file, offset, buffer, size);
}

static const char *describe_machine(rocload_analysis *analysis, rocload_format format,
                                    unsigned machine, unsigned word)
{
    return rocload_asprintf(analysis->work, "%s, %u-bit %s", rocload_machine_name(machine),
                            word * 8, format == ROCLOAD_PE ? "PE" : "ELF");
}

static rocload_finding_id finding_of_fault(rocload_fault fault)
{
    switch (fault) {
    case ROCLOAD_FAULT_READ_ERROR:
        return ROCLOAD_FINDING_UNREADABLE;
    case ROCLOAD_FAULT_LFS_POINTER:
        return ROCLOAD_FINDING_LFS_POINTER;
    case ROCLOAD_FAULT_LINKER_SCRIPT:
        return ROCLOAD_FINDING_LINKER_SCRIPT;
    case ROCLOAD_FAULT_SYMLINK_TEXT:
        return ROCLOAD_FINDING_SYMLINK_TEXT;
    case ROCLOAD_FAULT_PROGRAM:
        return ROCLOAD_FINDING_PROGRAM;
    case ROCLOAD_FAULT_UNKNOWN_FORMAT:
    case ROCLOAD_FAULT_NO_PE_SIGNATURE:
    case ROCLOAD_FAULT_NOT_SHARED:
    case ROCLOAD_FAULT_NO_DYNAMIC:
        return ROCLOAD_FINDING_NOT_A_LIBRARY;
    default:
        return ROCLOAD_FINDING_DAMAGED;
    }
}

void rocload_refuse(rocload_module *module, rocload_finding_id id, const char *fault)
{
    module->state = ROCLOAD_BROKEN;
    module->fault = fault;
    module->fault_id = id;
}

void rocload_set_fault(rocload_module *module, rocload_fault fault)
{
    if (module->binary.image.is_unreadable)
        fault = ROCLOAD_FAULT_READ_ERROR;
    rocload_refuse(module, finding_of_fault(fault), rocload_fault_text(fault));
}

static int is_for_another_machine(const rocload_analysis *analysis, const rocload_image *image)
{
    return analysis->machine &&
           (image->format != analysis->format || image->machine != analysis->machine ||
            image->word != analysis->word);
}

/* Only Debian's has more than two default folders. */
static int loader_is_from_debian(const rocload_analysis *analysis)
{
    char folder[ROCLOAD_PATH_MAX];

    return analysis->glibc.version && rocload_host_system_folder(2, folder);
}

/* glibc looks at the class, then at the rest of the identification, and only then at the machine.
 * Debian's is patched to look at the machine sooner. */
static int is_passed_over(const rocload_analysis *analysis, rocload_image *image)
{
    if (image->format != analysis->format)
        return 0;
    return image->format == ROCLOAD_PE || image->word != analysis->word ||
           (!image->big_endian && rocload_elf_is_for_linux(image) &&
            !rocload_elf_verify_header(image)) ||
           loader_is_from_debian(analysis);
}

/* Whether the loader gets past the file's header. If it does not, that is its fault. */
static int check_header(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    rocload_image *image = &module->binary.image;
    int is_elf = image->format == ROCLOAD_ELF;
    const char *words = is_elf ? rocload_elf_verify_header(image) : NULL;

    if (is_for_another_machine(analysis, image)) {
        module->is_passed_over = is_passed_over(analysis, image);
        rocload_refuse(
            module, ROCLOAD_FINDING_WRONG_MACHINE,
            rocload_asprintf(
                analysis->work, "for another machine (%s, where %s is needed)",
                describe_machine(analysis, image->format, image->machine, image->word),
                describe_machine(analysis, analysis->format, analysis->machine, analysis->word)));
    } else if (is_elf && !rocload_elf_is_for_linux(image)) {
        rocload_refuse(module, ROCLOAD_FINDING_WRONG_OS,
                       "built for another OS than Linux, by its ELF header");
    } else if (words) {
        rocload_refuse(module, ROCLOAD_FINDING_DAMAGED,
                       rocload_asprintf(analysis->work, "damaged: %s", words));
    }
    return !module->fault;
}

/* Before 2.36, glibc passes over a file whose ABI note names a newer kernel. */
static int check_kernel(rocload_module *module)
{
    const rocload_glibc *glibc = &module->analysis->glibc;
    unsigned long oldest = module->demands.oldest_kernel;

    if (!glibc->version || glibc->version >= 236 || oldest <= glibc->kernel)
        return 1;
    module->is_passed_over = 1;
    rocload_refuse(module, ROCLOAD_FINDING_NEWER_KERNEL,
                   rocload_asprintf(module->analysis->work, "built for Linux %lu.%lu or later",
                                    oldest >> 16, oldest >> 8 & 0xff));
    return 0;
}

static void read_headers(rocload_module *module)
{
    enum { HEADER_SIZE = 64 };
    rocload_work *work = module->analysis->work;
    rocload_binary *binary = &module->binary;
    rocload_image *image = &binary->image;
    rocload_fault fault =
        rocload_image_open(image, read_module, module, module->file.size, &work->cache);

    /* Of a file for another machine, the loader reads no more than this. */
    image->failed = 0;
    if (image->format != ROCLOAD_NO_FORMAT && image->size >= HEADER_SIZE &&
        (!fault || image->machine) && !check_header(module))
        return;
    if (!fault)
        fault = rocload_binary_open(binary);
    if (fault) {
        rocload_set_fault(module, fault);
        return;
    }
    if (image->format == ROCLOAD_ELF)
        rocload_elf_read_demands(binary, &module->demands);
    if (!check_kernel(module))
        return;
    module->state = ROCLOAD_READABLE;
    module->soname = rocload_read_string(work, binary, binary->elf.soname);
    module->runpath = rocload_read_string(work, binary, binary->elf.runpath);
    if (!module->runpath) /* which hides it */
        module->rpath = rocload_read_string(work, binary, binary->elf.rpath);
}

rocload_module *rocload_open_module(rocload_analysis *analysis, const char *path)
{
    enum { COST = 1000 };
    rocload_module *module = rocload_new_module(analysis, rocload_path_name(path), ROCLOAD_BROKEN);
    const char *reason;
    char identity[ROCLOAD_IDENTITY_MAX];

    rocload_spend(analysis->work, COST);
    module->path = rocload_strdup(analysis->work, path);
    reason = keep_open(module);
    if (reason) {
        rocload_refuse(module, ROCLOAD_FINDING_UNREADABLE,
                       rocload_asprintf(analysis->work, "unreadable: %s", reason));
        return module;
    }
    /* No import is looked up by a name with a slash, so identities can share the table of names. */
    if (rocload_host_identity(module->file.device, module->file.inode, identity) &&
        rocload_find_module(analysis, identity))
        return rocload_find_module(analysis, identity);
    rocload_add_name(analysis, identity, module);
    read_headers(module);
    return module;
}

rocload_module *rocload_open_loaded(rocload_analysis *analysis, const char *path)
{
    rocload_module *module = rocload_open_module(analysis, path);

    module->via = ROCLOAD_VIA_LOADED;
    if (module->fault) { /* it did load, whatever has become of its file */
        module->fault = NULL;
        module->state = ROCLOAD_ASSUMED;
    }
    return module;
}
