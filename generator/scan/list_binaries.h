/* What a scan knows of one file's content. */
#ifndef LIST_BINARIES_H
#define LIST_BINARIES_H

#include "reader.h"
#include "stubs.h"

struct binary {
    const char *path;           /* the first name that it was read by */
    const char *fault;          /* NULL, or words that fit after "FILE is" */
    bool is_linker_script;      /* which is a fault only in a file that is asked for */
    uint64_t size, fingerprint; /* equal for files with the same bytes */
    enum platform platform;
    unsigned machine, word;
    bool is_program;
    const char *soname, *search_path; /* or NULL */
    string_vector imports;            /* each once; delay imports and forwarders too */
    size_t needed_count;              /* the first so many are loaded with it */
    struct binary *twin;              /* one that has been found to have the same bytes */
};

/* Reads each file once, by however many names. A zeroed reader is ready. */
struct binary_reader {
    struct map by_identity;
    rocload_cache cache;
    unsigned char *window;
};

struct binary *read_binary(struct binary_reader *reader, const char *path);

/* Visits the strings that could name a library, if the binary can load one at run time. */
void visit_runtime_loads(struct binary_reader *reader, const struct binary *binary,
                         void (*visit)(void *context, const char *name), void *context);

/* What a program could link to. Reports a file that is damaged. */
export_vector read_exports(struct binary_reader *reader, const struct binary *binary);

/* The language that the binary is an extension module for, or NULL. */
const rocload_language *read_language(struct binary_reader *reader, const struct binary *binary);

static inline bool same_machine(const struct binary *a, const struct binary *b)
{
    return a->machine == b->machine && a->word == b->word;
}

bool same_bytes(struct binary *a, struct binary *b);

static inline rocload_format format_of(enum platform platform)
{
    return platform == PLATFORM_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF;
}

#endif
