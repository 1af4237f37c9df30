/* The commands, and the steps that they share. A command that reports an error has failed. Those
 * steps that give nothing to go on with end the program themselves. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "output.h"
#include "scan.h"
#include "simulate.h"

enum { EXIT_OK, EXIT_INPUT, EXIT_USAGE };

enum flag {
    FLAG_OUT,
    FLAG_OUT_FILE,
    FLAG_MANIFEST,
    FLAG_ROOT,
    FLAG_ROOTS,
    FLAG_TREE,
    FLAG_FAMILY,
    FLAG_PLATFORM,
    FLAG_PREFIX,
    FLAG_PORTABLE,
    FLAG_GPU_CHECK,
    FLAG_NO_EXPLAIN,
    FLAG_PYTHON,
    FLAG_LANGUAGE,
    FLAG_SDK_VERSION,
    FLAG_CONSUMER,
    FLAG_ALL_LIBRARIES,
    FLAG_TARGETS,
    FLAG_GPU,
    FLAG_STRICT,
    FLAG_DROP_MISSING,
    FLAG_IMPORTS_ONLY,
    FLAG_ONLY,
    FLAG_ANY_VERSION,
    FLAG_DEPFILE,
    FLAG_DEPFILE_TARGET,
    FLAG_NOT_FOR_MAKE,
    FLAG_FORCE,
    FLAG_PATH,
    FLAG_ALL,
    FLAG_DRAWING,
    FLAG_REPORT,
    FLAG_COUNT
};
#define HAS(flag) (1U << (flag))
_Static_assert(FLAG_COUNT <= 32, "a set of flags needs a wider type");

struct arguments {
    const struct command *command;
    string_vector operands;
    string_vector values[FLAG_COUNT]; /* a switch has "" for its value */
    size_t choices[FLAG_COUNT];       /* a value's position among the flag's choices; else 0 */
};

struct command {
    const char *name;
    const char *operands; /* as the help shows them; "..." at the end allows any more */
    size_t required_operands;
    unsigned flags, required_flags;
    const char *summary, *example;
    void (*run)(const struct arguments *arguments);
};

extern const struct command generate_command, scan_command, check_command, needs_command,
    order_command, graph_command, explain_command, doctor_command, load_command, targets_command,
    bundle_command, stubs_command;

/* Ending the program */

/* Gives up any lock, and ends the program: with `status`, unless standard output has failed. */
_Noreturn void finish(int status);
/* Finishes with EXIT_INPUT if any error has been reported. */
void stop_on_error(void);
/* The same; but first, with --strict, it reports any warnings as an error. */
void stop_unless_passed(const struct arguments *arguments);
/* Reports wrong usage, and finishes with EXIT_USAGE. `command` may be NULL. */
_Noreturn void usage_error(const struct command *command, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);

/* From a manifest to its graphs and tables */

/* A manifest that has been read, linked and ordered. */
struct input {
    struct manifest *manifest;
    struct graph *graphs[PLATFORM_COUNT];
    const rocload_table *tables[PLATFORM_COUNT]; /* from build_tables() */
};

/* Reads and links. It returns even after errors: NULL, if nothing could be read. `rescan` is NULL,
 * or the scan that is about to rewrite the manifest. */
struct manifest *read_manifest(const char *path, const struct scan_options *rescan);
/* Warns of import cycles. A graph with an error is left out, as all are for a NULL manifest. */
struct input build_graphs(struct manifest *manifest, unsigned platforms);
/* Both of those for the first operand. Reports every fault, and then stops if there was one. */
struct input read_input(const struct arguments *arguments, unsigned platforms);

/* Makes the tables of `platforms`, portable ones with --portable, and pure Python's if the manifest
 * `takes_patterns`. `wanted` is as for table_build(). Reports every fault, and then stops if there
 * was one. */
void build_tables(struct input *input, const struct arguments *arguments, unsigned platforms,
                  const number_vector *wanted);

/* The nodes of the operands after the first. Reports unknown names. */
number_vector named_nodes(const struct manifest *manifest, const struct arguments *arguments);

/* Warns of each wheel of another GPU family that a preload of these nodes would take. */
void check_family(const rocload_table *table, number_vector nodes, const char *root,
                  const char *family);

/* Makes `table` the one that the runtime in this program works on. */
void use_table(const rocload_table *table);

/* What the flags mean */

/* NULL if the flag was not given. */
const char *flag_value(const struct arguments *arguments, enum flag flag);

/* The platform of --platform, or else this machine's. */
enum platform one_platform(const struct arguments *arguments);
/* The platform of --platform as a set, or else `otherwise`. */
unsigned platform_set(const struct arguments *arguments, unsigned otherwise);

/* Whether --format is json. */
bool wants_json(const struct arguments *arguments);

/* The GPU family of --family, or else the environment's, or "". */
const char *chosen_family(const struct arguments *arguments);

/* Each --gpu, once. */
gpu_vector read_gpus(const struct arguments *arguments);

/* That of --sdk-version, or NULL. */
const char *sdk_version(const struct arguments *arguments);

/* Writes the outputs, and any --depfile, which says that `target` is made from `inputs`. It stops
 * if there has been an error, if the writing fails, or if an output would replace a file that has
 * been read: one of `inputs`, the `manifest`, which may be NULL, or one of `files_read`. */
void write_or_stop(const struct arguments *arguments, output_vector outputs, const char *target,
                   string_vector inputs, const char *manifest, struct map files_read);

#endif
