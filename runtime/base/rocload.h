/* Loads shared libraries by short name, with all that they need, each by absolute path.
 *
 *     rocload_error error;
 *     if (rocload_preload("miopen", NULL, &error) != ROCLOAD_OK)
 *         fprintf(stderr, "%s\n", error.message);
 *
 * Every function is safe from any thread and from an ELF constructor; Windows forbids loading from
 * DllMain. None exits, unloads a library, changes the environment or uses the heap. Text is UTF-8,
 * and `options` and `error` may be NULL. */
#ifndef ROCLOAD_H
#define ROCLOAD_H

#include <stddef.h>
#include <stdint.h>

/* Symbols stay inside the module that holds them, unless it is built with ROCLOAD_SHARED. */
#if defined(_WIN32) && defined(ROCLOAD_SHARED)
#define ROCLOAD_API __declspec(dllexport)
#elif defined(_WIN32) || !defined(__GNUC__)
#define ROCLOAD_API
#elif defined(ROCLOAD_SHARED)
#define ROCLOAD_API __attribute__((visibility("protected")))
#else
#define ROCLOAD_API __attribute__((visibility("hidden")))
#endif

/* The longest path, with its NUL. A longer one is an error and is never cut. */
#define ROCLOAD_PATH_MAX 4096

#ifdef __cplusplus
extern "C" {
#endif

typedef enum rocload_status {
    ROCLOAD_OK,
    ROCLOAD_SKIPPED,            /* not on this platform, or optional and absent */
    ROCLOAD_BAD_ARGUMENT,       /* a NULL name, or a list where one library is wanted */
    ROCLOAD_UNKNOWN_NAME,       /* the table has no such library, list or data key */
    ROCLOAD_VERSION_MISMATCH,   /* the table's, or what a portable table has found */
    ROCLOAD_PATH_TOO_LONG,      /* longer than ROCLOAD_PATH_MAX */
    ROCLOAD_BUFFER_TOO_SMALL,   /* the caller's */
    ROCLOAD_NO_ROOT,            /* no root folder exists; portable: none has an installation */
    ROCLOAD_MISSING_PACKAGE,    /* the root has none of the package's files */
    ROCLOAD_AMBIGUOUS_FAMILY,   /* several GPU families are installed and none is chosen */
    ROCLOAD_MISSING_FILE,       /* the package is there and the file is not */
    ROCLOAD_MISSING_DATA,       /* from rocload_find_data() */
    ROCLOAD_UNREADABLE,         /* a file or a folder will not open, or is not trusted */
    ROCLOAD_NOT_A_LIBRARY,      /* truncated, empty, or some other kind of file */
    ROCLOAD_WRONG_MACHINE,      /* built for another processor or OS */
    ROCLOAD_CONFLICT,           /* another copy of this library is already loaded */
    ROCLOAD_MISSING_DEPENDENCY, /* the loader wants a library that the table did not load */
    ROCLOAD_MISSING_SYMBOL,     /* a symbol, export or symbol version */
    ROCLOAD_EXECUTABLE_STACK,   /* the library wants one and the system refuses */
    ROCLOAD_INIT_FAILED,        /* DllMain returned FALSE */
    ROCLOAD_BLOCKED,            /* by a Windows security policy */
    ROCLOAD_LOAD_FAILED,        /* the loader gave some other reason */
    /* Only from the GPU check */
    ROCLOAD_UNSUPPORTED_GPU, /* a library has no code, or no data, for it */
    ROCLOAD_NO_GPU,
    ROCLOAD_CANNOT_TELL
} rocload_status;

typedef enum rocload_event {
    ROCLOAD_EVENT_LOADED,
    ROCLOAD_EVENT_LAZY,    /* never sent: every symbol is bound at once */
    ROCLOAD_EVENT_PRESENT, /* this very file was loaded before */
    ROCLOAD_EVENT_REUSED,  /* another file of this name stands in for it */
    ROCLOAD_EVENT_SKIPPED
} rocload_event;

/* Zero it, then set what you need. */
typedef struct rocload_options {
    const char *root;   /* else the pinned root, else ROCLOAD_ROOT, else the table's roots */
    const char *family; /* else the pinned family, else ROCM_SDK_TARGET_FAMILY */
    int global;         /* RTLD_GLOBAL for the libraries asked for, and so for their imports */
    int reuse;          /* accept any copy that is already loaded */
    /* Hears of each library in load order. `detail` is its path, or why it was skipped. */
    void (*trace)(void *context, rocload_event event, const char *name, const char *detail);
    void *trace_context;
} rocload_options;

/* Filled in by every call; it needs no setting up. */
typedef struct rocload_error {
    rocload_status status;
    const char *library;   /* the name of the library at fault, or NULL */
    unsigned long os_code; /* GetLastError() of a failed load, or 0 */

    /* These seven are what rocload_explain() needs to simulate the call. */
    const char *request;
    int reuse, trust;
    char family[64];
    char root[ROCLOAD_PATH_MAX];
    char passed_over[2048];      /* a line for each installation that came before that root */
    char file[ROCLOAD_PATH_MAX]; /* of a call that takes a path, and so has no `request` */

    char message[2 * ROCLOAD_PATH_MAX]; /* one line; "" after success */
} rocload_error;

/* Loads a library or a list, and all that it needs. What is not on this platform, or is optional
 * and absent, is skipped. A root that does not load is passed over for the next. The first call
 * that succeeds, or that leaves one of its root's files loaded, pins that root for later calls. */
ROCLOAD_API rocload_status rocload_preload(const char *name, const rocload_options *options,
                                           rocload_error *error);

/* Preloads a library. Returns its handle for dlsym or GetProcAddress, or NULL; do not close it. */
ROCLOAD_API void *rocload_open(const char *name, const rocload_options *options,
                               rocload_error *error);

/* Stores a library's absolute path, loading nothing. On failure `path` is "". */
ROCLOAD_API rocload_status rocload_find(const char *name, const rocload_options *options,
                                        char *path, size_t size, rocload_error *error);

/* The same for the data that the manifest lists under `key` for this library. */
ROCLOAD_API rocload_status rocload_find_data(const char *name, const char *key,
                                             const rocload_options *options, char *path,
                                             size_t size, rocload_error *error);

/* Checks the table's SDK version against a pattern such as "6.3.*". */
ROCLOAD_API rocload_status rocload_check_version(const char *pattern, rocload_error *error);

/* "MISSING_FILE" for ROCLOAD_MISSING_FILE, and so on. */
ROCLOAD_API const char *rocload_status_name(rocload_status status);

/* The table, for reading. Numbers in it are indexes into its `libraries`. */

typedef struct rocload_package {
    const char *name;
    const char *hint;               /* how to install it, or NULL */
    const char *const *directories; /* ends with NULL */
} rocload_package;

typedef struct rocload_data {
    const char *key, *path;
} rocload_data;

enum {
    ROCLOAD_IS_OPTIONAL = 1,  /* library or edge: it may be absent */
    ROCLOAD_IS_OPENED = 2,    /* edge: a run-time load, which may also fail */
    ROCLOAD_IS_GLOBAL = 4,    /* library: RTLD_GLOBAL */
    ROCLOAD_IS_REUSABLE = 8,  /* library: a copy that is already loaded will do */
    ROCLOAD_IS_IN_CYCLE = 16, /* library: it and its neighbours in the order import each other */
    ROCLOAD_IS_LIST = 32
};

typedef struct rocload_edge {
    unsigned library, flags;
} rocload_edge;

typedef struct rocload_library {
    const char *name;
    const char *file;      /* NULL for a list, or if it is not on this platform */
    const char *directory; /* NULL for the table's, and then the package folder itself */
    const rocload_package *package;
    unsigned flags;
    const rocload_edge *edges; /* what it needs directly */
    size_t edge_count;
    const unsigned *order; /* its preload list: itself and all that it needs, in load order */
    size_t order_count;
    const rocload_data *data; /* NULL, or ends with a NULL key */
    /* Other names by which it is opened, on Linux */
    const char *const *aliases; /* NULL, or ends with NULL */
} rocload_library;

/* The runtime's own record of one library. */
typedef struct rocload_state {
    uintptr_t handle;
    uintptr_t done[2];
    uintptr_t identity; /* on Windows, that of the file which `handle` was loaded from */
    uintptr_t major;    /* the text of the major version that its link stubs are for, or 0 */
} rocload_state;

typedef struct rocload_table {
    const char *version;              /* the SDK release, or "" */
    const char *directory;            /* "lib" or "bin" */
    const char *const *roots;         /* ends with NULL */
    const rocload_library *libraries; /* and lists, sorted by name */
    size_t count;
    rocload_state *states;
    const struct rocload_finder *finder; /* NULL, unless the table is portable */
} rocload_table;

ROCLOAD_API const rocload_table *rocload_get_table(void);

#ifdef __cplusplus
}
#endif

#endif
