/* generate and stubs: the commands that write a folder of sources. */
#include "commands.h"

#include "emit.h"
#include "files.h"
#include "manifest.h"

#include <string.h>

/* That of --prefix, or the default. */
static const char *read_prefix(const struct arguments *arguments)
{
    const char *prefix = flag_value(arguments, FLAG_PREFIX);

    /* A leading underscore would make names that C reserves. */
    if (prefix && (!is_identifier(prefix) || prefix[0] == '_' || strlen(prefix) > 64))
        usage_error(arguments->command,
                    "--prefix takes a C identifier that starts with a letter, not \"%s\"", prefix);
    return prefix ? prefix : "rocload";
}

/* Writes files of the folder --out, with a --depfile that makes its file `target` from `inputs` and
 * the manifest. */
static void write_folder(const struct arguments *arguments, string_vector bases,
                         output_vector outputs, const char *target, string_vector inputs)
{
    const char *manifest = arguments->operands.items[0];
    const char *depfile = flag_value(arguments, FLAG_DEPFILE);

    for (size_t i = 0; depfile && i < outputs.count; i++)
        if (is_written(&outputs.items[i]) && is_same_output(outputs.items[i].path, depfile))
            usage_error(arguments->command, "--depfile needs a file of its own");
    PUSH_ALL(inputs, bases);
    if (strcmp(manifest, "-") != 0)
        PUSH(inputs, manifest);
    target = flag_value(arguments, FLAG_DEPFILE_TARGET)
                 ? flag_value(arguments, FLAG_DEPFILE_TARGET)
                 : join_path(flag_value(arguments, FLAG_OUT), target);
    write_or_stop(arguments, outputs, target, inputs, manifest, (struct map){0});
}

enum { LANGUAGE_C, LANGUAGE_PYTHON }; /* the choices of --language */

/* To a Python package this root stands for all that Python can import, so it always has it. */
static void add_python_root(struct manifest *manifest)
{
    static const char parent[] = "$ORIGIN/..";

    FOR_EACH (const char *, root, manifest->roots)
        if (strcmp(root, parent) == 0)
            return;
    if (manifest->has_roots)
        PUSH(manifest->roots, parent);
}

static void run_generate(const struct arguments *arguments)
{
    const char *prefix = read_prefix(arguments);
    const char *version = sdk_version(arguments);
    struct folder_options options = {.folder = flag_value(arguments, FLAG_OUT),
                                     .prefix = prefix,
                                     .portable = flag_value(arguments, FLAG_PORTABLE),
                                     .gpu = flag_value(arguments, FLAG_GPU_CHECK),
                                     .explain = !flag_value(arguments, FLAG_NO_EXPLAIN),
                                     .python = flag_value(arguments, FLAG_PYTHON),
                                     .only_python =
                                         arguments->choices[FLAG_LANGUAGE] == LANGUAGE_PYTHON};
    unsigned platforms = platform_set(arguments, ALL_PLATFORMS);
    struct input input;

    if (options.only_python && (flag_value(arguments, FLAG_PREFIX) || options.portable ||
                                options.gpu || options.python || !options.explain))
        usage_error(arguments->command,
                    "--language python writes no C, so it takes none of --prefix, "
                    "--portable, --gpu-check, --python and --no-explain");
    input = read_input(arguments, platforms);
    input.manifest->takes_patterns = options.only_python;
    if (version)
        input.manifest->version = version;
    if ((options.python || options.only_python) && !options.portable)
        add_python_root(input.manifest);
    build_tables(&input, arguments, platforms, NULL);
    FOR_PLATFORMS (platform, options.portable || options.only_python ? 0 : platforms)
        warn_of_unchosen_data(input.graphs[platform]);
    write_folder(arguments, input.manifest->bases,
                 emit_folder(input.manifest, input.tables, &options),
                 options.only_python ? "__init__.py" : format_string("%s_table.c", prefix),
                 (string_vector){0});
}

const struct command generate_command = {
    .name = "generate",
    .operands = "MANIFEST",
    .required_operands = 1,
    .flags = HAS(FLAG_OUT) | HAS(FLAG_PLATFORM) | HAS(FLAG_PREFIX) | HAS(FLAG_PORTABLE) |
             HAS(FLAG_GPU_CHECK) | HAS(FLAG_NO_EXPLAIN) | HAS(FLAG_PYTHON) | HAS(FLAG_LANGUAGE) |
             HAS(FLAG_SDK_VERSION) | HAS(FLAG_DEPFILE) | HAS(FLAG_DEPFILE_TARGET) |
             HAS(FLAG_NOT_FOR_MAKE) | HAS(FLAG_FORCE),
    .required_flags = HAS(FLAG_OUT),
    .summary = "Write the table and the runtime into a self-contained folder",
    .example = "rocm-6.3.3.json --out generated && cc -I generated app.c generated/*.c",
    .run = run_generate,
};

