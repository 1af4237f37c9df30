/* explain, doctor and load: the commands that say whether something loads, and why not. */
#include "commands.h"

#include "device.h"
#include "doctor.h"
#include "manifest.h"
#include "overlay.h"
#include "system.h"

static rocload_analysis *new_analysis(void)
{
    return require_memory(rocload_analysis_new(ROCLOAD_USUAL_FUEL));
}

/* As JSON, or as text with colour where that is wanted. */
static void print_analysis(rocload_analysis *analysis, bool json, bool all, FILE *stream)
{
    size_t (*print)(rocload_analysis *, unsigned, char *, size_t) =
        json ? rocload_analysis_json : rocload_analysis_text;
    char setting[2];
    bool colour =
        system_is_terminal(stream) && rocload_os_variable("NO_COLOR", setting, sizeof setting) == 0;
    unsigned show = (all ? ROCLOAD_SHOW_ALL : 0U) | (colour ? ROCLOAD_SHOW_COLOUR : 0U);
    size_t size = print(analysis, show, NULL, 0) + 1;
    char *text = arena_allocate(size);

    print(analysis, show, text, size);
    fputs(text, stream);
}

static void run_explain(const struct arguments *arguments)
{
    const char *root = flag_value(arguments, FLAG_TREE);
    string_vector folders = arguments->values[FLAG_PATH];
    char resolved[ROCLOAD_PATH_MAX];
    rocload_analysis *analysis;
    bool loads;

    if (root && !require_root(root))
        return;
    FOR_EACH (const char *, folder, folders)
        if (rocload_os_probe(folder) != ROCLOAD_OS_FOLDER)
            warn_at(NOWHERE, "--path %s is not a folder", folder);
    analysis = new_analysis();
    rocload_analyze_file(analysis, arguments->operands.items[0], folders.items, folders.count,
                         root && rocload_os_resolve(root, resolved) > 0 ? resolved : root,
                         chosen_family(arguments));
    print_analysis(analysis, wants_json(arguments), flag_value(arguments, FLAG_ALL), stdout);
    loads = rocload_analysis_loads(analysis);
    rocload_analysis_free(analysis);
    finish(loads ? EXIT_OK : EXIT_INPUT);
}

const struct command explain_command = {
    .name = "explain",
    .operands = "FILE",
    .required_operands = 1,
    .flags = HAS(FLAG_PATH) | HAS(FLAG_TREE) | HAS(FLAG_FAMILY) | HAS(FLAG_ALL) | HAS(FLAG_REPORT),
    .summary = "Say why an ELF or PE file will not load, without running it",
    .example = "_rocm_sdk_libraries/bin/MIOpen.dll --root .",
    .run = run_explain,
};

/* The portable table of the shipped rocm.json. What lies beside rocload is not beside any other
 * program, so its roots under $ORIGIN are left out. */
static const rocload_table *build_shipped_table(enum platform platform)
{
    struct buffer text = {0};
    struct manifest *manifest;
    string_vector roots = {0};

    buffer_add(&text, "{\"extends\": \"rocm\"}");
    manifest = manifest_parse("doctor", text);
    FOR_EACH (const char *, root, manifest->roots)
        if (!rocload_match("$ORIGIN*", root, 0))
            PUSH(roots, root);
    manifest->roots = roots;
    manifest_link(manifest, false);
    return portable_table_build(manifest, platform, NULL);
}

static void print_report(const rocload_doctor *doctor, bool json)
{
    size_t (*print)(const rocload_doctor *, char *, size_t) =
        json ? rocload_doctor_json : rocload_doctor_text;
    size_t size = print(doctor, NULL, 0) + 1;
    char *text = arena_allocate(size);

    print(doctor, text, size);
    fputs(text, stdout);
}

static void run_doctor(const struct arguments *arguments)
{
    rocload_options options = {.root = flag_value(arguments, FLAG_ROOT),
                               .family = flag_value(arguments, FLAG_FAMILY)};
    gpu_vector gpus = read_gpus(arguments);
    rocload_doctor *doctor = require_memory(rocload_doctor_new(
        build_shipped_table(one_platform(arguments)), "amdhip64", &options, ROCLOAD_EMPTY_PROGRAM));
    bool loads;

    rocload_examine(doctor);
    rocload_examine_code(
        doctor, &(rocload_code_query){gpus.items, gpus.count,
                                      &(rocload_gpu_reader){.decode = zstd_decoder()}, NULL});
    print_report(doctor, wants_json(arguments));
    loads = rocload_doctor_loads(doctor);
    rocload_doctor_free(doctor);
    finish(loads ? EXIT_OK : EXIT_INPUT);
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .flags = HAS(FLAG_ROOT) | HAS(FLAG_FAMILY) | HAS(FLAG_GPU) | HAS(FLAG_REPORT),
    .summary = "Report on this machine's ROCm installations and GPUs, and say what to do",
    .example = "--gpu gfx1100",
    .run = run_doctor,
};

static void print_event(void *context, rocload_event event, const char *name, const char *detail)
{
    (void)context;
    print_line("%-8s%s: %s", rocload_event_name(event), name, detail);
    fflush(stdout); /* the next library's constructor may crash */
}

/* After a success too, there may be warnings of what will fail later. */
static void load_one(const char *name, const rocload_options *options)
{
    rocload_error error;
    bool loaded = rocload_preload(name, options, &error) == ROCLOAD_OK;
    rocload_analysis *analysis = new_analysis();

    if (!loaded)
        error_at(NOWHERE, "%s", error.message);
    rocload_analyze_call(analysis, rocload_get_table(), &error);
    print_analysis(analysis, false, false, stderr);
    rocload_analysis_free(analysis);
}

static void run_load(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    rocload_options options = {.root = flag_value(arguments, FLAG_ROOT),
                               .family = flag_value(arguments, FLAG_FAMILY),
                               .trace = print_event};
    struct input input = read_input(arguments, ONLY(platform));
    number_vector names = named_nodes(input.manifest, arguments);
    const rocload_table *table;

    build_tables(&input, arguments, ONLY(platform), &names);
    table = input.tables[platform];
    use_table(table);
    if (!table->finder)
        check_family(table, names, flag_value(arguments, FLAG_ROOT), chosen_family(arguments));
    FOR_EACH (unsigned, node, names)
        load_one(table->libraries[node].name, &options);
}

const struct command load_command = {
    .name = "load",
    .operands = "MANIFEST NAME...",
    .required_operands = 2,
    .flags = HAS(FLAG_ROOT) | HAS(FLAG_FAMILY) | HAS(FLAG_PORTABLE),
    .summary = "Preload with the real runtime, report each file, and explain a failure",
    .example = "mine.json amdhip64 --root /opt/rocm",
    .run = run_load,
};
