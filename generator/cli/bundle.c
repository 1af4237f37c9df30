/* bundle: the command that copies what some names need. */
#include "commands.h"

#include "bundle.h"
#include "device.h"
#include "files.h"
#include "names.h"
#include "overlay.h"

/* Several roots count as one, as they do for a scan. Returns the path that stands for them. */
static const char *mount_roots(string_vector roots)
{
    string_vector real = {0};

    distinct_roots(roots, &real);
    overlay_mount(real);
    return real.count > 0 ? real.items[0] : NULL;
}

static const char *spell_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;

    for (; size >= 1024 && unit + 1 < ROCLOAD_COUNT(units); unit++)
        size /= 1024;
    return format_string("%.1f %s", size, units[unit]);
}

/* The libraries among the data. */
static string_vector list_plugins(const struct bundle_request *request)
{
    string_vector paths = {0};

    FOR_EACH (struct bundle_item, item, request->contents)
        if (!item.is_library && item.status.kind == ROCLOAD_OS_FILE &&
            rocload_format_of_name(rocload_path_name(item.place)))
            PUSH(paths, item.source);
    return paths;
}

/* Warns of each library that may not run on one of the GPUs. */
static void warn_of_gpus(const struct bundle_request *request)
{
    FOR_EACH_ADDRESS (const rocload_step *, step, request->libraries)
        if (request->gpus.count > 0)
            report_entry_support(read_device_code(step->path, step->folder, step->library->data),
                                 step->library->name, request->gpus, SEVERITY_WARNING);
}

/* Names what the libraries will open outside the bundle. */
static void note_outside_reads(const struct bundle_request *request)
{
    FOR_EACH_ADDRESS (const rocload_step *, step, request->libraries) {
        string_vector reads = list_outside_reads(step->path);

        FOR_EACH (const char *, what, reads)
            note("rocload: note: from the user's machine, \"%s\" opens %s", step->library->name,
                 what);
    }
}

static void run_bundle(const struct arguments *arguments)
{
    enum platform platform = one_platform(arguments);
    struct bundle_request request = {.out = flag_value(arguments, FLAG_OUT),
                                     .family = flag_value(arguments, FLAG_FAMILY),
                                     .gpus = read_gpus(arguments),
                                     .force = flag_value(arguments, FLAG_FORCE)};
    struct bundle_totals totals;
    string_vector from_machine = {0};
    const char *overlap;

    request.graph = read_input(arguments, ONLY(platform)).graphs[platform];
    request.names = named_nodes(request.graph->manifest, arguments);
    request.root = mount_roots(arguments->values[FLAG_ROOTS]);
    manifest_require_files(request.graph->manifest, ONLY(platform));
    stop_on_error();
    request.table = table_build(request.graph, &request.names);
    stop_on_error();
    check_family(request.table, request.names, request.root, chosen_family(arguments));
    warn_of_unchosen_data(request.graph);
    bundle_list(&request);
    if (error_count() == 0)
        from_machine = check_bundle(request.graph, request.table, request.names, request.libraries,
                                    list_plugins(&request), request.root, request.family);
    warn_of_gpus(&request);
    stop_unless_passed(arguments);
    overlap = bundle_find_overlap(&request);
    if (overlap)
        usage_error(arguments->command,
                    "one of %s and the source %s lies in the other; choose another folder",
                    request.out, overlap);
    if (!bundle_write(&request, &totals))
        return;
    if (from_machine.count > 0)
        note("rocload: note: the user's machine must have %s", join_strings(from_machine, ", "));
    note_outside_reads(&request);
    print_line("%s: %s, %s; %lu copied, %lu removed", request.out, count_of(totals.files, "file"),
               spell_size(totals.bytes), (unsigned long)totals.copied,
               (unsigned long)totals.removed);
    stop_unless_passed(arguments);
}

const struct command bundle_command = {
    .name = "bundle",
    .operands = "MANIFEST NAME...",
    .required_operands = 2,
    .flags = HAS(FLAG_ROOTS) | HAS(FLAG_OUT) | HAS(FLAG_GPU) | HAS(FLAG_PLATFORM) |
             HAS(FLAG_FAMILY) | HAS(FLAG_STRICT) | HAS(FLAG_FORCE),
    .required_flags = HAS(FLAG_ROOTS) | HAS(FLAG_OUT),
    .summary = "Copy what these names need, with its data, so that the same table loads the copy",
    .example = "mine.json rocblas --root /opt/rocm --out dist/rocm --gpu gfx1100",
    .run = run_bundle,
};
