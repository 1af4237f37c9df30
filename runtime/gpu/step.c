#include "step.h"

#include <string.h>

/* The runtime cannot decompress, but the scan that made a fixed table could. Returns why the table
 * is of no help, or NULL. */
static const char *use_recorded_targets(const rocload_table *table,
                                        const rocload_recorded *recorded,
                                        const rocload_library *library, rocload_code *code)
{
    rocload_targets targets;
    rocload_target target;

    if (table->finder)
        return "its device code is compressed; rocload targets can read it";
    while (recorded->targets && recorded->library != rocload_index_of(table, library))
        recorded++;
    if (!recorded->targets)
        return "its device code is compressed, and the table was not scanned with --targets";
    if (recorded->code_hash[0] && strcmp(recorded->code_hash, code->hash) != 0)
        return "its device code is compressed, and is another build than the table was scanned "
               "from";
    memset(&targets, 0, sizeof targets);
    for (const char *const *id = recorded->targets; *id; id++)
        if (rocload_parse_target(*id, &target))
            rocload_add_target(&targets, &target);
    rocload_add_bundle(code, &targets);
    code->is_from_table = 1;
    return NULL;
}

void rocload_read_step(rocload_gpu_reader *reader, const rocload_table *table,
                       const rocload_recorded *recorded, const rocload_step *step,
                       rocload_gpu_library *library)
{
    library->path = step->path;
    library->folder = step->folder;
    library->data = step->data;
    rocload_read_code(reader, step->path, &library->code, NULL, NULL);
    if (library->code.needs_decoder)
        library->code.unknown =
            use_recorded_targets(table, recorded, step->library, &library->code);
}
