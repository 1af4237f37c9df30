/* The public functions: each library of a preload, on each GPU. */
#include "machine.h"
#include "message.h"
#include "pool.h"
#include "request.h"
#include "step.h"

#include <stdio.h>
#include <string.h>

struct gpu_check {
    rocload_request request;
    rocload_machine machine; /* or else the one GPU that the caller has named */
    int is_named;
    rocload_gpu_reader reader;
    rocload_gpu_library library;
    rocload_list steps; /* whose files are there */

    unsigned char is_unsupported[ROCLOAD_MOST_NODES];
    rocload_gpu_answer answer, worst;
    const rocload_machine_gpu *worst_gpu;
    const char *worst_library;
};

static const char no_memory_to_check[] = "there is no memory for the check";

static void check_on_gpu(struct gpu_check *check, const rocload_library *library, size_t index)
{
    const rocload_machine_gpu *gpu = &check->machine.gpus[index];

    /* One that is named for another GPU is never used on this one. */
    if (library != check->request.target &&
        !rocload_name_is_for(library->file, &gpu->device.target))
        return;
    rocload_check_library(&check->reader, &check->library, &gpu->device, &check->answer);
    check->is_unsupported[index] |= check->answer.support == ROCLOAD_CANNOT_RUN;
    if (check->answer.support > check->worst.support) {
        check->worst = check->answer;
        check->worst_gpu = gpu;
        check->worst_library = library->name;
    }
}

static void note_step(void *context, const rocload_step *step)
{
    struct gpu_check *check = (struct gpu_check *)context;
    size_t path_size, folder_size;
    rocload_step *copy;

    if (!step->path)
        return;
    path_size = strlen(step->path) + 1;
    folder_size = strlen(step->folder) + 1;
    copy = (rocload_step *)rocload_pool_allocate(check->request.pool,
                                                 sizeof *copy + path_size + folder_size);
    if (!copy)
        return;
    copy->library = step->library;
    copy->path = (char *)memcpy(copy + 1, step->path, path_size);
    copy->folder = (char *)memcpy((char *)(copy + 1) + path_size, step->folder, folder_size);
    rocload_pool_append(check->request.pool, &check->steps, copy);
}

static void check_step(struct gpu_check *check, const rocload_step *step)
{
    rocload_read_step(&check->reader, check->request.table, rocload_get_recorded(), step,
                      &check->library);
    for (size_t i = 0; i < check->machine.count; i++)
        check_on_gpu(check, step->library, i);
}

/* HIP gives up at the first GPU that it has no code for, even if that is never used. */
static void tell_of_other_gpus(const struct gpu_check *check, rocload_gpu_answer *message)
{
    const char *before = "; or hide that GPU: HIP_VISIBLE_DEVICES=";

    for (size_t i = 0; i < check->machine.count; i++) {
        if (check->is_unsupported[i])
            continue;
        rocload_tell(message, "%s%u", before, check->machine.gpus[i].ordinal);
        before = ",";
    }
}

static rocload_status conclude(struct gpu_check *check)
{
    static const rocload_status statuses[] = {ROCLOAD_OK, ROCLOAD_OK, ROCLOAD_CANNOT_TELL,
                                              ROCLOAD_UNSUPPORTED_GPU};
    const rocload_machine_gpu *gpu = check->worst_gpu;
    rocload_support support = check->worst.support;
    rocload_gpu_answer *message = &check->answer;
    char id[ROCLOAD_TARGET_MAX];

    if (support == ROCLOAD_RUNS)
        return ROCLOAD_OK;
    message->text[0] = '\0';
    rocload_tell(message, "%s %s %s", check->worst_library, rocload_support_words(support),
                 rocload_target_id(&gpu->device.target, id));
    if (!check->is_named)
        rocload_tell(message, " (GPU %u%s)", gpu->ordinal,
                     gpu->is_overridden ? ", as HSA_OVERRIDE_GFX_VERSION has it" : "");
    rocload_tell(message, ": %s", check->worst.text);
    if (support == ROCLOAD_CANNOT_RUN)
        tell_of_other_gpus(check, message);
    return rocload_set_error(check->request.error, statuses[support], check->worst_library,
                             message->text);
}

