/* The report as JSON. */
#include "doctor.h"
#include "writer.h"

typedef void item_printer(rocload_output *out, const void *item);

/* An item a line, each after `indent`. */
static void put_items(rocload_output *out, const char *before, const rocload_list *items,
                      item_printer *print, const char *indent)
{
    rocload_put(out, before);
    rocload_put(out, "[");
    for (size_t i = 0; i < items->count; i++) {
        rocload_put(out, i ? ",\n" : "\n");
        rocload_put(out, indent);
        print(out, items->items[i]);
    }
    rocload_put(out, "]");
}

static void put_problem_item(rocload_output *out, const void *item)
{
    const rocload_problem *problem = (const rocload_problem *)item;

    rocload_put_string(out, "{\"kind\": ", problem->kind);
    rocload_put_string(out, ", \"severity\": ", problem->is_error ? "error" : "warning");
    rocload_put_string(out, ", \"message\": ", problem->message);
    rocload_put_string(out, ", \"fix\": ", problem->fix);
    rocload_put(out, "}");
}

static void put_installation_item(rocload_output *out, const void *item)
{
    const rocload_installation *installation = (const rocload_installation *)item;

    rocload_put_string(out, "{\"root\": ", installation->root);
    rocload_put_string(out, ", \"found_by\": ", installation->found_by);
    rocload_put_string(out, ", \"version\": ", installation->version);
    rocload_put_string(out, ", \"file\": ", installation->file);
    rocload_put_truth(out, ", \"loads\": ", installation->loads);
    put_items(out, ", \"problems\": ", &installation->problems, put_problem_item, "      ");
    rocload_put(out, "}");
}

static void put_result_item(rocload_output *out, const void *item)
{
    const rocload_gpu_result *result = (const rocload_gpu_result *)item;

    rocload_put_string(out, "{\"library\": ", result->library);
    rocload_put_string(out, ", \"path\": ", result->path);
    rocload_put_string(out, ", \"target\": ", result->target);
    rocload_put_string(out, ", \"has_code\": ", rocload_support_answer(result->support));
    rocload_put_string(out, ", \"reason\": ", result->reason);
    rocload_put(out, "}");
}

static void put_advice_item(rocload_output *out, const void *item)
{
    rocload_put_string(out, "", (const char *)item);
}

static void put_gpu_members(rocload_output *out, const rocload_doctor *doctor)
{
    char id[ROCLOAD_TARGET_MAX];

    rocload_put(out, ",\n  \"gpus\": [");
    for (size_t i = 0; i < doctor->machine.count; i++) {
        const rocload_machine_gpu *gpu = &doctor->machine.gpus[i];

        rocload_put(out, i ? "," : "");
        rocload_put_string(out, "\n    {\"target\": ", rocload_target_id(&gpu->device.target, id));
        rocload_put(out, ", \"node\": ");
        rocload_put_number(out, gpu->node);
        rocload_put_truth(out, ", \"overridden\": ", gpu->is_overridden);
        rocload_put(out, "}");
    }
    rocload_put_string(out, "],\n  \"gpu_problem\": ", doctor->gpu_problem);
    if (!doctor->kfd.path) {
        rocload_put(out, ",\n  \"kfd\": null");
        return;
    }
    rocload_put_truth(out, ",\n  \"kfd\": {\"opens\": ", !doctor->kfd.reason);
    rocload_put_string(out, ", \"reason\": ", doctor->kfd.reason);
    rocload_put(out, "}");
}

static void put_variables_member(rocload_output *out, const rocload_list *variables)
{
    rocload_put(out, ",\n  \"variables\": {");
    for (size_t i = 0; i < variables->count; i++) {
        const rocload_variable *variable = (const rocload_variable *)variables->items[i];

        rocload_put_string(out, i ? ",\n    " : "\n    ", variable->name);
        rocload_put_string(out, ": ", variable->value);
    }
    rocload_put(out, "}");
}

size_t rocload_doctor_json(const rocload_doctor *doctor, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);
    const rocload_installation *chosen = doctor->chosen;

    rocload_put_string(
        &out, "{\n  \"rocload\": \"" ROCLOAD_GENERATOR_VERSION "\",\n  \"name\": ", doctor->name);
    rocload_put_string(&out, ",\n  \"system\": ", doctor->system);
    rocload_put_truth(&out, ",\n  \"loads\": ", rocload_doctor_loads(doctor));
    rocload_put_truth(&out, ",\n  \"complete\": ", rocload_doctor_is_complete(doctor));
    put_items(&out, ",\n  \"installations\": ", &doctor->installations, put_installation_item,
              "    ");
    rocload_put_string(&out, ",\n  \"chosen\": ", chosen ? chosen->root : NULL);
    rocload_put_string(&out, ",\n  \"reason\": ", chosen ? doctor->reason : NULL);
    put_items(&out, ",\n  \"problems\": ", &doctor->problems, put_problem_item, "    ");
    put_gpu_members(&out, doctor);
    put_items(&out, ",\n  \"device_code\": ", &doctor->results, put_result_item, "    ");
    rocload_put_string(&out, ",\n  \"device_code_problem\": ", doctor->code_problem);
    put_items(&out, ",\n  \"library_problems\": ", &doctor->library_problems, put_problem_item,
              "    ");
    put_variables_member(&out, &doctor->variables);
    put_items(&out, ",\n  \"advice\": ", &doctor->advice, put_advice_item, "    ");
    rocload_put(&out, "\n}\n");
    return out.length;
}
