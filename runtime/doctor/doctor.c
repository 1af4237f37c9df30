/* A report's life, and the order of its parts. */
#include "doctor.h"
#include "host.h"

#include <stdlib.h>
#include <string.h>

enum { DOCTOR_MEMORY = 16 * 1024 * 1024 };

rocload_doctor *rocload_doctor_new(const rocload_table *table, const char *name,
                                   const rocload_options *options, rocload_process process)
{
    rocload_doctor *doctor = (rocload_doctor *)calloc(1, sizeof *doctor + table->count);

    if (!doctor)
        return NULL;
    doctor->table = table;
    doctor->name = name ? name : "";
    if (options)
        doctor->options = *options;
    doctor->process = process;
    doctor->flags = (unsigned char *)(doctor + 1);
    doctor->pool.room = DOCTOR_MEMORY;
    return doctor;
}

void rocload_doctor_free(rocload_doctor *doctor)
{
    rocload_pool_free(&doctor->search_pool);
    rocload_pool_free(&doctor->pool);
    free(doctor);
}

int rocload_doctor_is_complete(const rocload_doctor *doctor)
{
    return !doctor->is_incomplete && !doctor->pool.is_exhausted;
}

const char *rocload_keep(rocload_doctor *doctor, const char *format, ...)
{
    va_list arguments;
    const char *text;

    va_start(arguments, format);
    text = rocload_pool_format(&doctor->pool, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

void *rocload_keep_item(rocload_doctor *doctor, rocload_list *list, const void *item, size_t size)
{
    void *copy = rocload_pool_allocate(&doctor->pool, size);

    if (copy)
        rocload_pool_append(&doctor->pool, list, memcpy(copy, item, size));
    return copy;
}

void rocload_advise(rocload_doctor *doctor, const char *text)
{
    if (!text)
        return;
    for (size_t i = 0; i < doctor->advice.count; i++)
        if (strcmp(rocload_text_at(&doctor->advice, i), text) == 0)
            return;
    rocload_pool_append(&doctor->pool, &doctor->advice, text);
}

rocload_request *rocload_begin_search(rocload_doctor *doctor, const rocload_installation *where)
{
    rocload_pool fresh = {ROCLOAD_SEARCH_MEMORY, 0, NULL};

    rocload_pool_free(&doctor->search_pool);
    doctor->search_pool = fresh;
    doctor->search_options = doctor->options;
    if (where && *where->root)
        doctor->search_options.root = where->root;
    rocload_begin_request(&doctor->request, doctor->table, &doctor->search_options, &doctor->error,
                          doctor->flags);
    doctor->error.trust = where ? where->trust : ROCLOAD_TRUST_ALL;
    doctor->request.pool = &doctor->search_pool;
    return &doctor->request;
}

int rocload_search_for(rocload_doctor *doctor, const rocload_library *library,
                       const rocload_installation *where)
{
    return rocload_begin_resolving(rocload_begin_search(doctor, where), library);
}

static const rocload_installation *first_loadable(const rocload_doctor *doctor)
{
    for (size_t i = 0; i < doctor->installations.count; i++) {
        const rocload_installation *each =
            (const rocload_installation *)doctor->installations.items[i];

        if (each->loads)
            return each;
    }
    return NULL;
}

static const char *describe_system(rocload_doctor *doctor)
{
    const char *machine = rocload_machine_name(rocload_os_machine());
    rocload_glibc glibc;

    rocload_host_glibc(&glibc, "");
    if (!glibc.version)
        return rocload_keep(doctor, "%s, %s", ROCLOAD_OS_WINDOWS ? "Windows" : "Linux", machine);
    return rocload_keep(doctor, "Linux %u.%u, %s, glibc %u.%u", (unsigned)(glibc.kernel >> 16),
                        (unsigned)(glibc.kernel >> 8 & 0xff), machine, glibc.version / 100,
                        glibc.version % 100);
}

/* A person who has installed it may not know that it is passed over. */
static void advise_on_other(rocload_doctor *doctor, const rocload_installation *other)
{
    const rocload_problem *first =
        other->problems.count ? (const rocload_problem *)other->problems.items[0] : NULL;

    if (!other->loads && first && first->fix)
        rocload_advise(doctor, rocload_keep(doctor, "if %s is the one that you mean: %s",
                                            rocload_folder_of_root(other->root), first->fix));
}

static void advise_on_loading(rocload_doctor *doctor)
{
    const rocload_installation *loadable = first_loadable(doctor);
    const rocload_list *problems = doctor->chosen ? &doctor->chosen->problems : &doctor->problems;

    if (loadable && loadable != doctor->chosen)
        rocload_advise(doctor, rocload_keep(doctor, "start the program with ROCLOAD_ROOT set to %s",
                                            loadable->root));
    for (size_t i = 0; i < problems->count && i < ROCLOAD_PROBLEMS_SHOWN; i++)
        rocload_advise(doctor, ((const rocload_problem *)problems->items[i])->fix);
    for (size_t i = 0; i < doctor->installations.count; i++)
        if (doctor->installations.items[i] != doctor->chosen)
            advise_on_other(doctor, (const rocload_installation *)doctor->installations.items[i]);
}

static void find_gpus(rocload_doctor *doctor)
{
    rocload_status status = rocload_read_machine(&doctor->machine);

    if (status != ROCLOAD_OK) {
        doctor->machine.count = 0;
        doctor->gpu_problem = doctor->machine.problem;
    }
    doctor->kfd = rocload_try_kfd();
    if (doctor->kfd.reason)
        doctor->kfd.reason = rocload_keep(doctor, "%s", doctor->kfd.reason);
    rocload_advise(doctor, doctor->kfd.advice);
    if (status == ROCLOAD_NO_GPU)
        rocload_advise(doctor, rocload_type_of(ROCLOAD_FINDING_CALL_NO_GPU)->advice);
}

void rocload_examine(rocload_doctor *doctor)
{
    doctor->system = describe_system(doctor);
    rocload_find_installations(doctor);
    rocload_find_variables(doctor);
    advise_on_loading(doctor);
    find_gpus(doctor);
}
