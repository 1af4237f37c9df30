/* What the flags that several commands share mean. */
#include "commands.h"

#include "naming.h"

#include <string.h>

enum platform one_platform(const struct arguments *arguments)
{
    int choice = flag_choice(arguments, FLAG_PLATFORM);

    return choice >= 0          ? (enum platform)choice
           : ROCLOAD_OS_WINDOWS ? PLATFORM_WINDOWS
                                : PLATFORM_LINUX;
}

unsigned platform_set(const struct arguments *arguments, unsigned otherwise)
{
    return flag_value(arguments, FLAG_PLATFORM) ? ONLY(one_platform(arguments)) : otherwise;
}

bool wants_json(const struct arguments *arguments)
{
    const char *format = flag_value(arguments, FLAG_REPORT);

    return format && strcmp(format, "json") == 0;
}

const char *chosen_family(const struct arguments *arguments)
{
    char family[MAX_NAME + 1];

    if (flag_value(arguments, FLAG_FAMILY))
        return flag_value(arguments, FLAG_FAMILY);
    return rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, family, sizeof family) < sizeof family
               ? arena_string(family)
               : "";
}

const char *read_prefix(const struct arguments *arguments)
{
    const char *prefix = flag_value(arguments, FLAG_PREFIX);

    if (!prefix)
        return "rocload";
    /* A leading underscore would make names that C reserves. */
    if (is_identifier(prefix) && prefix[0] != '_' && strlen(prefix) <= 64)
        return prefix;
    usage_error(arguments->command,
                "--prefix takes a C identifier that starts with a letter, not \"%s\"", prefix);
    return NULL;
}

bool read_gpus(const struct arguments *arguments, gpu_vector *gpus)
{
    string_vector texts = arguments->values[FLAG_GPU];
    struct map seen = {.ignore_case = true};

    for (size_t i = 0; i < texts.count; i++) {
        rocload_target gpu;

        if (!rocload_parse_gpu(texts.items[i], &gpu)) {
            usage_error(
                arguments->command,
                "--gpu takes one GPU's target, such as gfx1100 or gfx90a:xnack-, not \"%s\"",
                texts.items[i]);
            return false;
        }
        if (map_add(&seen, texts.items[i]))
            PUSH(*gpus, gpu);
    }
    return true;
}

int read_scan_options(const struct arguments *arguments, string_vector roots,
                      struct scan_options *options)
{
    string_vector consumers = arguments->values[FLAG_CONSUMER];

    *options = (struct scan_options){.roots = roots,
                                     .family = chosen_family(arguments),
                                     .version = flag_value(arguments, FLAG_SDK_VERSION),
                                     .platforms = platform_set(arguments, 0),
                                     .all = flag_value(arguments, FLAG_ALL_LIBRARIES),
                                     .imports_only = flag_value(arguments, FLAG_IMPORTS_ONLY)};
    options->targets = flag_value(arguments, FLAG_TARGETS);
    if (!read_gpus(arguments, &options->gpus))
        return EXIT_USAGE;
    if (options->version &&
        (!is_printable(options->version) || strlen(options->version) > MAX_TEXT))
        return usage_error(arguments->command, "--sdk-version takes a short line of text");
    for (size_t i = 0; i < consumers.count; i++) {
        const char *text = consumers.items[i];
        size_t length = strcspn(text, "=");

        if (length == 0 || !text[length] || !text[length + 1])
            return usage_error(arguments->command, "--consumer takes LIST=FILE, not \"%s\"", text);
        PUSH(options->consumers, ((struct consumer){arena_copy(text, length), text + length + 1}));
    }
    return -1;
}
