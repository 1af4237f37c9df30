#include "commands.h"

#include "emit.h"
#include "files.h"
#include "linking.h"
#include "manifest.h"

#include <string.h>

/* Names with white space between them. A # starts a comment. */
static wanted_vector parse_wanted(const char *file, const char *text)
{
    wanted_vector wanted = {0};
    unsigned line = 1;

    while (*text) {
        size_t span = strcspn(text, " \t#\r\n");
        size_t length = span;
        const char *name = trim_name(text, &length);

        if (length > 0)
            PUSH(wanted, ((struct wanted_function){arena_copy(name, length), {file, line, 1}}));
        text += span;
        text += *text == '#' ? strcspn(text, "\r\n") : 0;
        line += text[0] == '\n' || (text[0] == '\r' && text[1] != '\n');
        text += *text != '\0';
    }
    return wanted;
}

static wanted_vector read_wanted(const char *path)
{
    struct buffer text = {0};
    const char *file = read_input_file(path, &text);
    wanted_vector wanted = {0};

    if (!file)
        return wanted;
    text = decode_text(text);
    if (strlen(text.text) == text.length)
        wanted = parse_wanted(file, text.text);
    if (wanted.count == 0)
        error_at(NOWHERE, "%s is no list of functions; --only takes a name a line", file);
    return wanted;
}

static stubbed_vector named_libraries(const struct manifest *manifest, string_vector operands)
{
    stubbed_vector libraries = {0};
    struct map seen = {0};

    for (size_t i = 1; i < operands.count; i++) {
        const struct library *library = manifest_find(manifest, operands.items[i]);

        if (library && library->is_list)
            error_at(NOWHERE, "\"%s\" is a list, and has no functions; name its libraries",
                     library->name);
        else if (library && map_add(&seen, library->name))
            PUSH(libraries, ((struct stubbed_library){.library = library}));
    }
    return libraries;
}

/* A line for each reason. The generated source names them all. */
static void name_omissions(const struct stubbed_library *stubbed)
{
    enum { SHOWN = 50 };
    struct map reasons = {0};

    for (size_t i = 0; i < stubbed->omissions.count; i++) {
        const char *reason = stubbed->omissions.items[i].reason;
        string_vector names = {0};
        unsigned long count = 0;

        if (!map_add(&reasons, reason))
            continue;
        for (size_t j = i; j < stubbed->omissions.count; j++)
            if (strcmp(stubbed->omissions.items[j].reason, reason) == 0 && count++ < SHOWN)
                PUSH(names, stubbed->omissions.items[j].name);
        note("rocload: note: \"%s\" gets no stub for what is %s: %s%s", stubbed->library->name,
             reason, join_strings(names, ", "),
             count > SHOWN ? format_string(" and %lu more", count - SHOWN) : "");
    }
}

/* Returns the files and folders that the choice depends on. */
static string_vector choose_functions(const struct arguments *arguments,
                                      const struct manifest *manifest, stubbed_vector libraries)
{
    const char *only = flag_value(arguments, FLAG_ONLY);
    const struct scan_options options = {.roots = arguments->values[FLAG_ROOTS],
                                         .family = chosen_family(arguments),
                                         .platforms = platform_set(arguments, ALL_PLATFORMS),
                                         .any_version = flag_value(arguments, FLAG_ANY_VERSION)};
    wanted_vector wanted = only ? read_wanted(only) : (wanted_vector){0};
    string_vector inputs = {0};
    size_t count = 0;

    if (error_count() == 0)
        inputs = find_exports(manifest, &options, libraries);
    scan_finish();
    if (error_count() == 0)
        choose_stubs(libraries, wanted);
    FOR_EACH_ADDRESS (struct stubbed_library *, stubbed, libraries) {
        name_omissions(stubbed);
        count += stubbed->functions.count;
    }
    if (count == 0 && error_count() == 0)
        error_at(NOWHERE, "these libraries export no function that can have a stub");
    if (only && strcmp(only, "-") != 0)
        PUSH(inputs, only);
    return inputs;
}

static void summarise(stubbed_vector libraries, const char *folder, const char *prefix)
{
    if (rocload_os_probe(join_path(folder, format_string("%s.h", prefix))) != ROCLOAD_OS_FILE)
        warn_at(NOWHERE, "%s has no %s.h; stubs and generate need the same --out and --prefix",
                folder, prefix);
    else if (rocload_os_probe(join_path(folder, format_string("%s_private.h", prefix))) !=
             ROCLOAD_OS_FILE)
        warn_at(NOWHERE, "%s has no %s_private.h, which the stubs include; run generate again",
                folder, prefix);
    FOR_EACH_ADDRESS (const struct stubbed_library *, stubbed, libraries) {
        const char *major =
            stubbed->majors[stubbed->majors[PLATFORM_LINUX] ? PLATFORM_LINUX : PLATFORM_WINDOWS];

        note("rocload: \"%s\": %s, for %s", stubbed->library->name,
             count_of(stubbed->functions.count, "stub"),
             major ? format_string("version %s", major) : "any version");
    }
}

static int run_stubs(const struct arguments *arguments)
{
    const char *folder = flag_value(arguments, FLAG_OUT);
    const char *prefix = read_prefix(arguments);
    struct input input = {0};
    output_vector outputs = {0};
    stubbed_vector libraries;
    string_vector inputs;
    int status;

    if (!prefix)
        return EXIT_USAGE;
    if (!read_input(&input, arguments->operands.items[0], 0, NULL))
        return EXIT_INPUT;
    libraries = named_libraries(input.manifest, arguments->operands);
    inputs = choose_functions(arguments, input.manifest, libraries);
    if (error_count() > 0 || !emit_stubs(input.manifest, libraries, folder, prefix, &outputs))
        return EXIT_INPUT;
    status = finish_folder(arguments, outputs, format_string("%s_stubs.c", prefix), inputs);
    if (status == EXIT_OK)
        summarise(libraries, folder, prefix);
    return status;
}

const struct command stubs_command = {
    .name = "stubs",
    .operands = "MANIFEST NAME...",
    .required_operands = 2,
    .flags = HAS(FLAG_ROOTS) | HAS(FLAG_OUT) | HAS(FLAG_ONLY) | HAS(FLAG_ANY_VERSION) |
             HAS(FLAG_PREFIX) | HAS(FLAG_PLATFORM) | HAS(FLAG_FAMILY) | HAS(FLAG_DEPFILE) |
             HAS(FLAG_NOT_FOR_MAKE) | HAS(FLAG_FORCE),
    .required_flags = HAS(FLAG_ROOTS) | HAS(FLAG_OUT),
    .summary = "Add link stubs to a generated folder, to call these libraries without linking them",
    .example = "rocm.json amdhip64 hiprtc --root /opt/rocm --out generated",
    .run = run_stubs,
};
