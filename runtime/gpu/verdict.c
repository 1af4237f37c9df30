/* The libraries of a plan on a machine's GPUs, and what to try if they cannot run there. */
#include "verdict.h"

#include <stdio.h>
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

void rocload_name_gpu(rocload_machine *machine, const rocload_target *target)
{
    machine->is_named = 1;
    if (machine->count < ROCLOAD_MOST_NODES)
        machine->gpus[machine->count++].device.target = *target;
}

/* Overrides */

enum { MOST_STAND_INS = 2 };

/* The processor's stand-in, and then that one's. Returns how many there are. */
static size_t list_stand_ins(const char *processor, const char **names)
{
    const rocload_processor *known = rocload_processor_named(processor);
    size_t count = 0;

    for (; known && known->stand_in && count < MOST_STAND_INS;
         known = rocload_processor_named(known->stand_in))
        names[count++] = known->stand_in;
    return count;
}

/* Whether it runs the code of the processor that it is made out to be. */
static rocload_support support_of_override(const rocload_machine_gpu *gpu)
{
    const char *seen = gpu->device.target.processor;
    const char *names[MOST_STAND_INS];

    if (!rocload_is_disguised(gpu))
        return ROCLOAD_RUNS;
    for (size_t i = list_stand_ins(gpu->real_processor, names); i-- > 0;)
        if (strcmp(names[i], seen) == 0)
            return ROCLOAD_RUNS;
    return rocload_generation(gpu->real_processor) == rocload_generation(seen) ? ROCLOAD_MAY_RUN
                                                                               : ROCLOAD_CANNOT_RUN;
}

const rocload_step *rocload_judge_gpu(rocload_gpu_reader *reader, const rocload_list *steps,
                                      const rocload_machine_gpu *gpu, rocload_gpu_answer *worst)
{
    const rocload_step *culprit = NULL;
    rocload_gpu_answer answer;

    memset(worst, 0, sizeof *worst);
    if (rocload_worsen(worst, support_of_override(gpu)))
        rocload_tell(worst, "%s passes it off as a GPU %s", gpu->overridden_by,
                     worst->support == ROCLOAD_MAY_RUN ? "whose instructions may differ"
                                                       : "of another generation");
    ROCLOAD_FOR_EACH (const rocload_gpu_step *, each, *steps) {
        /* One that is named for another GPU is never used on this one. */
        if (!each->is_target && !rocload_name_is_for(each->step->file, &gpu->device.target))
            continue;
        rocload_check_library(reader, &each->library, &gpu->device, &answer);
        if (answer.support > worst->support) {
            *worst = answer;
            culprit = each->step;
        }
    }
    return culprit;
}

/* What to try */

struct remedy_search {
    rocload_work *work;
    rocload_gpu_reader *reader;
    const rocload_list *steps;
    const rocload_machine *machine;
    const rocload_machine_gpu *gpu;
    const char *remedies;
};

static void add_remedy(struct remedy_search *search, const char *remedy)
{
    if (*remedy)
        search->remedies = rocload_asprintf(search->work, "%s%s%s", search->remedies,
                                            *search->remedies ? "; or " : "", remedy);
}

static int may_run_on(const struct remedy_search *search, const rocload_machine_gpu *gpu)
{
    rocload_gpu_answer answer;

    rocload_judge_gpu(search->reader, search->steps, gpu, &answer);
    return answer.support != ROCLOAD_CANNOT_RUN;
}

static int may_run_as(const struct remedy_search *search, const char *processor)
{
    rocload_machine_gpu other = *search->gpu;

    snprintf(other.device.target.processor, ROCLOAD_PROCESSOR_MAX, "%s", processor);
    return may_run_on(search, &other);
}

/* HIP gives up at the first GPU that it has no code for, even if that is never used. */
static void offer_to_hide(struct remedy_search *search)
{
    const rocload_machine *machine = search->machine;
    const char *others = "";

    for (size_t i = 0; !machine->is_named && i < machine->count; i++)
        if (may_run_on(search, &machine->gpus[i]))
            others = rocload_asprintf(search->work, "%s,%u", others, machine->gpus[i].ordinal);
    if (*others)
        add_remedy(search, rocload_asprintf(search->work, "hide the %s: HIP_VISIBLE_DEVICES=%s",
                                            search->gpu->real_processor, others + 1));
}

/* The plain variable would replace every GPU's processor. */
static const char *override_for(const struct remedy_search *search)
{
    const rocload_machine_gpu *gpu = search->gpu;
    int is_own = strlen(gpu->overridden_by) > strlen(ROCLOAD_OVERRIDE_VARIABLE);

    for (size_t i = 0; i < search->machine->count; i++)
        is_own |= strcmp(search->machine->gpus[i].real_processor, gpu->real_processor) != 0;
    return is_own ? rocload_asprintf(search->work, ROCLOAD_OVERRIDE_VARIABLE "_%u", gpu->rocr_node)
                  : ROCLOAD_OVERRIDE_VARIABLE;
}

static void offer_override(struct remedy_search *search, const char *real)
{
    const char *names[MOST_STAND_INS];
    size_t count = ROCLOAD_OS_WINDOWS ? 0 : list_stand_ins(real, names);

    for (size_t i = 0; i < count; i++) {
        const char *last = names[i] + strlen(names[i]) - 1;

        if (may_run_as(search, names[i])) {
            add_remedy(search,
                       rocload_asprintf(search->work,
                                        "run %s's code with %s=%u.%c.%c, which AMD does not "
                                        "support",
                                        names[i], override_for(search),
                                        rocload_generation(names[i]), last[-1], last[0]));
            return;
        }
    }
}

static void offer_other_xnack(struct remedy_search *search)
{
    rocload_machine_gpu other = *search->gpu;
    char *xnack = &other.device.target.xnack;

    if (!*xnack || search->machine->is_named)
        return;
    *xnack = *xnack == '+' ? '-' : '+';
    if (may_run_on(search, &other))
        add_remedy(search, *xnack == '+' ? "set HSA_XNACK=1" : "set HSA_XNACK=0");
}

const char *rocload_find_remedies(rocload_work *work, rocload_gpu_reader *reader,
                                  const rocload_list *steps, const rocload_machine *machine,
                                  const rocload_machine_gpu *gpu, const rocload_gpu_answer *worst)
{
    struct remedy_search search = {work, reader, steps, machine, gpu, ""};
    const char *real = gpu->real_processor[0] ? gpu->real_processor : gpu->device.target.processor;
    rocload_support by_override = support_of_override(gpu);
    int is_refused = worst->support == ROCLOAD_CANNOT_RUN;
    int is_better_unset = rocload_is_disguised(gpu) &&
                          (is_refused || by_override == ROCLOAD_MAY_RUN) &&
                          may_run_as(&search, real);

    if (is_better_unset || by_override == ROCLOAD_CANNOT_RUN)
        add_remedy(&search, rocload_asprintf(work, "unset %s", gpu->overridden_by));
    else
        add_remedy(&search, worst->fix);
    if (!is_refused)
        return search.remedies;
    if (machine->advice[0]) /* ROCm has skipped a GPU, which may be the one that is meant */
        add_remedy(&search, rocload_asprintf(work, "to reach another GPU, %s", machine->advice));
    offer_other_xnack(&search);
    offer_to_hide(&search);
    if (!is_better_unset)
        offer_override(&search, real);
    return *search.remedies ? search.remedies
                            : rocload_asprintf(work, "install a build of ROCm for %s", real);
}