static rocload_status check_preload_list(struct gpu_check *check, const rocload_library *target)
{
    rocload_request *request = &check->request;
    rocload_status status = ROCLOAD_OK;

    rocload_os_hold_forks();
    rocload_begin_resolving(request, target);
    rocload_os_release_forks();
    if (request->error->status != ROCLOAD_OK)
        return request->error->status;
    if (!check->is_named)
        status = rocload_read_machine(&check->machine);
    if (status != ROCLOAD_OK)
        return rocload_set_error(request->error, status, NULL, check->machine.problem);
    check->reader.is_in_process = 1;
    rocload_visit_steps(request, note_step, check);
    if (request->error->status != ROCLOAD_OK)
        return request->error->status;
    if (request->pool->is_exhausted)
        return rocload_set_error(request->error, ROCLOAD_CANNOT_TELL, NULL, no_memory_to_check);
    /* The nearest to what was asked for comes first, and is the one that is named. */
    for (size_t i = check->steps.count;
         i-- > 0 && memchr(check->is_unsupported, 0, check->machine.count);)
        check_step(check, (const rocload_step *)check->steps.items[i]);
    if (check->steps.count > 0 || (target->flags & ROCLOAD_IS_LIST))
        return conclude(check);
    request->current = request->target;
    return rocload_describe(request, ROCLOAD_SKIPPED);
}

rocload_status rocload_check_gpu(const char *name, const char *target,
                                 const rocload_options *options, rocload_error *error)
{
    const rocload_table *table = rocload_get_table();
    const rocload_library *library = rocload_find_library(table, name);
    rocload_pool pool = {ROCLOAD_SEARCH_MEMORY, 0, NULL};
    struct gpu_check *check;
    rocload_target gpu;
    rocload_error spare;
    rocload_status status;

    if (target && !rocload_parse_gpu(target, &gpu))
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT,
                                 "the target is not one GPU's, such as gfx1100 or gfx90a:xnack-");
    if (!library || (!library->file && !(library->flags & ROCLOAD_IS_LIST)))
        return rocload_find(name, options, NULL, 0, error); /* which fails, and says why */
    check = (struct gpu_check *)rocload_pool_allocate(&pool, sizeof *check + table->count);
    if (!check)
        return rocload_end_early(error, ROCLOAD_CANNOT_TELL, no_memory_to_check);
    rocload_begin_request(&check->request, table, options, error ? error : &spare,
                          (unsigned char *)(check + 1));
    check->request.pool = &pool;
    if (target) {
        check->is_named = 1;
        check->machine.gpus[check->machine.count++].device.target = gpu;
    }
    status = library->order_count ? check_preload_list(check, library)
                                  : rocload_describe(&check->request, ROCLOAD_OK);
    rocload_pool_free(&pool);
    return status;
}

rocload_status rocload_list_gpus(rocload_gpu *gpus, size_t capacity, size_t *count,
                                 rocload_error *error)
{
    rocload_machine machine;
    rocload_status status;

    if (!count || (capacity > 0 && !gpus))
        return rocload_end_early(error, ROCLOAD_BAD_ARGUMENT, "an argument is NULL");
    status = rocload_read_machine(&machine);
    *count = status == ROCLOAD_OK ? machine.count : 0;
    for (size_t i = 0; i < *count && i < capacity; i++) {
        rocload_target_id(&machine.gpus[i].device.target, gpus[i].target);
        gpus[i].node = machine.gpus[i].node;
        gpus[i].compute_units = machine.gpus[i].device.compute_units;
    }
    if (*count > capacity)
        return rocload_end_early(error, ROCLOAD_BUFFER_TOO_SMALL, "there are more GPUs than fit");
    return rocload_end_early(error, status, status == ROCLOAD_OK ? "" : machine.problem);
}
