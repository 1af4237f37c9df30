/* The command line: flags, help, and the choice of a command. */
#include "commands.h"

#include "overlay.h"
#include "system.h"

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

/* The position of `value` among the flag's choices. */
static size_t find_choice(const struct command *command, enum flag flag, const char *value)
{
    string_vector choices = split_string(flags[flag].value, '|');
    struct suggestion suggestion = {.word = value};

    for (size_t i = 0; i < choices.count; i++) {
        if (strcmp(choices.items[i], value) == 0)
            return i;
        suggestion_offer(&suggestion, choices.items[i]);
    }
    usage_error(command, "%s takes %s, not \"%s\"%s", flags[flag].name, flags[flag].value, value,
                suggestion_text(&suggestion));
}

static void set_flag(struct arguments *arguments, enum flag flag, const char *value)
{
    const struct command *command = arguments->command;

    if (!flags[flag].value && value)
        usage_error(command, "%s takes no value", flags[flag].name);
    if (flags[flag].value && (!value || !*value))
        usage_error(command, "%s needs a value: %s", flags[flag].name, spell_flag(flag));
    if (flags[flag].value && strchr(flags[flag].value, '|'))
        arguments->choices[flag] = find_choice(command, flag, value);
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

/* Reads the words after the command, up to a NULL. Returns only if the command should run. */
static void parse_arguments(char **words, struct arguments *arguments)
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

static const struct command *const commands[] = {
    &generate_command, &scan_command,    &check_command,   &needs_command,
    &order_command,    &graph_command,   &explain_command, &doctor_command,
    &load_command,     &targets_command, &bundle_command,  &stubs_command};

static void print_overview(FILE *stream)
{
    fputs("Usage: rocload COMMAND [ARGUMENTS]\n\n"
          "Derives ROCm's library graph from its binaries, and generates C that preloads it.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < ROCLOAD_COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n"
          "  echo '{\"libraries\": [{\"name\": \"amdhip64\"}]}' > mine.json\n"
          "  rocload scan /opt/rocm --manifest mine.json --out mine.json\n"
          "  rocload generate mine.json --out generated\n\n"
          "A MANIFEST of - is standard input. See rocload COMMAND --help, and rocload --version.\n"
          "Exit status: 0 fine, 1 the input has a problem, 2 wrong usage.\n",
          stream);
}

static const struct command *find_command(const char *word)
{
    struct suggestion suggestion = {.word = word};

    for (size_t i = 0; i < ROCLOAD_COUNT(commands); i++) {
        if (strcmp(word, commands[i]->name) == 0)
            return commands[i];
        suggestion_offer(&suggestion, commands[i]->name);
    }
    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    usage_error(NULL, "unknown %s \"%s\"%s", word[0] == '-' ? "option" : "command", word,
                suggestion_text(&suggestion));
}

int main(int argc, char **argv)
{
    char **words = system_start(&argc, argv);
    bool help;

    if (argc < 2) {
        print_overview(stderr);
        finish(EXIT_USAGE);
    }
    help = strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 ||
           strcmp(words[1], "help") == 0;
    if (strcmp(words[1], "--version") == 0) {
        puts("rocload " ROCLOAD_GENERATOR_VERSION);
    } else if (help && argc == 2) {
        print_overview(stdout);
    } else {
        struct arguments arguments = {.command = find_command(words[help ? 2 : 1])};
        const char *root;

        parse_arguments(help ? (char *[]){"--help", NULL} : words + 2, &arguments);
        root = flag_value(&arguments, FLAG_ROOT); /* of which the runtime says all else */
        if (!root || rocload_os_probe(root) != ROCLOAD_OS_FILE || require_root(root))
            arguments.command->run(&arguments);
    }
    finish(error_count() > 0 ? EXIT_INPUT : EXIT_OK);
}
