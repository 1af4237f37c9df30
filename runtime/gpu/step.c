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

static int has_data_rule(const char *path)
{
    return rocload_find_data_rule(path, ROCLOAD_TENSILE_FILES) ||
           rocload_find_data_rule(path, ROCLOAD_MIOPEN_DATABASES);
}

rocload_gpu_step *rocload_read_step(rocload_gpu_reader *reader, const rocload_plan *plan,
                                    const rocload_recorded *recorded, const rocload_step *step)
{
    rocload_gpu_step *read;
    rocload_code code;

    rocload_read_code(reader, step->path, &code, NULL, NULL);
    if (code.needs_decoder)
        code.unknown = use_recorded_targets(plan->request->table, recorded, step->library, &code);
    if (!code.bundles && !code.unknown && !(step->data && step->data->key) &&
        !has_data_rule(step->path))
        return NULL;
    read = ROCLOAD_NEW(plan->work, rocload_gpu_step, 1);
    read->step = step;
    read->library.path = step->path;
    read->library.folder = step->folder;
    read->library.data = step->data;
    read->library.code = code;
    return read;
}
