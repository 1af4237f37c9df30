/* How a command ends: what it prints or writes, and its status. */
#include "commands.h"

#include "emit.h"
#include "files.h"
#include "system.h"

#include <string.h>

bool has_passed(const struct arguments *arguments)
{
    unsigned long warnings = (unsigned long)warning_count();

    if (flag_value(arguments, FLAG_STRICT) && warnings > 0 && error_count() == 0)
        error_at(NOWHERE, "%lu warning%s, and --strict allows none", warnings,
                 warnings == 1 ? "" : "s");
    return error_count() == 0;
}

int finish_outputs(const struct arguments *arguments, output_vector outputs, struct map inputs,
                   const char *manifest)
{
    const char *identity = manifest ? file_identity(manifest) : NULL;
    const char *replaced;

    if (identity)
        map_add(&inputs, identity);
    replaced = find_replaced_input(outputs, &inputs);
    if (replaced)
        return usage_error(arguments->command,
                           "writing %s would replace one of the inputs; choose another path",
                           replaced);
    return write_outputs(outputs, flag_value(arguments, FLAG_FORCE)) ? EXIT_OK : EXIT_INPUT;
}

int finish_folder(const struct arguments *arguments, output_vector outputs, const char *target,
                  string_vector inputs)
{
    const char *manifest = arguments->operands.items[0];
    const char *depfile = flag_value(arguments, FLAG_DEPFILE);
    struct map identities = {0};

    for (size_t i = 0; depfile && i < outputs.count; i++)
        if (outputs.items[i].produce && is_same_output(outputs.items[i].path, depfile))
            return usage_error(arguments->command, "--depfile needs a file of its own");
    for (size_t i = 0; i < inputs.count; i++) {
        const char *identity = file_identity(inputs.items[i]);

        if (identity)
            map_add(&identities, identity);
    }
    if (strcmp(manifest, "-") != 0)
        PUSH(inputs, manifest);
    target = join_path(flag_value(arguments, FLAG_OUT), target);
    if (depfile &&
        !emit_depfile(depfile, target, inputs, !flag_value(arguments, FLAG_NOT_FOR_MAKE), &outputs))
        return EXIT_INPUT;
    return finish_outputs(arguments, outputs, identities, manifest);
}

void print_line(const char *format, ...)
{
    struct buffer line = {0};
    struct buffer safe = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&line, format, arguments);
    va_end(arguments);
    buffer_add_escaped(&safe, line.text, rocload_escape_terminal);
    puts(safe.text);
}

rocload_analysis *new_analysis(void)
{
    return require_memory(rocload_analysis_new(ROCLOAD_USUAL_FUEL));
}

void print_analysis(rocload_analysis *analysis, bool json, bool all, FILE *stream)
{
    size_t (*print)(rocload_analysis *, unsigned, char *, size_t) =
        json ? rocload_analysis_json : rocload_analysis_text;
    char setting[2];
    bool colour =
        system_is_terminal(stream) && rocload_os_variable("NO_COLOR", setting, sizeof setting) == 0;
    unsigned show = (all ? ROCLOAD_SHOW_ALL : 0U) | (colour ? ROCLOAD_SHOW_COLOUR : 0U);
    size_t size = print(analysis, show, NULL, 0) + 1;
    char *text = arena_allocate(size);

    print(analysis, show, text, size);
    fputs(text, stream);
}
