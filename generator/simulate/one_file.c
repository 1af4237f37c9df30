/* One file, as a new process would load it. */
#include "tool.h"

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

static void start_program(rocload_module *program)
{
    rocload_analysis *analysis = program->analysis;
    char path[ROCLOAD_PATH_MAX];
    const char *fault;

    rocload_start_program(program);
    if (!analysis->native ||
        !rocload_binary_string(&program->binary, program->demands.interpreter, path, sizeof path))
        return;
    fault = rocload_os_probe(path) == ROCLOAD_OS_ABSENT
                ? "missing"
                : rocload_open_module(analysis, path)->fault;
    if (fault)
        rocload_add_finding(analysis, ROCLOAD_FINDING_MISSING_LOADER, program,
                            rocload_asprintf(analysis->work, "its loader, %s, is %s", path, fault));
}

/* It is opened with RTLD_NOW, by a program that has libc and nothing else. */
static void open_library(rocload_module *library)
{
    rocload_analysis *analysis = library->analysis;
    size_t first;

    analysis->is_secure = 0;
    rocload_start_empty_process(analysis);
    first = analysis->mapped.count;
    rocload_map_by_path(library);
    rocload_complete_load(library, first, 0);
}

/* A bare name that the working directory lacks means the tree's file. */
static void find_subject_in_tree(rocload_analysis *analysis)
{
    const char *name = analysis->subject;
    const char *path;

    if (!analysis->root || rocload_path_name(name) != name ||
        rocload_os_probe(name) != ROCLOAD_OS_ABSENT)
        return;
    analysis->format = rocload_format_of_name(name);
    path = analysis->format ? rocload_find_in_tree(analysis, name) : NULL;
    if (path)
        analysis->subject = path;
}

static void simulate_file(void *context)
{
    rocload_analysis *analysis = context;
    char folder[ROCLOAD_PATH_MAX];
    rocload_module *module;

    start_with_tool(analysis);
    find_subject_in_tree(analysis);
    /* The name itself stays as it is: a link's own folder is its $ORIGIN. */
    if (rocload_os_resolve(rocload_folder_of(analysis, analysis->subject), folder) > 0 &&
        rocload_path_join(folder, folder, rocload_path_name(analysis->subject)))
        analysis->subject = rocload_strdup(analysis->work, folder);
    choose_target(analysis);
    analysis->is_secure = analysis->native && rocload_host_runs_securely(analysis->subject);
    rocload_read_environment(analysis);
    module = rocload_open_module(analysis, analysis->subject);
    module->is_checked = module->is_by_path = 1;
    if (module->state == ROCLOAD_READABLE && module->binary.image.program)
        start_program(module);
    else
        open_library(module);
    finish_with_tool(analysis);
}

void rocload_analyze_file(rocload_analysis *analysis, const char *path, const char *const *folders,
                          size_t folder_count, const char *root, const char *family)
{
    analysis->subject = path;
    analysis->folders = folders;
    analysis->folder_count = folder_count;
    analysis->root = root;
    analysis->family = family;
    rocload_run_analysis(analysis, simulate_file, analysis);
}
