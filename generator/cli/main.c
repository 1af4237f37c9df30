#include "commands.h"

#include "system.h"

#include <string.h>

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

static void refuse_archives(const struct arguments *arguments)
{
    string_vector roots = {0};

    if (arguments->command == &scan_command)
        PUSH_ALL(roots, arguments->operands);
    PUSH_ALL(roots, arguments->values[FLAG_ROOT]);
    PUSH_ALL(roots, arguments->values[FLAG_ROOTS]);
    PUSH_ALL(roots, arguments->values[FLAG_TREE]);
    FOR_EACH (const char *, root, roots)
        if (rocload_os_probe(root) == ROCLOAD_OS_FILE)
            error_at(NOWHERE,
                     "the root \"%s\" is not a folder; if it is a wheel or another archive, unpack "
                     "it, and give that folder",
                     root);
    stop_on_error();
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

        parse_arguments(help ? (char *[]){"--help", NULL} : words + 2, &arguments);
        refuse_archives(&arguments);
        arguments.command->run(&arguments);
    }
    finish(error_count() > 0 ? EXIT_INPUT : EXIT_OK);
}
