/* The commands, one to a file, and the steps that they share. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "graph.h"
#include "options.h"
#include "output.h"
#include "scan.h"
#include "simulate.h"

extern const struct command generate_command, scan_command, check_command, needs_command,
    order_command, graph_command, explain_command, doctor_command, load_command, targets_command,
    bundle_command, stubs_command;

/* From a manifest to its graphs and tables */

/* A manifest that has been read, linked and ordered. */
struct input {
    struct manifest *manifest;
    struct graph *graphs[PLATFORM_COUNT];
    const rocload_table *tables[PLATFORM_COUNT]; /* from build_tables() */
};

/* Reports every fault, cycles on `platforms` too, and returns whether there was none. `rescan` is
 * NULL, or the scan that is about to rewrite the manifest. */
bool read_input(struct input *input, const char *path, unsigned platforms,
                const struct scan_options *rescan);
/* Warns of import cycles if `warn` is set. A graph with an error is left out. */
bool build_graphs(struct input *input, unsigned platforms, bool warn);

/* Makes the tables of `platforms`, portable ones with --portable. `wanted` is as for table_build().
 * Reports every fault, and returns whether there was none. */
bool build_tables(struct input *input, const struct arguments *arguments, unsigned platforms,
                  const number_vector *wanted);

/* The nodes of the operands after the first. Reports unknown names. */
number_vector named_nodes(const struct manifest *manifest, const struct arguments *arguments);

/* Warns of each wheel of another GPU family that a preload of these nodes would take. */
void check_family(const rocload_table *table, number_vector nodes, const char *root,
                  const char *family);

/* Makes `table` the one that the runtime in this program works on. */
void use_table(const rocload_table *table);

/* What the flags mean */

/* The platform of --platform, or else this machine's. */
enum platform one_platform(const struct arguments *arguments);
/* The platform of --platform as a set, or else `otherwise`. */
unsigned platform_set(const struct arguments *arguments, unsigned otherwise);

/* Whether --format is json. */
bool wants_json(const struct arguments *arguments);

/* The GPU family of --family, or else the environment's, or "". */
const char *chosen_family(const struct arguments *arguments);

/* That of --prefix, or the default. NULL if it will not do, which it reports as wrong usage. */
const char *read_prefix(const struct arguments *arguments);

/* Reads each --gpu. Returns false if one is no GPU's target, which it reports as wrong usage. */
bool read_gpus(const struct arguments *arguments, gpu_vector *gpus);

/* Fills in what `scan` and `check` have in common. Returns -1, or the status to exit with. */
int read_scan_options(const struct arguments *arguments, string_vector roots,
                      struct scan_options *options);

/* How a command ends */

/* Whether there has been no error; and with --strict, no warning, which it then reports as one. */
bool has_passed(const struct arguments *arguments);

/* Writes the outputs, unless one is among `inputs` or is the `manifest`, which may be NULL. Returns
 * the status to exit with. */
int finish_outputs(const struct arguments *arguments, output_vector outputs, struct map inputs,
                   const char *manifest);

/* The same for files of the folder --out, with a --depfile that makes its file `target`
 * from `inputs` and the first operand. */
int finish_folder(const struct arguments *arguments, output_vector outputs, const char *target,
                  string_vector inputs);

/* Prints an analysis's report, as JSON or as text with colour where that is wanted. */
void print_analysis(rocload_analysis *analysis, bool json, bool all, FILE *stream);
/* An analysis, or the end of the program. */
rocload_analysis *new_analysis(void);

#endif
