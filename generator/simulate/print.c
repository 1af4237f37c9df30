/* The forms of report that only the tool prints: the tree of modules, the verdict, and JSON. */
#include "doctor.h"
#include "tool.h"

#include <stdarg.h>

/* A module's imports are listed where it first appears. */
static void put_module(rocload_output *out, rocload_module *module, unsigned depth)
{
    enum { DEEPEST = 64 };
    rocload_analysis *analysis = module->analysis;
    int system = rocload_is_system(analysis->format, module->name);
    int repeated = module->mark == analysis->mark;

    module->mark = analysis->mark;
    for (unsigned i = 0; i < depth; i++)
        rocload_put(out, "  ");
    rocload_put_text(out, module->name);
    if (module->path && !repeated) {
        rocload_put(out, " => ");
        rocload_put_text(out, module->path);
    }
    rocload_put(out, " (");
    rocload_put(out, module->state == ROCLOAD_BROKEN    ? (module->path ? "unusable" : "missing")
                     : module->state == ROCLOAD_ASSUMED ? "system"
                     : repeated                         ? "see above"
                                : rocload_machine_name(module->binary.image.machine));
    rocload_put(out, ")\n");
    for (size_t i = 0;
         !repeated && (!system || depth == 0) && depth < DEEPEST && i < module->imports.count; i++)
        put_module(out, rocload_module_at(&module->imports, i), depth + 1);
}

size_t rocload_analysis_text(rocload_analysis *analysis, unsigned show, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);
    const rocload_language *host = analysis->tool ? tool_of(analysis)->host : NULL;

    analysis->mark++;
    for (size_t i = 0; (show & ROCLOAD_SHOW_ALL) && i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        /* The rest are reached only through a forwarder. */
        if (module->is_by_path || (module->mark != analysis->mark && module->is_checked))
            put_module(&out, module, 0);
    }
    rocload_put_findings(&out, analysis, (show & ROCLOAD_SHOW_COLOUR) != 0);
    if (!analysis->in_process && rocload_analysis_loads(analysis)) {
        rocload_put_text(&out, analysis->subject);
        rocload_put(&out, ": nothing found that would stop it from loading");
        rocload_put(&out, host ? " into " : "");
        rocload_put(&out, host ? host->name : "");
        rocload_put(&out, host ? ", whose own symbols are not checked\n" : "\n");
    }
    return out.length;
}

/* JSON */

/* As printf(), but %s is a JSON string, or null for NULL, and %d is true or false. The only other
 * conversion is %u. */
static void put_json(rocload_output *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (; *format; format++) {
        char letter[2] = {*format, '\0'};
        const char *text;

        if (*format != '%') {
            rocload_put(out, letter);
        } else if (*++format == 'd') {
            rocload_put(out, va_arg(arguments, int) ? "true" : "false");
        } else if (*format == 'u') {
            rocload_put_number(out, va_arg(arguments, unsigned));
        } else if ((text = va_arg(arguments, const char *)) != NULL) {
            rocload_put(out, "\"");
            rocload_put_escaped(out, text, rocload_escape_json);
            rocload_put(out, "\"");
        } else {
            rocload_put(out, "null");
        }
    }
    va_end(arguments);
}

static void put_strings(rocload_output *out, const char *key, const rocload_list *texts)
{
    put_json(out, ",\n      %s: [", key);
    for (size_t i = 0; i < texts->count; i++)
        put_json(out, i ? ", %s" : "%s", rocload_text_at(texts, i));
    put_json(out, "]");
}

