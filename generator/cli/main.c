#include "commands.h"

#include "overlay.h"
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
