/* The support report. Discovery, the explainer and the GPU check give the answers; this collects
 * and prints them. */
#ifndef ROCLOAD_DOCTOR_H
#define ROCLOAD_DOCTOR_H

#include "analysis.h"
#include "call.h"
#include "machine.h"

struct rocload_gpu_reader;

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
    const char *folder;
    const rocload_plan *plan;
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
    const char *gpu_problem;  /* why it shows none, or NULL */
    const char *wsl_problem;  /* why the chosen installation cannot reach WSL's GPU, or NULL */
    const char *code_problem; /* why no device code has been checked, or NULL */
    rocload_list results;
    rocload_list plans;            /* of each library that the chosen installation has */
    rocload_list failing;          /* the names of those that would not load */
    rocload_list library_problems; /* why, each once */
    rocload_list variables;
    rocload_list advice; /* of text */
    int is_incomplete;

    rocload_work work;
    rocload_error error; /* of the plan that is being examined */
} rocload_doctor;

/* doctor.c */

/* NULL without memory. `options` may be NULL, and no text is copied. */
ROCLOAD_PRIVATE rocload_doctor *rocload_doctor_new(const rocload_table *table, const char *name,
                                                   const rocload_options *options,
                                                   rocload_process process);
ROCLOAD_PRIVATE void rocload_doctor_free(rocload_doctor *doctor);
/* Examines all but the device code, and leaves `code_problem` unset. */
ROCLOAD_PRIVATE void rocload_examine(rocload_doctor *doctor);
/* Whether a program's preload would succeed, from the installation that it would choose. */
ROCLOAD_INLINE int rocload_doctor_loads(const rocload_doctor *doctor)
{
    return doctor->chosen && doctor->chosen->loads;
}
/* Adds to `advice`, but nothing twice. `text` may be NULL or "". */
ROCLOAD_PRIVATE void rocload_advise(rocload_doctor *doctor, const char *text);

/* gpu_check.c, which is generated only with the GPU check */

typedef struct rocload_code_query {
    const rocload_target *gpus; /* if there are none, the machine's */
    size_t count;
    const struct rocload_gpu_reader *reader; /* for its decoder; or NULL */
    const struct rocload_recorded *recorded; /* of a fixed table */
} rocload_code_query;

/* After rocload_examine(): each of the table's libraries that the chosen installation has. */
ROCLOAD_PRIVATE void rocload_examine_code(rocload_doctor *doctor, const rocload_code_query *query);

/* print_text.c. It returns the length needed, as snprintf does. */

ROCLOAD_PRIVATE size_t rocload_doctor_text(const rocload_doctor *doctor, char *text, size_t size);

#endif