static void put_problem(rocload_output *out, const rocload_finding *finding)
{
    const char *names[ROCLOAD_CHAIN_MAX];
    rocload_list chain = {(void **)names, rocload_chain(finding, names), 0};

    put_json(out,
             "\n    {\n      \"kind\": %s,\n      \"severity\": %s,\n      \"message\": %s,\n"
             "      \"name\": %s,\n      \"path\": %s,\n      \"other_path\": %s",
             rocload_type_of(finding->id)->kind, finding->is_error ? "error" : "warning",
             finding->message, finding->name, finding->path, finding->other_path);
    put_strings(out, "chain", &chain);
    put_strings(out, "symbols", &finding->symbols);
    put_json(out, ",\n      \"more_symbols\": %u,\n      \"searched\": [",
             (unsigned)finding->more_symbols);
    for (size_t i = 0; i < finding->searched.count; i++) {
        const rocload_search_dir *dir = rocload_dir_at(&finding->searched, i);

        put_json(out, i ? ", " : "");
        put_json(out, "{\"path\": %s, \"via\": %s}", dir->folder,
                 rocload_via_words(finding->analysis, dir->via));
    }
    put_json(out, "]");
    put_strings(out, "notes", &finding->notes);
    put_json(out, rocload_advice_of(finding) ? ",\n      \"fix\": \"" : ",\n      \"fix\": null");
    if (rocload_advice_of(finding))
        rocload_put_advice(out, finding, rocload_escape_json);
    put_json(out, rocload_advice_of(finding) ? "\"\n    }" : "\n    }");
}

size_t rocload_finding_json(const rocload_finding *finding, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    put_problem(&out, finding);
    return out.length;
}

static void put_module_object(rocload_output *out, const rocload_module *module)
{
    int readable = module->state == ROCLOAD_READABLE;
    const char *state =
        !readable || rocload_is_system(module->analysis->format, module->name) ? "system" : "found";

    if (module->state == ROCLOAD_BROKEN)
        state = module->path ? "unusable" : "missing";
    put_json(out,
             "\n    {\"name\": %s, \"path\": %s, \"machine\": %s, \"via\": %s, \"state\": %s, "
             "\"imports\": [",
             module->name, module->path,
             readable ? rocload_machine_name(module->binary.image.machine) : NULL,
             module->path ? rocload_via_words(module->analysis, module->via) : NULL, state);
    for (size_t i = 0; i < module->imports.count; i++)
        put_json(out, i ? ", %s" : "%s", rocload_module_at(&module->imports, i)->name);
    put_json(out, "]}");
}

size_t rocload_analysis_json(rocload_analysis *analysis, unsigned show, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    put_json(&out, "{\n  \"file\": %s,\n  \"loads\": %d,\n  \"complete\": %d,\n  \"problems\": [",
             analysis->subject, rocload_analysis_loads(analysis),
             rocload_analysis_is_complete(analysis));
    for (size_t i = 0; i < analysis->findings.count; i++) {
        put_json(&out, i ? "," : "");
        put_problem(&out, rocload_analysis_finding(analysis, i));
    }
    put_json(&out, analysis->findings.count ? "\n  ]" : "]");
    if (show & ROCLOAD_SHOW_ALL) {
        put_json(&out, ",\n  \"modules\": [");
        for (size_t i = 0; i < analysis->mapped.count; i++) {
            put_json(&out, i ? "," : "");
            put_module_object(&out, rocload_module_at(&analysis->mapped, i));
        }
        put_json(&out, "\n  ]");
    }
    put_json(&out, "\n}\n");
    return out.length;
}

/* The support report as JSON */

/* An item a line, each after `indent`. */
static void put_items(rocload_output *out, const rocload_list *items,
                      void (*print)(rocload_output *out, const void *item), const char *indent)
{
    put_json(out, "[");
    for (size_t i = 0; i < items->count; i++) {
        put_json(out, i ? ",\n" : "\n");
        put_json(out, indent);
        print(out, items->items[i]);
    }
    put_json(out, "]");
}

static void put_problem_item(rocload_output *out, const void *item)
{
    const rocload_problem *problem = item;

    put_json(out, "{\"kind\": %s, \"severity\": %s, \"message\": %s, \"fix\": %s}", problem->kind,
             problem->is_error ? "error" : "warning", problem->message, problem->fix);
}

