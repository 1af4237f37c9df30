/* Writing files so that none is ever seen half-written, and nothing else is lost. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "buffer.h"

/* As real_path(), but for a path that need not exist yet. */
const char *target_of(const char *path);
/* A rename would put a file in the place of /dev/null. A folder fails as a stream, and early. */
bool is_stream(const char *target);
/* Whether `path` leads to a regular file that writing would replace, and not to a stream. */
bool replaces_file(const char *path);
/* Whether both are one file, which need not exist yet. */
bool is_same_output(const char *a, const char *b);

/* Waits until no other rocload is writing to the folder, and keeps them out until
 * unlock_outputs(). A process holds one such lock at most. */
void lock_folder(const char *folder);
/* The same for the folder of the file that `path` leads to. */
void lock_outputs(const char *path);
void unlock_outputs(void);

/* NULL if the file at `path` shows that this kind of run wrote it. Else why it must stay, and what
 * to do, as words that fit after "FILE is not overwritten:". */
typedef const char *ownership_test(const void *context, const char *path);

/* The guard for all output: a file is replaced only if it is empty, passes the test, or `force` is
 * set. Reports a refusal. */
bool may_replace(const char *path, ownership_test *test, const void *context, bool force);

struct output {
    const char *path;
    /* The content is `text`; or, if it may be huge, what `produce` adds to `out`, the same each
     * time. With neither, the file is removed if it passes the test, and else is left alone. */
    const char *text;
    bool (*produce)(const void *context, struct buffer *out);
    ownership_test *test;
    const void *context; /* for both functions */
    bool is_update;      /* it is an input by design */
};
typedef VECTOR(struct output) output_vector;

static inline bool is_written(const struct output *output)
{
    return output->text || output->produce;
}

/* Makes a folder and those above it. Reports a failure. */
bool make_folders(const char *path);

/* The path of an output, not an update, that is in `inputs`, a set of file_identity(); or NULL. */
const char *find_replaced_input(output_vector outputs, const struct map *inputs);

/* Asks the guard about each, and only then makes their folders and locks the first one's. All are
 * written beside their places before the first is renamed, and one whose content is the same is not
 * touched. Links, permissions and owners are kept. Reports any failure. */
bool write_outputs(output_vector outputs, bool force);

#endif
