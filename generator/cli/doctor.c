#include "commands.h"

#include "device.h"
#include "doctor.h"
#include "linking.h"
#include "manifest.h"
#include "portable.h"
#include "sources.h"

#include <string.h>

/* The portable table of the shipped rocm.json. What lies beside rocload is not beside any other
 * program, so its roots under $ORIGIN are left out. */
static const rocload_table *build_shipped_table(enum platform platform)
{
    struct buffer text = {0};
    struct manifest *manifest;
    string_vector roots = {0};

    buffer_add(&text, embedded_text("manifests/rocm.json"));
    manifest = manifest_parse("rocm.json", text);
    for (size_t i = 0; i < manifest->roots.count; i++)
        if (!rocload_match("$ORIGIN*", manifest->roots.items[i], 0))
            PUSH(roots, manifest->roots.items[i]);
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

static int run_doctor(const struct arguments *arguments)
{
    rocload_options options = {.root = flag_value(arguments, FLAG_ROOT),
                               .family = flag_value(arguments, FLAG_FAMILY)};
    gpu_vector gpus = {0};
    rocload_doctor *doctor;
    bool loads;

    if (!read_gpus(arguments, &gpus))
        return EXIT_USAGE;
    doctor = require_memory(rocload_doctor_new(build_shipped_table(one_platform(arguments)),
                                               "amdhip64", &options, ROCLOAD_EMPTY_PROGRAM));
    rocload_examine(doctor);
    rocload_examine_code(
        doctor, &(rocload_code_query){gpus.items, gpus.count,
                                      &(rocload_gpu_reader){.decode = zstd_decoder()}, NULL});
    print_report(doctor, wants_json(arguments));
    loads = rocload_doctor_loads(doctor);
    rocload_doctor_free(doctor);
    return loads ? EXIT_OK : EXIT_INPUT;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .flags = HAS(FLAG_ROOT) | HAS(FLAG_FAMILY) | HAS(FLAG_GPU) | HAS(FLAG_REPORT),
    .summary = "Report on this machine's ROCm installations and GPUs, and say what to do",
    .example = "--gpu gfx1100",
    .run = run_doctor,
};
