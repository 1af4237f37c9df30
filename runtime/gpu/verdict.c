#include "step.h"

#include <stdio.h>
#include <string.h>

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

/* The ways out */

struct way_search {
    rocload_work *work;
    rocload_gpu_reader *reader;
    const rocload_list *steps;
    const rocload_machine *machine;
    const rocload_machine_gpu *gpu;
    const char *ways;
};

static void add_way(struct way_search *search, const char *way)
{
    if (*way)
        search->ways = rocload_asprintf(search->work, "%s%s%s", search->ways,
                                        *search->ways ? "; or " : "", way);
}

static int may_run_on(const struct way_search *search, const rocload_machine_gpu *gpu)
{
    rocload_gpu_answer answer;

    rocload_judge_gpu(search->reader, search->steps, gpu, &answer);
    return answer.support != ROCLOAD_CANNOT_RUN;
}

static int may_run_as(const struct way_search *search, const char *processor)
{
    rocload_machine_gpu other = *search->gpu;

    snprintf(other.device.target.processor, ROCLOAD_PROCESSOR_MAX, "%s", processor);
    return may_run_on(search, &other);
}

/* HIP gives up at the first GPU that it has no code for, even if that is never used. */
static void offer_to_hide(struct way_search *search)
{
    const rocload_machine *machine = search->machine;
    const char *others = "";

    for (size_t i = 0; !machine->is_named && i < machine->count; i++)
        if (may_run_on(search, &machine->gpus[i]))
            others = rocload_asprintf(search->work, "%s,%u", others, machine->gpus[i].ordinal);
    if (*others)
        add_way(search, rocload_asprintf(search->work, "hide the %s: HIP_VISIBLE_DEVICES=%s",
                                         search->gpu->real_processor, others + 1));
}

/* The plain variable would replace every GPU's processor. */
static const char *override_for(const struct way_search *search)
{
    const rocload_machine_gpu *gpu = search->gpu;
    int is_own = strlen(gpu->overridden_by) > strlen(ROCLOAD_OVERRIDE_VARIABLE);

    for (size_t i = 0; i < search->machine->count; i++)
        is_own |= strcmp(search->machine->gpus[i].real_processor, gpu->real_processor) != 0;
    return is_own ? rocload_asprintf(search->work, ROCLOAD_OVERRIDE_VARIABLE "_%u", gpu->rocr_node)
                  : ROCLOAD_OVERRIDE_VARIABLE;
}

static void offer_override(struct way_search *search, const char *real)
{
    const char *names[MOST_STAND_INS];
    size_t count = ROCLOAD_OS_WINDOWS ? 0 : list_stand_ins(real, names);

    for (size_t i = 0; i < count; i++) {
        const char *last = names[i] + strlen(names[i]) - 1;

        if (may_run_as(search, names[i])) {
            add_way(search, rocload_asprintf(search->work,
                                             "run %s's code with %s=%u.%c.%c, which AMD does not "
                                             "support",
                                             names[i], override_for(search),
                                             rocload_generation(names[i]), last[-1], last[0]));
            return;
        }
    }
}

static void offer_other_xnack(struct way_search *search)
{
    rocload_machine_gpu other = *search->gpu;
    char *xnack = &other.device.target.xnack;

    if (!*xnack || search->machine->is_named)
        return;
    *xnack = *xnack == '+' ? '-' : '+';
    if (may_run_on(search, &other))
        add_way(search, *xnack == '+' ? "set HSA_XNACK=1" : "set HSA_XNACK=0");
}

const char *rocload_find_way_out(rocload_work *work, rocload_gpu_reader *reader,
                                 const rocload_list *steps, const rocload_machine *machine,
                                 const rocload_machine_gpu *gpu, const rocload_gpu_answer *worst)
{
    struct way_search search = {work, reader, steps, machine, gpu, ""};
    const char *real = gpu->real_processor[0] ? gpu->real_processor : gpu->device.target.processor;
    rocload_support by_override = support_of_override(gpu);
    int is_refused = worst->support == ROCLOAD_CANNOT_RUN;
    int is_better_unset = rocload_is_disguised(gpu) &&
                          (is_refused || by_override == ROCLOAD_MAY_RUN) &&
                          may_run_as(&search, real);

    if (is_better_unset || by_override == ROCLOAD_CANNOT_RUN)
        add_way(&search, rocload_asprintf(work, "unset %s", gpu->overridden_by));
    else
        add_way(&search, worst->fix);
    if (!is_refused)
        return search.ways;
    if (machine->advice[0]) /* ROCm has skipped a GPU, which may be the one that is meant */
        add_way(&search, rocload_asprintf(work, "to reach another GPU, %s", machine->advice));
    offer_other_xnack(&search);
    offer_to_hide(&search);
    if (!is_better_unset)
        offer_override(&search, real);
    return *search.ways ? search.ways
                        : rocload_asprintf(work, "install a build of ROCm for %s", real);
}
