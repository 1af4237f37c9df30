/* The command line: commands, flags, help and the exit status. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "buffer.h"

enum { EXIT_OK, EXIT_INPUT, EXIT_USAGE };

enum flag {
    FLAG_OUT,
    FLAG_OUT_FILE,
    FLAG_MANIFEST,
    FLAG_ROOT,
    FLAG_ROOTS,
    FLAG_TREE,
    FLAG_FAMILY,
    FLAG_PLATFORM,
    FLAG_PREFIX,
    FLAG_PORTABLE,
    FLAG_GPU_CHECK,
    FLAG_NO_EXPLAIN,
    FLAG_PYTHON,
    FLAG_LANGUAGE,
    FLAG_SDK_VERSION,
    FLAG_CONSUMER,
    FLAG_ALL_LIBRARIES,
    FLAG_TARGETS,
    FLAG_GPU,
    FLAG_STRICT,
    FLAG_DROP_MISSING,
    FLAG_IMPORTS_ONLY,
    FLAG_ONLY,
    FLAG_ANY_VERSION,
    FLAG_DEPFILE,
    FLAG_DEPFILE_TARGET,
    FLAG_NOT_FOR_MAKE,
    FLAG_FORCE,
    FLAG_PATH,
    FLAG_ALL,
    FLAG_DRAWING,
    FLAG_REPORT,
    FLAG_COUNT
};
#define HAS(flag) (1U << (flag))

struct arguments {
    const struct command *command;
    string_vector operands;
    string_vector values[FLAG_COUNT]; /* a switch has "" for its value */
};

struct command {
    const char *name;
    const char *operands; /* as the help shows them; "..." at the end allows any more */
    size_t required_operands;
    unsigned flags, required_flags;
    const char *summary, *example;
    void (*run)(const struct arguments *arguments);
};

/* Reads the words after the command, up to a NULL. Returns only if the command should run. */
void parse_arguments(char **words, struct arguments *arguments);

/* NULL if the flag was not given. */
const char *flag_value(const struct arguments *arguments, enum flag flag);
/* The position of the flag's value among its choices, or -1 if it was not given. */
int flag_choice(const struct arguments *arguments, enum flag flag);

/* Gives up any lock, and ends the program: with `status`, unless standard output has failed. */
_Noreturn void finish(int status);
/* Finishes with EXIT_INPUT if any error has been reported. */
void stop_on_error(void);
/* The same; but first, with --strict, it reports any warnings as an error. */
void stop_unless_passed(const struct arguments *arguments);
/* Reports wrong usage, and finishes with EXIT_USAGE. `command` may be NULL. */
_Noreturn void usage_error(const struct command *command, const char *format, ...)
    ROCLOAD_PRINTF(2, 3);

#endif
