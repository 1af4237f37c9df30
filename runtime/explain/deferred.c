/* What is settled only once all loads are done: symbols that stay unbound, and delay imports.
 */
#include "internal.h"

#include <string.h>

void rocload_mark_reported(rocload_analysis *analysis, const char *name)
{
    rocload_add_name(analysis, name, rocload_new_module(analysis, name, ROCLOAD_BROKEN));
}

rocload_finding *rocload_report_deferred(rocload_finding_id id, const rocload_module *module,
                                         const char *name, const char *verb,
                                         const rocload_module *found)
{
    rocload_analysis *analysis = module->analysis;
    rocload_finding *finding = rocload_add_finding(
        analysis, id, NULL,
        rocload_asprintf(analysis, "%s %s %s, which will fail later: it is %s", module->name, verb,
                         name, found ? found->fault : "not where the loader will look"));

    finding->name = rocload_asprintf(analysis, "%s", name);
    finding->importer = module;
    finding->path = found ? found->path : rocload_find_in_tree(analysis, name);
    rocload_mark_reported(analysis, name);
    return finding;
}

/* The module that a delay import will get, or NULL. */
static rocload_module *find_delay_import(rocload_module *module, const char *name)
{
    rocload_analysis *analysis = module->analysis;
    rocload_module *found = rocload_find_module(analysis, name);
    rocload_list dirs;
    rocload_via via;

    if (found || analysis->gate)
        return found;
    dirs = rocload_deferred_dirs(module);
    found = rocload_search(analysis, &dirs, name, &via);
    if (found && !found->fault)
        return found;
    if (found || !rocload_is_provided_unseen(module, name))
        rocload_report_deferred(ROCLOAD_FINDING_DELAY_IMPORT, module, name, "delay-loads", found)
            ->searched = rocload_distinct_dirs(analysis, &dirs);
    return NULL;
}

static void check_delay_imports(rocload_module *module)
{
    rocload_import import;

    memset(&import, 0, sizeof import);
    while (rocload_pe_next_import(&module->binary, &import) && import.kind != ROCLOAD_FORWARDED) {
        rocload_module *provider;

        rocload_spend(module->analysis, 20);
        if (import.kind != ROCLOAD_DELAYED || rocload_is_system(ROCLOAD_PE, import.name))
            continue;
        provider = find_delay_import(module, import.name);
        if (provider)
            rocload_bind_import(module, &import, provider);
    }
}

static void list_importers(rocload_analysis *analysis)
{
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        const rocload_module *module = rocload_module_at(&analysis->mapped, i);

        for (size_t j = 0; j < module->imports.count && !module->is_consumer; j++)
            rocload_append(analysis, &rocload_module_at(&module->imports, j)->importers, module);
    }
}

void rocload_finish(rocload_analysis *analysis)
{
    list_importers(analysis);
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        rocload_map_imports(analysis); /* a forwarder may have added a module */
        if (rocload_needs_binding(module))
            (analysis->format == ROCLOAD_ELF ? rocload_finish_elf : rocload_bind_pe)(module);
    }
    for (size_t i = 0; i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        if (module->is_consumer && module->skips_binding && module->state == ROCLOAD_READABLE)
            rocload_check_opens(module);
        if (!rocload_needs_binding(module))
            continue;
        if (analysis->format == ROCLOAD_PE)
            check_delay_imports(module);
        rocload_check_opens(module);
        rocload_spend(analysis, 0); /* reads also fail when the fuel runs out */
        if (module->binary.image.failed) {
            rocload_set_fault(module, ROCLOAD_FAULT_BAD_TABLES);
            rocload_report_unusable(module);
        }
    }
    rocload_check_copies(analysis);
    rocload_join_tls_advice(analysis);
}
