/* The support report. Discovery, the explainer and the GPU check give the answers; this collects
 * and prints them. */
#ifndef ROCLOAD_DOCTOR_H
#define ROCLOAD_DOCTOR_H

#include "analysis.h"
#include "machine.h"
#include "request.h"

/* A finding, which has outlived its analysis. */
typedef struct rocload_problem {
    const char *kind;
    int is_error;
    const char *message;
    const char *fix; /* or NULL */
} rocload_problem;

enum { ROCLOAD_PROBLEMS_SHOWN = 3 }; /* of one installation, in the text and in the advice */

typedef struct rocload_installation {
    const char *root; /* as options.root takes it; "" for the packages' own roots alone */
    int trust;
    const char *found_by; /* an item of the table's `roots`, or NULL */
    const char *version;  /* or NULL */
    const char *file;     /* of the library that is asked about, or NULL */
    int loads;
    rocload_list problems; /* errors first */
} rocload_installation;

/* One library of the chosen installation, on one GPU. */
typedef struct rocload_gpu_result {
    const char *library, *path;
    const char *target;
    rocload_support support;
    const char *reason; /* or NULL */
} rocload_gpu_result;

typedef struct rocload_variable {
    const char *name, *value;
} rocload_variable;

typedef struct rocload_doctor {
    /* The question */
    const rocload_table *table;
    const char *name;
    rocload_options options;
    rocload_process process; /* that would do the loading */

    /* The answer */
    const char *system; /* such as "Linux 6.1, x86-64, glibc 2.36" */
    rocload_list installations;
    const rocload_installation *chosen; /* or NULL */
    const char *reason;                 /* for that choice, as a clause */
    rocload_list problems;              /* why none is chosen */
    rocload_machine machine;
    const char *gpu_problem; /* why it shows none, or NULL */
    rocload_kfd kfd;
    const char *code_problem; /* why no device code has been checked, or NULL */
    rocload_list results;
    rocload_list library_problems; /* of installed libraries that lack a file */
    rocload_list variables;
    rocload_list advice; /* of text */
    int is_incomplete;

    /* The last search, which the next one frees */
    rocload_request request;
    rocload_options search_options;
    rocload_error error;
    rocload_pool search_pool;
    unsigned char *flags;

    rocload_pool pool;
} rocload_doctor;

/* doctor.c */

/* NULL without memory. `options` may be NULL, and no text is copied. */
ROCLOAD_PRIVATE rocload_doctor *rocload_doctor_new(const rocload_table *table, const char *name,
                                                   const rocload_options *options,
                                                   rocload_process process);
ROCLOAD_PRIVATE void rocload_doctor_free(rocload_doctor *doctor);
/* Finds out all but the device code, and leaves `code_problem` unset. */
ROCLOAD_PRIVATE void rocload_examine(rocload_doctor *doctor);
/* Whether a program's preload would succeed, from the installation that it would choose. */
ROCLOAD_INLINE int rocload_doctor_loads(const rocload_doctor *doctor)
{
    return doctor->chosen && doctor->chosen->loads;
}
/* Whether no limit of time or memory has cut it short. */
ROCLOAD_PRIVATE int rocload_doctor_is_complete(const rocload_doctor *doctor);

/* A text that lasts as long as the doctor; "" without memory. */
ROCLOAD_PRIVATE const char *rocload_keep(rocload_doctor *doctor, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);
/* Appends a copy of an item and returns that; or NULL, without memory. */
ROCLOAD_PRIVATE void *rocload_keep_item(rocload_doctor *doctor, rocload_list *list,
                                        const void *item, size_t size);
/* Adds to `advice`, but nothing twice. `text` may be NULL. */
ROCLOAD_PRIVATE void rocload_advise(rocload_doctor *doctor, const char *text);
/* Starts `request` afresh, in an installation, or for NULL as the options say. */
ROCLOAD_PRIVATE rocload_request *rocload_begin_search(rocload_doctor *doctor,
                                                      const rocload_installation *where);
/* The same, and resolves a library there. Returns as rocload_begin_resolving(). */
ROCLOAD_PRIVATE int rocload_search_for(rocload_doctor *doctor, const rocload_library *library,
                                       const rocload_installation *where);

/* The parts of rocload_examine(), a file each */

ROCLOAD_PRIVATE void rocload_find_installations(rocload_doctor *doctor);
/* For the root of the last search. Returns whether it would load. */
ROCLOAD_PRIVATE int rocload_find_problems(rocload_doctor *doctor, rocload_process process,
                                          rocload_list *problems);
/* Also advises on those that look wrong. */
ROCLOAD_PRIVATE void rocload_find_variables(rocload_doctor *doctor);

/* device_code.c, which is generated only with the GPU check */

typedef struct rocload_code_query {
    const rocload_target *gpus; /* if there are none, the machine's */
    size_t count;
    rocload_zstd_decoder *decode;            /* or NULL */
    const struct rocload_recorded *recorded; /* of a fixed table */
} rocload_code_query;

/* After rocload_examine(): each of the table's libraries that the chosen installation has. */
ROCLOAD_PRIVATE void rocload_examine_code(rocload_doctor *doctor, const rocload_code_query *query);

/* print_text.c and print_json.c. Both return the length needed, as snprintf does. */

ROCLOAD_PRIVATE size_t rocload_doctor_text(const rocload_doctor *doctor, char *text, size_t size);
ROCLOAD_PRIVATE size_t rocload_doctor_json(const rocload_doctor *doctor, char *text, size_t size);

#endif
