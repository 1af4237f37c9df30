/* One file, as a new process would load it. */
#include "internal.h"

/* The format and the machine are this machine's, unless the file is of the other format. */
static void choose_target(rocload_analysis *analysis)
{
    rocload_block block;
    rocload_cache cache = {&block, 1, ROCLOAD_USUAL_FUEL, 0};
    rocload_image image;
    rocload_os_file file;

    rocload_use_host(analysis);
    if (rocload_os_open(analysis->subject, &file))
        return;
    block.owner = 0;
    rocload_image_open(&image, rocload_os_read, &file, file.size, &cache);
    rocload_os_close(&file);
    if (image.format == ROCLOAD_NO_FORMAT || image.format == analysis->format)
        return;
    analysis->native = 0;
    analysis->format = image.format;
    analysis->machine = image.machine;
    analysis->word = image.word;
}

/* A library is loaded into a program that has libc, and nothing else. */
static void add_plain_program(rocload_analysis *analysis)
{
    rocload_module *program = rocload_new_module(analysis, "", ROCLOAD_ASSUMED);

    if (analysis->native && analysis->format == ROCLOAD_ELF && !rocload_host_is_musl())
        rocload_append(analysis, &analysis->globals, rocload_map_import(program, "libc.so.6"));
}

static void add_program(rocload_module *program)
{
    rocload_analysis *analysis = program->analysis;
    char path[ROCLOAD_OS_PATH];

    analysis->program = program;
    rocload_append(analysis, &analysis->globals, program);
    /* Unlike a library's, a program's $ORIGIN is the folder of a link's target. */
    if (rocload_os_resolve(program->path, path) > 0)
        program->path = rocload_asprintf(analysis, "%s", path);
    if (analysis->native &&
        rocload_binary_string(&program->binary, program->binary.elf.interpreter, path,
                              sizeof path) &&
        rocload_os_probe(path) == ROCLOAD_OS_ABSENT)
        rocload_report(analysis, ROCLOAD_FINDING_MISSING_INTERPRETER, program,
                       rocload_asprintf(analysis, "its loader, %s, is missing", path));
}

static void simulate_file(rocload_analysis *analysis, const void *unused)
{
    char folder[ROCLOAD_OS_PATH];
    rocload_module *module;

    (void)unused;
    /* The name itself stays as it is: a link's own folder is its $ORIGIN. */
    if (rocload_os_resolve(rocload_folder_of(analysis, analysis->subject), folder) > 0 &&
        rocload_path_join(folder, folder, rocload_path_name(analysis->subject)))
        analysis->subject = rocload_asprintf(analysis, "%s", folder);
    choose_target(analysis);
    module = rocload_open_module(analysis, analysis->subject);
    if (module->state == ROCLOAD_READABLE && module->binary.image.program)
        add_program(module);
    module->is_checked = 1;
    rocload_map_by_path(module);
    if (!analysis->program)
        add_plain_program(analysis);
    rocload_map_imports(analysis);
    /* A program starts without the functions that it can put off; dlopen is asked for them now. */
    if (analysis->format == ROCLOAD_ELF)
        rocload_bind_elf(module, 0, analysis->program != NULL);
    rocload_finish(analysis);
}

void rocload_analyze_file(rocload_analysis *analysis, const char *path, const char *const *folders,
                          size_t folder_count, const char *root, const char *family)
{
    analysis->subject = path;
    analysis->folders = folders;
    analysis->folder_count = folder_count;
    analysis->root = root;
    analysis->family = family;
    rocload_run(analysis, simulate_file, NULL);
}
