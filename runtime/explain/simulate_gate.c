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
    rocload_map_imports(analysis);
    if (analysis->format == ROCLOAD_ELF)
        rocload_bind_elf(module, first, 0);
}

static void simulate_gate(rocload_analysis *analysis, const void *unused)
{
    (void)unused;
    rocload_simulate_preload(analysis, rocload_open_steps(analysis), 0);
    for (size_t i = 0; i < analysis->gate->consumer_count; i++)
        load_consumer(rocload_open_module(analysis, analysis->gate->consumers[i]));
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
    analysis->plan = plan;
    analysis->root = plan->root;
    analysis->family = plan->family;
    rocload_run(analysis, simulate_gate, NULL);
}
