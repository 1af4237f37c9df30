/* The tables that `rocload stubs` writes. */
#ifndef ROCLOAD_STUB_TABLE_H
#define ROCLOAD_STUB_TABLE_H

#include "rocload_stubs.h"
#include "text.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void rocload_function(void);

enum {
    ROCLOAD_STUB_IS_BOUND = 1,
    ROCLOAD_STUB_IS_RELAYED = 2 /* it stays with `unbound`, which passes the calls on */
};

typedef struct rocload_stub {
    union {
        rocload_function *function;
        uintptr_t address;
    } slot; /* its thunk jumps through this */
    rocload_function *unbound;
    const char *name;
    uintptr_t flags;
} rocload_stub;

/* clang-format off */
#define ROCLOAD_STUB(name, unbound, flags) \
    {{(rocload_function *)(unbound)}, (rocload_function *)(unbound), name, flags}
/* clang-format on */

typedef struct rocload_stubbed_library {
    const char *name;
    const char *host;      /* NULL, or the library whose file had its functions */
    const char *majors[2]; /* the version that it binds on Linux and on Windows; NULL for any */
    rocload_stub *stubs;   /* sorted by name */
    size_t count;
    /* NULL, or what must succeed before the first stub is bound */
    rocload_status (*prepare)(void *handle, rocload_error *error);
    uintptr_t is_loaded; /* by a bind, and so in the right version */
    uintptr_t state;
    struct rocload_stubbed_library *bound_before;
} rocload_stubbed_library;

extern ROCLOAD_PRIVATE rocload_stub rocload_stubs[];
/* Ends with one that has no name. */
extern ROCLOAD_PRIVATE rocload_stubbed_library rocload_stubbed_libraries[];

#ifdef __cplusplus
}
#endif

#endif
