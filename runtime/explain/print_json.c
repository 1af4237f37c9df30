/* The report as JSON. */
#include "internal.h"

static void put_problem(rocload_output *out, const rocload_analysis *analysis,
                        const rocload_finding *finding)
{
    const rocload_finding_type *type = rocload_type_of(finding->id);
    const char *names[ROCLOAD_CHAIN_MAX];

    rocload_put_string(out, "\n    {\n      \"kind\": ", type->kind);
    rocload_put_string(out, ",\n      \"severity\": ", finding->is_error ? "error" : "warning");
    rocload_put_string(out, ",\n      \"message\": ", finding->message);
    rocload_put_string(out, ",\n      \"name\": ", finding->name);
    rocload_put_string(out, ",\n      \"path\": ", finding->path);
    rocload_put_string(out, ",\n      \"other_path\": ", finding->other_path);
    rocload_put_strings(out, ",\n      \"chain\": ", names, rocload_chain(finding, names));
    rocload_put_strings(out, ",\n      \"symbols\": ", (const char *const *)finding->symbols.items,
                        finding->symbols.count);
    rocload_put(out, ",\n      \"more_symbols\": ");
    rocload_put_number(out, finding->more_symbols);
    rocload_put(out, ",\n      \"searched\": [");
    for (size_t i = 0; i < finding->searched.count; i++) {
        const rocload_search_dir *dir = rocload_dir_at(&finding->searched, i);

        rocload_put_string(out, i ? ", {\"path\": " : "{\"path\": ", dir->folder);
        rocload_put_string(out, ", \"via\": ", rocload_via_words(analysis, dir->via));
        rocload_put(out, "}");
    }
    rocload_put_strings(out, "],\n      \"notes\": ", (const char *const *)finding->notes.items,
                        finding->notes.count);
    rocload_put(out,
                rocload_advice_of(finding) ? ",\n      \"fix\": \"" : ",\n      \"fix\": null");
    if (rocload_advice_of(finding))
        rocload_put_advice(out, finding, rocload_escape_json);
    rocload_put(out, rocload_advice_of(finding) ? "\"\n    }" : "\n    }");
}

static void put_module_object(rocload_output *out, const rocload_module *module)
{
    int readable = module->state == ROCLOAD_READABLE;

    rocload_put_string(out, "\n    {\"name\": ", module->name);
    rocload_put_string(out, ", \"path\": ", module->path);
    rocload_put_string(out, ", \"machine\": ",
                       readable ? rocload_machine_name(module->binary.image.machine) : NULL);
    rocload_put_string(
        out, ", \"via\": ", module->path ? rocload_via_words(module->analysis, module->via) : NULL);
    rocload_put_string(out, ", \"state\": ",
                       module->state == ROCLOAD_BROKEN ? (module->path ? "unusable" : "missing")
                       : !readable || rocload_is_system(module->analysis->format, module->name)
                           ? "system"
                           : "found");
    rocload_put(out, ", \"imports\": [");
    for (size_t i = 0; i < module->imports.count; i++)
        rocload_put_string(out, i ? ", " : "", rocload_module_at(&module->imports, i)->name);
    rocload_put(out, "]}");
}

size_t rocload_analysis_json(rocload_analysis *analysis, unsigned show, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    rocload_put_string(&out, "{\n  \"file\": ", analysis->subject);
    rocload_put_truth(&out, ",\n  \"loads\": ", rocload_analysis_loads(analysis));
    rocload_put_truth(&out, ",\n  \"complete\": ", !analysis->stopped);
    rocload_put(&out, ",\n  \"problems\": [");
    for (size_t i = 0; i < analysis->findings.count; i++) {
        rocload_put(&out, i ? "," : "");
        put_problem(&out, analysis, rocload_analysis_finding(analysis, i));
    }
    rocload_put(&out, analysis->findings.count ? "\n  ]" : "]");
    if (show & ROCLOAD_SHOW_ALL) {
        rocload_put(&out, ",\n  \"modules\": [");
        for (size_t i = 0; i < analysis->mapped.count; i++) {
            rocload_put(&out, i ? "," : "");
            put_module_object(&out, rocload_module_at(&analysis->mapped, i));
        }
        rocload_put(&out, "\n  ]");
    }
    rocload_put(&out, "\n}\n");
    return out.length;
}
