/* One file or one preload, as a new process would load it. */
#include "tool.h"

#include <stdbool.h>
#include <string.h>

/* x86-64 runs 32-bit programs too, on both systems. */
static bool is_for_32_bit_mode(const rocload_analysis *analysis, const rocload_image *image)
{
    return image->program && strcmp(rocload_machine_name(analysis->machine), "x86-64") == 0 &&
           strcmp(rocload_machine_name(image->machine), "x86") == 0;
}

/* The format and the machine are this machine's, unless the file is of the other format or mode. */
static void choose_target(rocload_analysis *analysis)
{
    rocload_block block;
    rocload_cache cache = {&block, 1, ROCLOAD_USUAL_FUEL, 0};
    rocload_binary binary;
    const rocload_image *image = &binary.image;
    rocload_os_file file;

    rocload_use_host(analysis);
    if (rocload_os_open(analysis->subject, &file))
        return;
    block.owner = 0;
    /* Only its dynamic section tells a position-independent program from a library. */
    if (!rocload_image_open(&binary.image, rocload_os_read, &file, file.size, &cache) &&
        image->format == ROCLOAD_ELF)
        rocload_elf_open(&binary);
    rocload_os_close(&file);
    if (image->format == ROCLOAD_NO_FORMAT ||
        (image->format == analysis->format && !is_for_32_bit_mode(analysis, image)))
        return;
    /* glibc's cache serves both modes, but Windows has other system folders for each. */
    analysis->native = image->format == ROCLOAD_ELF && analysis->format == ROCLOAD_ELF;
    analysis->format = image->format;
    analysis->machine = image->machine;
    analysis->word = image->word;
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

static bool is_in_wheel(const char *path)
{
    return rocload_match("*" ROCLOAD_WHEEL_START "*", path, 0);
}

/* A binding may bring its own build of one of the root's libraries. Whichever loads first then
 * stands in for the other. In site-packages, the binding may lie beside the wheels. */
static void check_own_copy(const rocload_module *own)
{
    rocload_analysis *analysis = own->analysis;
    const char *name = own->soname ? own->soname : rocload_path_name(own->path);
    const rocload_list *tree = rocload_tree(analysis);
    bool is_in_root = rocload_is_within(own->path, analysis->root);

    if (own->other_copy || rocload_is_common(analysis->format, name) || is_in_wheel(own->path))
        return;
    ROCLOAD_FOR_EACH (const char *, path, *tree) {
        const rocload_module *other =
            rocload_same_name(analysis->format, rocload_path_name(path), name) &&
                    (!is_in_root || is_in_wheel(path))
                ? rocload_open_module(analysis, path)
                : own;

        if (other != own && !other->fault) {
            rocload_report_on(
                own, ROCLOAD_FINDING_OWN_COPY,
                "%s is another build than the root's, and a process can have only one", name)
                ->other_path = path;
            return;
        }
    }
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
    ROCLOAD_FOR_EACH (const rocload_module *, each, analysis->mapped)
        if (analysis->root && each->is_checked && each->state == ROCLOAD_READABLE &&
            each != analysis->program)
            check_own_copy(each);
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

/* Check mode: a preload, and then the consumers that count on it */

static void load_consumer(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    size_t first = analysis->mapped.count;

    if (module->is_mapped)
        return;
    module->is_consumer = 1;
    module->skips_binding = !analysis->check_mode->loads_alone;
    rocload_map(module, NULL);
    rocload_complete_load(module, first, 0);
}

/* Steps `version`, from zero, to the next that `module` needs of the library `name` and that
 * `provider` lacks; and describes it in `symbol`. */
static int next_lacking_version(rocload_module *module, const char *name, rocload_module *provider,
                                rocload_version *version, rocload_symbol *symbol)
{
    while (rocload_elf_next_version(&module->binary, version)) {
        rocload_elf_name_version(&module->binary, version, symbol);
        if (strcmp(symbol->provider, name) == 0 && rocload_lacks_version(provider, symbol))
            return 1;
    }
    return 0;
}

/* `importer` needs a `version` of the tree's `own` C++ runtime that the `consumer`'s copy lacks. */
static void report_old_runtime(const rocload_module *consumer, const rocload_module *copy,
                               const rocload_module *own, const rocload_module *importer,
                               const char *version)
{
    rocload_analysis *analysis = copy->analysis;
    int is_new;
    rocload_finding *finding =
        rocload_find_or_add(ROCLOAD_FINDING_NEWER_THAN_CONSUMER, copy, &is_new);

    if (is_new) {
        finding->message = rocload_asprintf(
            analysis->work,
            "%s may load this machine's %s before the preload, and that lacks a version that %s "
            "needs",
            consumer->name, own->name, importer->name);
        finding->importer = importer;
        finding->other_path = own->path;
        finding->advice_from = rocload_type_of(ROCLOAD_FINDING_SHADOWED_IN_CXX_PROGRAM);
    }
    rocload_add_symbol(analysis, finding, version, finding->importer == importer ? NULL : importer);
}

/* A consumer that links the C++ runtime may have the machine's loaded before the tree's can be. */
static void check_runtime(rocload_module *consumer, const rocload_module *own)
{
    rocload_analysis *analysis = consumer->analysis;
    rocload_module *copy = machine_copy(consumer, own->name);

    for (size_t i = 0; copy && copy != own && i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);
        rocload_version version = {0, 0, 0, 0};
        rocload_symbol symbol;

        while (module->step && module->state == ROCLOAD_READABLE &&
               next_lacking_version(module, own->name, copy, &version, &symbol))
            report_old_runtime(consumer, copy, own, module, symbol.version);
    }
}

/* Any consumer may ask for any preload, whatever its own list is. */
static void check_runtimes(rocload_analysis *analysis)
{
    const rocload_check_mode *mode = analysis->check_mode;

    ROCLOAD_FOR_EACH (const rocload_module *, own, analysis->mapped) {
        const char *path;

        if (!own->step || !rocload_is_compiler_runtime(ROCLOAD_ELF, own->name))
            continue;
        for (size_t j = 0; (path = mode->importer_at(mode->context, own->name, j)) != NULL; j++)
            check_runtime(rocload_open_module(analysis, path), own);
    }
}

static void simulate_check(void *context)
{
    rocload_analysis *analysis = context;

    start_with_tool(analysis);
    rocload_read_environment(analysis);
    rocload_open_steps(analysis);
    rocload_simulate_preload(analysis);
    for (size_t i = 0; i < analysis->check_mode->consumer_count; i++)
        load_consumer(rocload_open_module(analysis, analysis->check_mode->consumers[i]));
    if (analysis->glibc.version && analysis->check_mode->loads_alone &&
        analysis->check_mode->importer_at)
        check_runtimes(analysis);
    finish_with_tool(analysis);
}

void rocload_analyze_preload(rocload_analysis *analysis, rocload_plan *plan,
                             const rocload_check_mode *mode)
{
    analysis->subject = plan->target->name;
    analysis->format = mode->format;
    analysis->machine = mode->machine;
    analysis->word = mode->word;
    analysis->check_mode = mode;
    analysis->is_for_builder = 1;
    analysis->plan = plan;
    analysis->root = plan->root->path;
    plan->work = analysis->work;
    analysis->family = plan->request->options.family;
    rocload_run_analysis(analysis, simulate_check, analysis);
}
