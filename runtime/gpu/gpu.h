/* What a library has for which GPUs: the device code in it, and the data beside it. */
#ifndef ROCLOAD_GPU_INTERNAL_H
#define ROCLOAD_GPU_INTERNAL_H

#include "os.h"
#include "rocm_libraries.h"
#include "sections.h"
#include "target.h"

/* The first block of a zstd frame. */
typedef struct rocload_first_block {
    const unsigned char *bytes; /* good until the next call */
    size_t size;
} rocload_first_block;

/* Decodes it from the frame at `offset`. Unless `end` is NULL, it also finds where the frame ends.
 * Returns 0 if the frame is damaged. */
typedef int rocload_zstd_decoder(rocload_image *image, uint64_t offset, rocload_first_block *block,
                                 uint64_t *end);

/* Zero it, then set what you need. */
typedef struct rocload_gpu_reader {
    rocload_zstd_decoder *decode; /* the runtime has none */
    int is_in_process;            /* so ROCm's variables count; no build should depend on them */
    rocload_cache cache;
    rocload_block blocks[4];
} rocload_gpu_reader;

/* A file's device code. */
typedef struct rocload_code {
    int is_binary;          /* ELF, PE or an offload bundle */
    rocload_fault fault;    /* of a file that is none, or is damaged */
    int is_split;           /* into kpack archives */
    int is_disabled;        /* and a variable turns those off */
    size_t bundles;         /* that have been read; one that is split off counts as one */
    rocload_targets common; /* what each of those can serve; HIP needs them all */
    rocload_targets any;    /* what one or more of them has */
    const char *unknown;    /* why there may be more, as a clause; or NULL */
    int needs_decoder;      /* that is the only reason */
    int is_from_table;      /* what was compressed is known from an entry's `targets` */
    char hash[17]; /* that the first compressed bundle gives of its content, in hex; or "" */
    char archives[ROCLOAD_PATH_MAX]; /* where its kpack archives are looked for first, or "" */
} rocload_code;

/* A library where it is installed. */
typedef struct rocload_gpu_library {
    const char *path;
    const char *folder;       /* that the paths of `data` start from */
    const rocload_data *data; /* what the manifest declares, or NULL */
    rocload_code code;
} rocload_gpu_library;

/* The worst that has been found of one library on one GPU. */
typedef struct rocload_gpu_answer {
    rocload_support support;
    char text[ROCLOAD_PATH_MAX + 2048]; /* why */
    char fix[128];                      /* what this library alone needs, or "" */
} rocload_gpu_answer;

/* What a library's targets mean. */
typedef enum rocload_reach {
    ROCLOAD_ANY_GPU,
    ROCLOAD_TUNED_FOR_THESE,
    ROCLOAD_ONLY_THESE
} rocload_reach;

/* One that `is_shared` may be for any GPU, whatever it is called. */
typedef void rocload_path_visitor(void *context, const char *path, int is_shared);

/* code.c */

/* Opens a file as an image, whatever it holds, with fresh fuel. Returns why it cannot, or NULL;
 * `file` is then the caller's to close. */
ROCLOAD_PRIVATE const char *rocload_open_gpu_file(rocload_gpu_reader *reader, const char *path,
                                                  rocload_os_file *file, rocload_image *image,
                                                  rocload_fault *fault);
/* Reads a library, a program, a code object or a bare bundle. `visit`, unless it is NULL, is given
 * each of its kpack archives. */
ROCLOAD_PRIVATE void rocload_read_code(rocload_gpu_reader *reader, const char *path,
                                       rocload_code *code, rocload_path_visitor *visit,
                                       void *context);
/* Takes in the targets of one more bundle. */
ROCLOAD_PRIVATE void rocload_add_bundle(rocload_code *code, const rocload_targets *targets);

/* kpack.c */

/* A library whose device code has been split off into archives. */
typedef struct rocload_split {
    const char *path;
    rocload_section reference; /* its .rocm_kpack_ref */
    uint64_t bundles;
    rocload_path_visitor *visit; /* or NULL */
    void *context;
} rocload_split;

ROCLOAD_PRIVATE void rocload_read_archives(rocload_gpu_reader *reader, rocload_image *image,
                                           const rocload_split *split, rocload_code *code);

/* data.c */

/* Sets `path` to `relative` from the library's folder. */
ROCLOAD_PRIVATE int rocload_path_beside(char *path, const char *library, const char *relative);
/* Counts the names in `folder` that fit `pattern`, and adds their processors to `targets`, unless
 * that is NULL. */
ROCLOAD_PRIVATE long rocload_list_named(const char *folder, const char *pattern,
                                        rocload_targets *targets);
/* Sets `path` to one of the library's `data`. Returns 0 just past the last. */
ROCLOAD_PRIVATE int rocload_data_path(const rocload_gpu_library *library, size_t index, char *path);
/* Sets `folder` to the first of the rule's places that is there. */
ROCLOAD_PRIVATE int rocload_find_place(const rocload_data_rule *rule, const char *library,
                                       char *folder);
/* Sets `folder` to a variable's value, if it is set and counts. */
ROCLOAD_PRIVATE int rocload_folder_variable(const rocload_gpu_reader *reader, const char *variable,
                                            char *folder);
/* Whether a text is among the file's constants. That may take a long read. */
ROCLOAD_PRIVATE int rocload_has_constant(rocload_gpu_reader *reader, const char *path,
                                         const char *text);

/* library.c */

/* Starts the text afresh, and returns 1, if `support` is worse than what the answer has. */
ROCLOAD_PRIVATE int rocload_worsen(rocload_gpu_answer *answer, rocload_support support);
ROCLOAD_PRIVATE void rocload_tell(rocload_gpu_answer *answer, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);

typedef struct rocload_tensile {
    char folder[ROCLOAD_PATH_MAX];
    const char *variable; /* that has named it, or NULL */
    int is_flat;          /* the library looks in no GPU's subfolder */
} rocload_tensile;

/* Returns whether the library has Tensile files, or should have. `gpu`, which may be NULL, only
 * makes that quicker. */
ROCLOAD_PRIVATE int rocload_find_tensile(rocload_gpu_reader *reader,
                                         const rocload_gpu_library *library,
                                         const rocload_target *gpu, rocload_tensile *tensile);

/* Stores the GPUs that it runs on; or, if nothing limits those, the ones that it has data for. For
 * this function and the next, the library's `code` has been read. */
ROCLOAD_PRIVATE rocload_reach rocload_list_targets(rocload_gpu_reader *reader,
                                                   const rocload_gpu_library *library,
                                                   rocload_targets *targets);
ROCLOAD_PRIVATE void rocload_check_library(rocload_gpu_reader *reader,
                                           const rocload_gpu_library *library,
                                           const rocload_device *gpu, rocload_gpu_answer *answer);

#endif
