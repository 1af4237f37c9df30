/* Studies of files: one as a new process would load it, or a set among themselves. */
#include "internal.h"

#include <string.h>

void rocload_use_host(rocload_study *study)
{
    study->native = 1;
    study->format = ROCLOAD_OS_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF;
    study->machine = rocload_os_machine();
    study->word = sizeof(void *);
}

static int is_judged(const rocload_module *module)
{
    return module->judged && module->standing == ROCLOAD_READABLE;
}

void rocload_judge(rocload_study *study)
{
    for (size_t i = 0; i < study->queue.count; i++) {
        rocload_module *module = rocload_module_at(&study->queue, i);

        rocload_resolve(study); /* a forwarder may have added to the queue */
        if (is_judged(module) && study->format == ROCLOAD_ELF)
            rocload_judge_symbols(module);
        else if (is_judged(module))
            rocload_judge_exports(module);
    }
    for (size_t i = 0; i < study->queue.count; i++) {
        rocload_module *module = rocload_module_at(&study->queue, i);

        if (is_judged(module))
            rocload_judge_later(module);
        rocload_spend(study, 0);
        if (is_judged(module) && module->binary.image.failed) {
            module->fault = ROCLOAD_BAD_TABLES;
            rocload_report_unusable(module);
        }
    }
}

/* The format and the machine come from the file, or from this machine if it is of its format. */
static void choose_target(rocload_study *study)
{
    rocload_block block;
    rocload_cache cache = {&block, 1, ROCLOAD_USUAL_FUEL, 0};
    rocload_image image;
    rocload_os_file file;

    rocload_use_host(study);
    if (rocload_os_open(study->subject, &file))
        return;
    block.owner = 0;
    rocload_image_open(&image, rocload_os_read, &file, file.size, &cache);
    rocload_os_close(&file);
    if (image.format == ROCLOAD_NO_FORMAT || (image.format == study->format && !study->sealed))
        return;
    study->native = 0;
    study->format = image.format;
    study->machine = image.machine;
    study->word = image.word;
}

/* A library is loaded into a program that has libc, and nothing else. */
static void add_plain_program(rocload_study *study)
{
    rocload_module *program = rocload_new_module(study, "", ROCLOAD_ASSUMED);

    if (study->native && study->format == ROCLOAD_ELF && !rocload_host_is_musl())
        rocload_add(study, &study->globals, rocload_import(program, "libc.so.6"));
}

static void check_interpreter(rocload_module *program)
{
    rocload_study *study = program->study;
    char path[ROCLOAD_OS_PATH];

    if (study->native &&
        rocload_binary_string(&program->binary, program->binary.elf.interpreter, path,
                              sizeof path) &&
        rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        rocload_report(study, "missing", program,
                       rocload_print(study, "its loader, %s, is missing", path),
                       "install the C library that it was built for");
}

static void examine_file(rocload_study *study, const void *unused)
{
    char folder[ROCLOAD_OS_PATH];
    rocload_module *module;

    (void)unused;
    /* The name itself stays as it is: a link's own folder is its $ORIGIN. */
    if (rocload_os_resolve(rocload_folder_of(study, study->subject), folder) > 0 &&
        rocload_path_join(folder, folder, rocload_path_name(study->subject)))
        study->subject = rocload_print(study, "%s", folder);
    choose_target(study);
    module = rocload_open_module(study, study->subject);
    if (module->standing == ROCLOAD_READABLE && module->binary.image.program) {
        study->program = module;
        if (rocload_os_resolve(module->path, folder) >
            0) /* but a program's is that of its target */
            module->path = rocload_print(study, "%s", folder);
        rocload_add(study, &study->globals, module);
        check_interpreter(module);
    }
    rocload_load_top(module);
    if (!study->program)
        add_plain_program(study);
    rocload_judge(study);
}

void rocload_study_file(rocload_study *study, const char *path, const char *const *folders,
                        size_t folder_count, const char *root, const char *family)
{
    study->subject = path;
    study->folders = folders;
    study->folder_count = folder_count;
    study->root = root;
    study->family = family;
    rocload_run(study, examine_file, NULL);
}

struct file_set {
    const rocload_member *members;
    size_t count;
};

static void add_consumer(rocload_module *module)
{
    rocload_module *namesake =
        rocload_known(module->study, module->soname ? module->soname : module->name);

    if (module->reached)
        return;
    if (namesake)
        namesake->consumer_has_own = 1;
    module->is_consumer = 1;
    rocload_reach(module, NULL);
}

static void examine_set(rocload_study *study, const void *argument)
{
    const struct file_set *set = (const struct file_set *)argument;
    rocload_module *library = NULL;

    choose_target(study);
    for (const rocload_member *member = set->members; member < set->members + set->count;
         member++) {
        rocload_module *module = rocload_open_module(study, member->path);

        if (member->role == ROCLOAD_ROLE_LOCAL || member->role == ROCLOAD_ROLE_GLOBAL) {
            library = module;
            module->is_global = member->role == ROCLOAD_ROLE_GLOBAL;
            rocload_load_top(module);
            rocload_bind(study, rocload_path_name(member->path), module);
        } else if (member->role == ROCLOAD_ROLE_CONSUMER) {
            add_consumer(module);
        } else if (library && study->format == ROCLOAD_ELF) {
            rocload_add(study, &library->needs, module);
        }
    }
    rocload_judge(study);
}

void rocload_study_set(rocload_study *study, const rocload_member *members, size_t count)
{
    struct file_set set = {members, count};

    study->subject = count ? members[0].path : "";
    study->sealed = 1;
    if (count)
        rocload_run(study, examine_set, &set);
}
