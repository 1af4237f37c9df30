/* A gate: a preload in a new process, and then the consumers that count on it. */
#include "internal.h"

static void load_consumer(rocload_module *module)
{
    rocload_analysis *analysis = module->analysis;
    size_t first = analysis->mapped.count;

    if (module->is_mapped)
        return;
    module->is_consumer = 1;
    module->skips_binding = !analysis->gate->loads_alone;
    rocload_map(module, NULL);
    rocload_complete_load(module, first, 0);
}

/* A consumer that links the C++ runtime may have the machine's loaded before the tree's can be. */
static void check_runtime(rocload_module *consumer, const rocload_module *own)
{
    rocload_analysis *analysis = consumer->analysis;
    rocload_module *copy = rocload_machine_copy(consumer, own->name);

    for (size_t i = 0; copy && copy != own && i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);
        rocload_version version = {0, 0, 0, 0};
        rocload_symbol symbol;

        while (module->library && module->state == ROCLOAD_READABLE &&
               rocload_next_lacking_version(module, own->name, copy, &version, &symbol))
            rocload_report_old_runtime(consumer, copy, own, module, symbol.version);
    }
}

/* Any consumer may ask for any preload, whatever its own list is. */
static void check_runtimes(rocload_analysis *analysis)
{
    const rocload_gate *gate = analysis->gate;

    for (size_t i = 0; i < analysis->mapped.count; i++) {
        const rocload_module *own = rocload_module_at(&analysis->mapped, i);
        const char *path;

        if (!own->library || !rocload_is_compiler_runtime(ROCLOAD_ELF, own->name))
            continue;
        for (size_t j = 0; (path = gate->importer_at(gate->context, own->name, j)) != NULL; j++)
            check_runtime(rocload_open_module(analysis, path), own);
    }
}

static void simulate_gate(rocload_analysis *analysis, const void *unused)
{
    (void)unused;
    rocload_read_environment(analysis);
    rocload_simulate_preload(analysis, rocload_open_steps(analysis), 0);
    for (size_t i = 0; i < analysis->gate->consumer_count; i++)
        load_consumer(rocload_open_module(analysis, analysis->gate->consumers[i]));
    if (analysis->glibc.version && analysis->gate->loads_alone && analysis->gate->importer_at)
        check_runtimes(analysis);
    rocload_finish(analysis);
}

void rocload_analyze_preload(rocload_analysis *analysis, const rocload_plan *plan,
                             const rocload_gate *gate)
{
    analysis->subject = plan->target->name;
    analysis->format = gate->format;
    analysis->machine = gate->machine;
    analysis->word = gate->word;
    analysis->gate = gate;
    analysis->is_for_builder = 1;
    analysis->plan = plan;
    analysis->root = plan->root;
    analysis->family = plan->family;
    rocload_run(analysis, simulate_gate, NULL);
}
