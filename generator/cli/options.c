#include "options.h"

#include "diag.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

/* A value with "|" in it lists the choices. */
static const struct {
    const char *name, *value, *help;
    bool repeats;
} flags[FLAG_COUNT] = {
    [FLAG_OUT] = {"--out", "DIR", "the folder to write; it is made if need be", false},
    [FLAG_OUT_FILE] = {"--out", "FILE", "write the manifest here and not to stdout", false},
    [FLAG_MANIFEST] = {"--manifest", "FILE", "start from this; without it, take every library",
                       false},
    [FLAG_ROOT] = {"--root", "DIR", "the installation: site-packages, /opt/rocm, ...", false},
    [FLAG_ROOTS] = {"--root", "DIR", "the installation, or one of its staged folders", true},
    [FLAG_TREE] = {"--root", "DIR", "a tree in which to look for what is missing", false},
    [FLAG_FAMILY] = {"--family", "NAME", "the GPU family; else ROCM_SDK_TARGET_FAMILY", false},
    [FLAG_PLATFORM] = {"--platform", "linux|windows", "work on this platform only", false},
    [FLAG_PREFIX] = {"--prefix", "NAME", "use NAME for rocload in files, symbols and macros",
                     false},
    [FLAG_PORTABLE] = {"--portable", NULL, "find any release at run time; it needs no scan", false},
    [FLAG_GPU_CHECK] = {"--gpu-check", NULL, "add rocload_check_gpu()", false},
    [FLAG_NO_EXPLAIN] = {"--no-explain", NULL, "leave out the explainer", false},
    [FLAG_PYTHON] = {"--python", NULL, "make the folder a Python package too", false},
    [FLAG_LANGUAGE] = {"--language", "c|python", "python: only __init__.py, with no C", false},
    [FLAG_SDK_VERSION] = {"--sdk-version", "V", "the release, such as 7.14.0", false},
    [FLAG_CONSUMER] = {"--consumer", "LIST=FILE", "LIST is what this file or folder needs", true},
    [FLAG_ALL_LIBRARIES] = {"--all", NULL, "take every other library of the packages too", false},
    [FLAG_TARGETS] = {"--targets", NULL, "record the GPUs that each library is for", false},
    [FLAG_GPU] = {"--gpu", "TARGET", "a GPU, such as gfx1100 or gfx90a:xnack-", true},
    [FLAG_STRICT] = {"--strict", NULL, "fail on warnings too", false},
    [FLAG_DROP_MISSING] = {"--drop-missing", NULL, "take out entries that the tree does not have",
                           false},
    [FLAG_IMPORTS_ONLY] = {"--imports-only", NULL, "do not search for run-time loads", false},
    [FLAG_ONLY] = {"--only", "FILE", "only the functions that it names, or that nm -u has listed",
                   false},
    [FLAG_ANY_VERSION] = {"--any-version", NULL,
                          "bind other major versions too, whatever their ABI", false},
    [FLAG_DEPFILE] = {"--depfile", "FILE", "write a Make rule that names the inputs", false},
    [FLAG_DEPFILE_TARGET] = {"--depfile-target", "FILE", "the target of that rule, such as a stamp",
                             false},
    [FLAG_NOT_FOR_MAKE] = {"--not-for-make", NULL, "Ninja or CMake will read the depfile", false},
    [FLAG_FORCE] = {"--force", NULL, "overwrite files that this command did not write", false},
    [FLAG_PATH] = {"--path", "DIR", "a folder that the loader will search too", true},
    [FLAG_ALL] = {"--all", NULL, "show every module, not only the problems", false},
    [FLAG_DRAWING] = {"--format", "tree|dot|mermaid", "the default is tree", false},
    [FLAG_REPORT] = {"--format", "text|json", "the default is text", false},
};

_Noreturn void finish(int status)
{
    unlock_outputs();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cannot("write to", "standard output");
        status = EXIT_INPUT;
    }
    diag_finish();
    exit(status);
}

void stop_on_error(void)
{
    if (error_count() > 0)
        finish(EXIT_INPUT);
}

void stop_unless_passed(const struct arguments *arguments)
{
    if (flag_value(arguments, FLAG_STRICT) && warning_count() > 0 && error_count() == 0)
        error_at(NOWHERE, "%s, and --strict allows none", count_of(warning_count(), "warning"));
    stop_on_error();
}

_Noreturn void usage_error(const struct command *command, const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    error_at(NOWHERE, "%s", message.text);
    note("Try: rocload %s%s--help", command ? command->name : "", command ? " " : "");
    finish(EXIT_USAGE);
}

