/* Modules: the files that a study has read, and the names that lead to them. */
#include "internal.h"

#include <string.h>

struct rocload_alias {
    const char *name;
    rocload_module *module;
    struct rocload_alias *next;
};

static size_t bucket_of(const char *name)
{
    size_t hash = 0;

    for (; *name; name++)
        hash = hash * 31 + (unsigned char)rocload_lower(*name);
    return hash % ROCLOAD_BUCKETS;
}

rocload_module *rocload_known(rocload_study *study, const char *name)
{
    for (const struct rocload_alias *alias = study->names[bucket_of(name)]; alias;
         alias = alias->next) {
        rocload_spend(study, 1 + strlen(name) / 16);
        if (rocload_same_name(study->format, alias->name, name))
            return alias->module;
    }
    return NULL;
}

void rocload_bind(rocload_study *study, const char *name, rocload_module *module)
{
    struct rocload_alias *alias;

    if (rocload_known(study, name))
        return;
    alias = (struct rocload_alias *)rocload_allocate(study, sizeof *alias);
    alias->name = rocload_print(study, "%s", name);
    alias->module = module;
    alias->next = study->names[bucket_of(name)];
    study->names[bucket_of(name)] = alias;
}

rocload_module *rocload_new_module(rocload_study *study, const char *name,
                                   rocload_standing standing)
{
    rocload_module *module = (rocload_module *)rocload_allocate(study, sizeof *module);

    module->study = study;
    module->name = rocload_print(study, "%s", name);
    module->standing = standing;
    return module;
}

const char *rocload_folder_of(rocload_study *study, const char *path)
{
    char *folder = rocload_print(study, "%s", path);

    rocload_path_up(folder);
    return *folder ? folder : ".";
}

/* Only so many files stay open, since descriptors belong to the user's process. */
static const char *keep_open(rocload_module *module)
{
    rocload_study *study = module->study;
    rocload_module **slot = &study->open_files[study->next_open_file];
    const char *reason;

    for (size_t i = 0; i < ROCLOAD_OPEN_FILES; i++)
        if (study->open_files[i] == module)
            return NULL;
    if (*slot)
        rocload_os_close(&(*slot)->file);
    reason = rocload_os_open(module->path, &module->file);
    *slot = reason ? NULL : module;
    study->next_open_file = (study->next_open_file + 1) % ROCLOAD_OPEN_FILES;
    return reason;
}

static size_t read_module(void *context, uint64_t offset, void *buffer, size_t size)
{
    rocload_module *module = (rocload_module *)context;

    return keep_open(module) ? 0 : rocload_os_read(&module->file, offset, buffer, size);
}

static const char *copy_string(rocload_module *module, uint64_t offset)
{
    enum { LONGEST = 64 * 1024 }; /* a search path may have hundreds of folders */
    char text[ROCLOAD_STRING_MAX];
    char *longer;

    if (!offset)
        return NULL;
    if (rocload_binary_string(&module->binary, offset, text, sizeof text))
        return rocload_print(module->study, "%s", text);
    longer = (char *)rocload_allocate(module->study, LONGEST);
    rocload_binary_string(&module->binary, offset, longer, LONGEST);
    return longer;
}

static const char *describe_machine(rocload_study *study, rocload_format format, unsigned machine,
                                    unsigned word)
{
    return rocload_print(study, "%s, %u-bit %s", rocload_machine_name(machine), word * 8,
                         format == ROCLOAD_PE ? "PE" : "ELF");
}

/* glibc goes by EI_OSABI. */
static int is_for_another_os(rocload_image *image)
{
    enum { SYSTEM_V = 0, GNU = 3, ARM_EABI = 64, ARM = 40 };
    uint64_t abi = image->format == ROCLOAD_ELF ? rocload_image_number(image, 7, 1) : 0;

    return abi != SYSTEM_V && abi != GNU && !(abi == ARM_EABI && image->machine == ARM);
}

static void read_headers(rocload_module *module)
{
    rocload_study *study = module->study;
    rocload_image *image = &module->binary.image;

    module->fault_kind = "not-a-library";
    module->fault =
        rocload_image_open(image, read_module, module, module->file.size, &study->cache);
    if (!module->fault && study->machine &&
        (image->format != study->format || image->machine != study->machine ||
         image->word != study->word)) {
        module->fault_kind = "wrong-machine";
        module->fault =
            rocload_print(study, "for another machine (%s, where %s is needed)",
                          describe_machine(study, image->format, image->machine, image->word),
                          describe_machine(study, study->format, study->machine, study->word));
    }
    if (!module->fault && study->native && is_for_another_os(image))
        module->fault = "built for another OS than Linux, by its ELF header";
    if (!module->fault)
        module->fault = rocload_binary_open(&module->binary);
    if (module->fault)
        return;
    module->standing = ROCLOAD_READABLE;
    module->soname = copy_string(module, module->binary.elf.soname);
    module->runpath = copy_string(module, module->binary.elf.runpath);
    /* A RUNPATH turns the RPATH off. */
    module->rpath = module->runpath ? NULL : copy_string(module, module->binary.elf.rpath);
}

rocload_module *rocload_open_module(rocload_study *study, const char *path)
{
    enum { COST = 1000 };
    rocload_module *module = rocload_new_module(study, rocload_path_name(path), ROCLOAD_BROKEN);
    const char *reason;
    char identity[ROCLOAD_IDENTITY_MAX];

    rocload_spend(study, COST);
    module->path = rocload_print(study, "%s", path);
    reason = keep_open(module);
    if (reason) {
        module->fault_kind = "unreadable";
        module->fault = rocload_print(study, "unreadable: %s", reason);
        return module;
    }
    /* No import is looked up by a name with a slash, so identities can share the table of names. */
    if (rocload_host_identity(&module->file, identity) && rocload_known(study, identity))
        return rocload_known(study, identity);
    rocload_bind(study, identity, module);
    read_headers(module);
    return module;
}
