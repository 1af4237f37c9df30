#include "commands.h"

#include "emit.h"
#include "files.h"
#include "manifest.h"

#include <string.h>

static bool write_result(const struct manifest *manifest, const char *source, const char *out,
                         bool changed)
{
    struct buffer text = manifest_write(manifest);
    enum handiwork handiwork = out ? find_handiwork(out) : NO_HANDIWORK;

    if (handiwork == WRITTEN_KEYS && !source) {
        error_at(NOWHERE,
                 "%s has keys that a person wrote, which overwriting it would lose; pass it as "
                 "--manifest too, or remove it",
                 out);
        return false;
    }
    if (handiwork == LOOSE_COMMENTS) {
        if (!changed && source && is_same_path(source, out))
            return true;
        error_at(NOWHERE,
                 "%s has // or /* */ comments, which overwriting it would lose; move them into "
                 "\"comment\" keys, or write to another file",
                 out);
        return false;
    }
    if (manifest->has_loose_comments)
        warn_at(NOWHERE,
                "the // and /* */ comments of %s are not in the output; \"comment\" keys are kept",
                manifest->source);
    if (out)
        return write_file(out, text);
    fwrite(text.text, 1, text.length, stdout);
    return true;
}

static void summarise(const struct manifest *manifest, const struct scan_result *result,
                      bool everything)
{
    unsigned long changes = (unsigned long)result->changes.count;

    for (size_t i = 0; i < changes; i++)
        note("%s", result->changes.items[i]);
    note("rocload: scanned %s: %lu %s%s",
         result->platforms == ALL_PLATFORMS
             ? "linux and windows"
             : platform_words[result->platforms == ONLY(PLATFORM_WINDOWS)].name,
         (unsigned long)manifest->libraries.count,
         manifest->libraries.count == 1 ? "library" : "libraries",
         everything ? ""
         : changes  ? format_string(", %lu change%s", changes, changes == 1 ? "" : "s")
                    : ", no changes");
}

static int run_scan(const struct arguments *arguments)
{
    const char *source = flag_value(arguments, FLAG_MANIFEST);
    const char *out = flag_value(arguments, FLAG_OUT_FILE);
    const char *depfile = flag_value(arguments, FLAG_DEPFILE);
    struct input input = {.manifest = NEW(struct manifest)};
    struct scan_options options;
    struct scan_result result;
    int status = read_scan_options(arguments, arguments->operands.items[0], &options);

    if (status >= 0)
        return status;
    if (out && strcmp(out, "-") == 0)
        out = NULL;
    if (depfile && (!out || strcmp(depfile, out) == 0 || (source && is_same_path(depfile, source))))
        return usage_error(arguments->command, "--depfile needs --out, and a file of its own");
    options.drop_missing = flag_value(arguments, FLAG_DROP_MISSING);
    options.everything = !source;
    if (source && !read_input(&input, source, 0, true))
        return EXIT_INPUT;

    result = scan_tree(input.manifest, &options);
    if (error_count() > 0 || !build_graphs(&input, result.platforms, true) ||
        !write_result(input.manifest, source, out, result.changes.count > 0))
        return EXIT_INPUT;
    if (source && strcmp(source, "-") != 0 && !(out && is_same_path(source, out)))
        PUSH(result.inputs, source);
    if (depfile && !emit_depfile(depfile, out, result.inputs))
        return EXIT_INPUT;
    summarise(input.manifest, &result, options.everything);
    return EXIT_OK;
}

const struct command scan_command = {
    .name = "scan",
    .operands = "ROOT",
    .required_operands = 1,
    .flags = HAS(FLAG_MANIFEST) | HAS(FLAG_OUT_FILE) | HAS(FLAG_PLATFORM) | HAS(FLAG_FAMILY) |
             HAS(FLAG_SDK_VERSION) | HAS(FLAG_CONSUMER) | HAS(FLAG_DROP_MISSING) |
             HAS(FLAG_IMPORTS_ONLY) | HAS(FLAG_DEPFILE),
    .summary = "Print or write a manifest that matches the binaries under ROOT",
    .example = "/opt/rocm --manifest mine.json --out mine.json",
    .run = run_scan,
};