static const char *spell_flag(enum flag flag)
{
    return flags[flag].value ? format_string("%s %s", flags[flag].name, flags[flag].value)
                             : flags[flag].name;
}

static void print_help(const struct command *command)
{
    printf("Usage: rocload %s%s%s", command->name, *command->operands ? " " : "",
           command->operands);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (command->required_flags & HAS(flag))
            printf(" %s", spell_flag(flag));
    printf(" [OPTIONS]\n\n%s.\n\nOptions:\n", command->summary);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (command->flags & HAS(flag))
            printf("  %-26s %s%s\n", spell_flag(flag), flags[flag].help,
                   flags[flag].repeats ? "; repeatable" : "");
    printf("\nExample:\n  rocload %s %s\n", command->name, command->example);
}

const char *flag_value(const struct arguments *arguments, enum flag flag)
{
    return arguments->values[flag].count ? arguments->values[flag].items[0] : NULL;
}

static int find_choice(enum flag flag, struct suggestion *suggestion)
{
    const char *choices = flags[flag].value;

    for (int index = 0; *choices; index++) {
        const char *choice = arena_copy(choices, strcspn(choices, "|"));

        if (strcmp(choice, suggestion->word) == 0)
            return index;
        suggestion_offer(suggestion, choice);
        choices += strlen(choice);
        choices += *choices == '|';
    }
    return -1;
}

int flag_choice(const struct arguments *arguments, enum flag flag)
{
    const char *value = flag_value(arguments, flag);

    return value ? find_choice(flag, &(struct suggestion){.word = value}) : -1;
}

static void set_flag(struct arguments *arguments, enum flag flag, const char *value)
{
    const struct command *command = arguments->command;
    struct suggestion suggestion = {.word = value};

    if (!flags[flag].value && value)
        usage_error(command, "%s takes no value", flags[flag].name);
    if (flags[flag].value && (!value || !*value))
        usage_error(command, "%s needs a value: %s", flags[flag].name, spell_flag(flag));
    if (flags[flag].value && strchr(flags[flag].value, '|') && find_choice(flag, &suggestion) < 0)
        usage_error(command, "%s takes %s, not \"%s\"%s", flags[flag].name, flags[flag].value,
                    value, suggestion_text(&suggestion));
    if (flags[flag].value && arguments->values[flag].count && !flags[flag].repeats)
        usage_error(command, "%s is given twice", flags[flag].name);
    PUSH(arguments->values[flag], value ? value : "");
}

static enum flag find_flag(const struct command *command, const char *name)
{
    struct suggestion suggestion = {.word = name};

    suggestion_offer(&suggestion, "--help");
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!(command->flags & HAS(flag)))
            continue;
        if (strcmp(name, flags[flag].name) == 0)
            return flag;
        suggestion_offer(&suggestion, flags[flag].name);
    }
    usage_error(command, "%s has no option \"%s\"%s", command->name, name,
                suggestion_text(&suggestion));
}

static void check_arguments(const struct arguments *arguments)
{
    const struct command *command = arguments->command;

    if (arguments->operands.count < command->required_operands)
        usage_error(command, "%s needs %s", command->name, command->operands);
    if (arguments->operands.count > command->required_operands && !strstr(command->operands, "..."))
        usage_error(command, "unexpected argument \"%s\"",
                    arguments->operands.items[command->required_operands]);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if ((command->required_flags & HAS(flag)) && !flag_value(arguments, flag))
            usage_error(command, "%s needs %s", command->name, spell_flag(flag));
}

void parse_arguments(char **words, struct arguments *arguments)
{
    bool only_operands = false;

    for (char **word = words; *word; word++) {
        if (only_operands || (*word)[0] != '-' || (*word)[1] == '\0') {
            PUSH(arguments->operands, *word);
        } else if (strcmp(*word, "--") == 0) {
            only_operands = true;
        } else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            print_help(arguments->command);
            finish(EXIT_OK);
        } else { /* --name, --name VALUE or --name=VALUE */
            enum flag flag = find_flag(arguments->command, arena_copy(*word, strcspn(*word, "=")));
            const char *equals = strchr(*word, '=');

            if (equals || !flags[flag].value || !word[1] || strncmp(word[1], "--", 2) == 0)
                set_flag(arguments, flag, equals ? equals + 1 : NULL);
            else
                set_flag(arguments, flag, *++word);
        }
    }
    check_arguments(arguments);
}