/* An undefined symbol as nm prints it. It may have a version, or Windows' prefix for an import. */
static const char *name_of_import(const char *symbol)
{
    symbol += rocload_match("__imp_*", symbol, 0) ? strlen("__imp_") : 0;
    return arena_copy(symbol, strcspn(symbol, "@"));
}

/* Names with white space between them, where a # starts a comment; or what `nm -u` prints. */
static wanted_vector parse_wanted(const char *file, const char *text)
{
    wanted_vector wanted = {0};
    unsigned line = 1;
    bool is_import = false;

    while (*text) {
        size_t span = strcspn(text, " \t#\r\n");
        size_t length = span;
        const char *name = trim_name(text, &length);
        /* nm has a letter before each symbol, and a colon after each file's name. */
        bool is_kind = length == 1 && strchr("Uwv", *name) && text[span] == ' ';

        name = arena_copy(name, length);
        if (length > 0 && !is_kind && text[strcspn(text, ":#\r\n")] != ':')
            PUSH(wanted, ((struct wanted_function){
                             is_import ? name_of_import(name) : name, {file, line, 1}, is_import}));
        is_import = is_kind;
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
    const char *file = read_input_file(path, &text, NOWHERE);
    wanted_vector wanted = {0};

    if (!file)
        return wanted;
    text = decode_text(text);
    if (strlen(text.text) == text.length)
        wanted = parse_wanted(file, text.text);
    if (wanted.count == 0)
        error_at(NOWHERE,
                 "%s is no list of functions; --only takes a name a line, or what nm -u prints",
                 file);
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

/* C++'s, and the marks that clang gives each file with device code. */
static bool is_compilers_name(const char *symbol)
{
    return is_mangled(symbol) || rocload_match("__hip_*", symbol, 0);
}

/* A line for each reason. The generated source names them all. */
static void name_omissions(const struct stubbed_library *stubbed)
{
    enum { SHOWN = 10 };
    struct map reasons = {0};
    size_t unnamed = 0;

    FOR_EACH (struct omission, first, stubbed->omissions) {
        string_vector names = {0};
        unsigned long count = 0;

        unnamed += is_compilers_name(first.name);
        if (is_compilers_name(first.name) || !map_add(&reasons, first.reason))
            continue;
        FOR_EACH (struct omission, each, stubbed->omissions)
            if (!is_compilers_name(each.name) && !strcmp(each.reason, first.reason) &&
                count++ < SHOWN)
                PUSH(names, each.name);
        note("rocload: note: \"%s\" gets no stub for what is %s: %s%s", stubbed->library->name,
             first.reason, join_strings(names, ", "),
             count > SHOWN ? format_string(" and %lu more", count - SHOWN) : "");
    }
    if (unnamed > 0)
        note("rocload: note: \"%s\" gets no stub for %s of C++ or of the compiler; the generated "
             "source lists them",
             stubbed->library->name, count_of(unnamed, "symbol"));
}

/* A folder has one file of stubs, and each run writes all of it. */
static void warn_of_lost_stubs(const struct manifest *manifest, stubbed_vector libraries,
                               const char *source)
{
    const char *earlier = read_lines(source, (size_t)MAX_MANIFEST_MIB << 20);

    FOR_EACH (const struct library *, library, manifest->libraries) {
        bool is_named = false;

        FOR_EACH (struct stubbed_library, stubbed, libraries)
            is_named |= stubbed.library == library;
        if (!is_named && strstr(earlier, format_string("\n/* \"%s\", from ", library->name)))
            warn_at(NOWHERE,
                    "this replaces the stubs of \"%s\" in %s; to keep them, name every library in "
                    "one run",
                    library->name, source);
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

static void run_stubs(const struct arguments *arguments)
{
    const char *folder = flag_value(arguments, FLAG_OUT);
    const char *prefix = read_prefix(arguments);
    const struct manifest *manifest = read_input(arguments, 0).manifest;
    stubbed_vector libraries = named_libraries(manifest, arguments->operands);
    string_vector inputs = choose_functions(arguments, manifest, libraries);
    const char *source = format_string("%s_stubs.c", prefix);

    stop_on_error();
    warn_of_lost_stubs(manifest, libraries, join_path(folder, source));
    write_folder(arguments, manifest->bases, emit_stubs(manifest, libraries, folder, prefix),
                 source, inputs);
    summarise(libraries, folder, prefix);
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
