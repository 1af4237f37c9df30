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

static rocload_gpu_step *read_step_code(rocload_gpu_reader *reader, const rocload_plan *plan,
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
    read->is_target = step == plan->target;
    read->library.path = step->path;
    read->library.folder = step->folder;
    read->library.data = step->data;
    read->library.code = code;
    return read;
}

static void mark_relied_on(rocload_plan *plan)
{
    rocload_list found = {NULL, 0, 0};

    plan->mark++;
    ROCLOAD_FOR_EACH (const rocload_step *, step, plan->steps)
        if (step->need & ROCLOAD_ASKED_FOR)
            rocload_append(plan->work, &found, step);
    ROCLOAD_FOR_EACH (rocload_step *, step, found) {
        if (!step->path || step->mark == plan->mark)
            continue;
        step->mark = plan->mark;
        ROCLOAD_FOR_EACH (const rocload_link *, link, step->links)
            if (link->to->path && rocload_relies_on(step->path, link->to->path) &&
                (rocload_has_import(step, link->to->file) ||
                 !(link->flags & (ROCLOAD_IS_OPTIONAL | ROCLOAD_IS_OPENED))))
                rocload_append(plan->work, &found, link->to);
    }
}

rocload_list rocload_read_steps(rocload_gpu_reader *reader, rocload_plan *plan,
                                const rocload_recorded *recorded, int relied_on)
{
    rocload_list steps = {NULL, 0, 0};

    mark_relied_on(plan);
    for (size_t i = plan->steps.count; i-- > 0;) {
        const rocload_step *step = rocload_step_at(&plan->steps, i);
        const rocload_gpu_step *read = step->path && (step->mark == plan->mark) == relied_on
                                           ? read_step_code(reader, plan, recorded, step)
                                           : NULL;

        if (read)
            rocload_append(plan->work, &steps, read);
    }
    return steps;
}
