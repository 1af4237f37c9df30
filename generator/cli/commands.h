/* The commands, and the steps that they share. A command that reports an error has failed. Those
 * steps that give nothing to go on with end the program themselves. */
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

/* What `scan` and `check` have in common. */
struct scan_options read_scan_options(const struct arguments *arguments, string_vector roots);

/* Writes the outputs. It stops if there has been an error, if the writing fails, or if one of them
 * is among `inputs` or is the `manifest`, which may be NULL. */
void write_or_stop(const struct arguments *arguments, output_vector outputs, struct map inputs,
                   const char *manifest);

#endif