static void put_installation_item(rocload_output *out, const void *item)
{
    const rocload_installation *each = item;

    put_json(out,
             "{\"root\": %s, \"found_by\": %s, \"version\": %s, \"file\": %s, \"loads\": %d, "
             "\"problems\": ",
             each->root, each->found_by, each->version, each->file, each->loads);
    put_items(out, &each->problems, put_problem_item, "      ");
    put_json(out, "}");
}

static void put_result_item(rocload_output *out, const void *item)
{
    const rocload_gpu_result *result = item;

    put_json(out,
             "{\"library\": %s, \"path\": %s, \"target\": %s, \"has_code\": %s, \"reason\": %s}",
             result->library, result->path, result->target, rocload_support_answer(result->support),
             result->reason);
}

static void put_advice_item(rocload_output *out, const void *item)
{
    put_json(out, "%s", (const char *)item);
}

static void put_gpu_members(rocload_output *out, const rocload_doctor *doctor)
{
    const char *reason = doctor->machine.device_reason;
    char id[ROCLOAD_TARGET_MAX];

    put_json(out, ",\n  \"gpus\": [");
    for (size_t i = 0; i < doctor->machine.count; i++) {
        const rocload_machine_gpu *gpu = &doctor->machine.gpus[i];

        put_json(out, i ? "," : "");
        put_json(
            out, "\n    {\"target\": %s, \"node\": %u, \"overridden\": %d, \"real_processor\": %s}",
            rocload_target_id(&gpu->device.target, id), (unsigned)gpu->node,
            gpu->overridden_by[0] != '\0', gpu->real_processor[0] ? gpu->real_processor : NULL);
    }
    put_json(out,
             "],\n  \"gpu_problem\": %s,\n  \"wsl_problem\": %s,\n  \"kfd\": ", doctor->gpu_problem,
             doctor->wsl_problem);
    put_json(out, doctor->machine.device ? "{\"path\": %s, \"opens\": %d, \"reason\": %s}" : "null",
             doctor->machine.device, !*reason, *reason ? reason : NULL);
}

size_t rocload_doctor_json(const rocload_doctor *doctor, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);
    const rocload_installation *chosen = doctor->chosen;

    put_json(&out,
             "{\n  \"rocload\": %s,\n  \"name\": %s,\n  \"system\": %s,\n  \"loads\": %d,\n  "
             "\"complete\": %d,\n  \"installations\": ",
             ROCLOAD_GENERATOR_VERSION, doctor->name, doctor->system, rocload_doctor_loads(doctor),
             !doctor->is_incomplete);
    put_items(&out, &doctor->installations, put_installation_item, "    ");
    put_json(&out, ",\n  \"chosen\": %s,\n  \"reason\": %s,\n  \"problems\": ",
             chosen ? chosen->root : NULL, chosen ? doctor->reason : NULL);
    put_items(&out, &doctor->problems, put_problem_item, "    ");
    put_gpu_members(&out, doctor);
    put_json(&out, ",\n  \"device_code\": ");
    put_items(&out, &doctor->results, put_result_item, "    ");
    put_json(&out,
             ",\n  \"device_code_problem\": %s,\n  \"library_problems\": ", doctor->code_problem);
    put_items(&out, &doctor->library_problems, put_problem_item, "    ");
    put_json(&out, ",\n  \"variables\": {");
    for (size_t i = 0; i < doctor->variables.count; i++) {
        const rocload_variable *variable = doctor->variables.items[i];

        put_json(&out, i ? ",\n    %s: %s" : "\n    %s: %s", variable->name, variable->value);
    }
    put_json(&out, "},\n  \"advice\": ");
    put_items(&out, &doctor->advice, put_advice_item, "    ");
    put_json(&out, "\n}\n");
    return out.length;
}
