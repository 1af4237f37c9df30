/* Which of the libraries' exports get a link stub. */
#ifndef STUBS_H
#define STUBS_H

#include "model.h"
#include "reader.h"

struct exported {
    const char *name;
    rocload_export_kind kind;
};
typedef VECTOR(struct exported) export_vector;

/* An export that can have no stub. */
struct omission {
    const char *name;
    const char *reason; /* words that fit after "it is" */
};

struct stubbed_library {
    const struct library *library;
    /* From find_exports() */
    string_vector paths;                /* of its file on each platform that the tree has it for */
    const char *host;                   /* NULL, or the entry whose file it shares */
    const char *majors[PLATFORM_COUNT]; /* the version that its stubs bind, or NULL for any */
    export_vector exports;
    /* From choose_stubs(), each sorted by name */
    string_vector functions;
    VECTOR(struct omission) omissions;
};
typedef VECTOR(struct stubbed_library) stubbed_vector;

/* A line of the list that --only names. */
struct wanted_function {
    const char *name;
    struct location location;
    bool is_import; /* of the program's, as nm lists them; it may be any library's */
};
typedef VECTOR(struct wanted_function) wanted_vector;

/* As C++ names are on Linux, and with MinGW. */
bool is_mangled(const char *name);
/* Whether a function starts with an entry's name, as hiprtcVersion does with "hiprtc". */
bool is_named_for(const char *function, const struct library *library);

/* What a function of this library returns while it is not bound. */
struct result unbound_result(const struct library *library, const char *function);

/* Gives each function to one library. If any is `wanted`, it takes only those, and reports each
 * that it cannot. */
void choose_stubs(stubbed_vector libraries, wanted_vector wanted);

#endif
