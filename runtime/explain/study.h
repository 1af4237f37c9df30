/* A study plays the loader's part on paper, and notes what would go wrong. */
#ifndef ROCLOAD_STUDY_H
#define ROCLOAD_STUDY_H

#include "names.h"
#include "rocload.h"

typedef struct rocload_study rocload_study;

typedef struct rocload_list {
    void **items;
    size_t count, capacity;
} rocload_list;

static inline const char *rocload_text_at(const rocload_list *list, size_t index)
{
    return (const char *)list->items[index];
}

typedef struct rocload_finding {
    const char *kind; /* one word for tools: "missing", "shadowed", ... */
    int is_error;     /* or else the load succeeds in spite of it */
    const char *message;
    const char *name;                      /* of the library at fault, or NULL */
    const char *path;                      /* its file, or NULL */
    const char *other_path;                /* a second copy or a near name, or NULL */
    const struct rocload_module *importer; /* the end of the chain that leads to it, or NULL */
    rocload_list searched;                 /* of rocload_place */
    rocload_list symbols;                  /* of text: the first few */
    size_t more_symbols;
    rocload_list notes; /* of text */
    const char *fix;
} rocload_finding;

typedef enum rocload_role {
    ROCLOAD_ROLE_LOCAL,
    ROCLOAD_ROLE_GLOBAL,
    ROCLOAD_ROLE_LENDER,  /* ELF: a global dependency of the library before it, listed again */
    ROCLOAD_ROLE_CONSUMER /* it uses the set, and has other libraries that are not known */
} rocload_role;

typedef struct rocload_member {
    const char *path;
    rocload_role role;
} rocload_member;

/* Returns NULL without memory. `fuel` bounds the work, at roughly 10 ns a unit. */
ROCLOAD_PRIVATE rocload_study *rocload_study_new(uint64_t fuel);
#define ROCLOAD_USUAL_FUEL ((uint64_t)300 * 1000 * 1000)
ROCLOAD_PRIVATE void rocload_study_free(rocload_study *study);

/* A study takes one of these three. It copies none of the strings that it is given. */

/* Would a new process load this file? `folders` are searched besides the loader's own. `root`, if
 * not NULL, is a tree in which to look for what is missing, leaving out the wheels of GPU families
 * other than `family`, which may be "". */
ROCLOAD_PRIVATE void rocload_study_file(rocload_study *study, const char *path,
                                        const char *const *folders, size_t folder_count,
                                        const char *root, const char *family);
/* Do these files, of one format, have all the symbols that they want of each other? Nothing else
 * on this machine is judged. Consumers come last. */
ROCLOAD_PRIVATE void rocload_study_set(rocload_study *study, const rocload_member *members,
                                       size_t count);
/* Why did this call fail, in this process? */
ROCLOAD_PRIVATE void rocload_study_call(rocload_study *study, const rocload_error *error);

/* NULL past the last. */
ROCLOAD_PRIVATE const rocload_finding *rocload_study_finding(const rocload_study *study,
                                                             size_t index);
/* Whether it ran to its end, within its limits. */
ROCLOAD_PRIVATE int rocload_study_is_complete(const rocload_study *study);
/* Whether it is complete and found no error. */
ROCLOAD_PRIVATE int rocload_study_loads(const rocload_study *study);

enum { ROCLOAD_SHOW_ALL = 1, ROCLOAD_SHOW_COLOUR = 2 };

/* Both return the length needed, as snprintf does. */
ROCLOAD_PRIVATE size_t rocload_study_text(rocload_study *study, unsigned show, char *text,
                                          size_t size);
ROCLOAD_PRIVATE size_t rocload_study_json(rocload_study *study, unsigned show, char *text,
                                          size_t size);

#endif
