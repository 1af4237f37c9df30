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

/* The first or second processor that may stand in for this one; or NULL. */
static const char *stand_in_at(const char *processor, size_t index)
{
    for (size_t i = 0; processor && i <= index; i++) {
        const rocload_processor *known = index < 2 ? rocload_processor_named(processor) : NULL;

        processor = known ? known->stand_in : NULL;
    }
    return processor;
}

static void judge_override(const rocload_machine_gpu *gpu, rocload_gpu_answer *answer)
{
    const char *real = gpu->real_processor;
    const char *seen = gpu->device.target.processor;
    int is_foreign = rocload_generation(real) != rocload_generation(seen);
    int fits = !rocload_is_disguised(gpu);
    const char *stand_in;

    for (size_t i = 0; (stand_in = stand_in_at(real, i)) != NULL; i++)
        fits |= strcmp(stand_in, seen) == 0;
    if (fits)
        return;
    rocload_worsen(answer, is_foreign ? ROCLOAD_CANNOT_RUN : ROCLOAD_MAY_RUN);
    rocload_tell(answer, "%s passes it off as a GPU %s", gpu->overridden_by,
                 is_foreign ? "of another generation" : "whose instructions may differ");
}

const rocload_step *rocload_judge_gpu(rocload_gpu_reader *reader, const rocload_list *steps,
                                      const rocload_machine_gpu *gpu, rocload_gpu_answer *worst)
{
    const rocload_step *culprit = NULL;
    rocload_gpu_answer answer;

    memset(worst, 0, sizeof *worst);
    judge_override(gpu, worst);
    ROCLOAD_FOR_EACH (const rocload_gpu_step *, each, *steps) {
        /* One that is named for another GPU is never used on this one. */
        if (!each->is_for_any_gpu && !rocload_name_is_for(each->step->file, &gpu->device.target))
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
    const char *name;

    for (size_t i = 0; !ROCLOAD_OS_WINDOWS && (name = stand_in_at(real, i)) != NULL; i++) {
        const char *last = name + strlen(name) - 1;

        if (may_run_as(search, name)) {
            add_way(search, rocload_asprintf(search->work,
                                             "run %s's code with %s=%u.%c.%c, which AMD does not "
                                             "support",
                                             name, override_for(search), rocload_generation(name),
                                             last[-1], last[0]));
            return;
        }
    }
}

const char *rocload_find_way_out(rocload_work *work, rocload_gpu_reader *reader,
                                 const rocload_list *steps, const rocload_machine *machine,
                                 const rocload_machine_gpu *gpu, const rocload_gpu_answer *worst)
{
    struct way_search search = {work, reader, steps, machine, gpu, ""};
    const char *seen = gpu->device.target.processor;
    const char *real = gpu->real_processor[0] ? gpu->real_processor : seen;

    if (worst->support != ROCLOAD_CANNOT_RUN)
        return rocload_strdup(work, worst->fix);
    if (rocload_is_disguised(gpu) &&
        (rocload_generation(real) != rocload_generation(seen) || may_run_as(&search, real)))
        add_way(&search, rocload_asprintf(work, "unset %s", gpu->overridden_by));
    else
        add_way(&search, worst->fix);
    offer_to_hide(&search);
    if (!may_run_as(&search, real))
        offer_override(&search, real);
    return *search.ways ? search.ways
                        : rocload_asprintf(work, "install a build of ROCm for %s", real);
}
