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

static int run_command(char **words, bool help)
{
    struct suggestion suggestion = {.word = words[0]};

    for (size_t i = 0; i < ROCLOAD_COUNT(commands); i++) {
        struct arguments arguments = {.command = commands[i]};
        int status;

        suggestion_offer(&suggestion, commands[i]->name);
        if (strcmp(words[0], commands[i]->name) != 0)
            continue;
        status = parse_arguments(help ? (char *[]){"--help", NULL} : words + 1, &arguments);
        return status < 0 ? commands[i]->run(&arguments) : status;
    }
    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    return usage_error(NULL, "unknown %s \"%s\"%s", words[0][0] == '-' ? "option" : "command",
                       words[0], suggestion_text(&suggestion));
}

static int run(char **words)
{
    bool help;

    if (!words[0]) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("rocload " ROCLOAD_GENERATOR_VERSION);
        return EXIT_OK;
    }
    help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
           strcmp(words[0], "help") == 0;
    if (help && !words[1]) {
        print_overview(stdout);
        return EXIT_OK;
    }
    return run_command(words + help, help);
}

int main(int argc, char **argv)
{
    char **words = system_start(&argc, argv);
    int status = run(argc > 0 ? words + 1 : words);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        cannot("write to", "standard output");
        status = EXIT_INPUT;
    }
    diag_finish();
    return status;
}
