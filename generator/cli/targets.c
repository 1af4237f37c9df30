/* targets: the command that shows which GPUs a binary has code for. */
#include "commands.h"

#include "device.h"
#include "files.h"

#include <string.h>

/* What is printed of one file. */
struct file_targets {
    const char *path, *unknown;
    rocload_reach reach;
    size_t bundles;
    string_vector targets, partial;
    string_vector answers; /* for JSON: a member for each GPU */
};
typedef VECTOR(struct file_targets) file_targets_vector;

static const char *json_strings(string_vector ids)
{
    return ids.count ? format_string("[\"%s\"]", join_strings(ids, "\", \"")) : "[]";
}

static void print_json(const struct file_targets *file, bool is_first)
{
    static const char *const states[] = {[ROCLOAD_ANY_GPU] = "none",
                                         [ROCLOAD_TUNED_FOR_THESE] = "data",
                                         [ROCLOAD_ONLY_THESE] = "code"};

    printf("%s\n  {\"path\": %s, \"state\": \"%s\", \"reason\": %s, \"bundles\": %lu, "
           "\"targets\": %s, \"partial\": %s",
           is_first ? "" : ",", json_string(file->path),
           file->unknown ? "unknown" : states[file->reach],
           file->unknown ? json_string(file->unknown) : "null", (unsigned long)file->bundles,
           json_strings(file->targets), json_strings(file->partial));
    if (file->answers.count)
        printf(", \"gpus\": {%s}", join_strings(file->answers, ", "));
    printf("}");
}

static void print_text(const struct file_targets *file)
{
    const char *targets = file->targets.count ? join_strings(file->targets, " ") : "no target";

    if (file->unknown)
        print_line("%s: unknown (%s)", file->path, file->unknown);
    else if (file->reach == ROCLOAD_ANY_GPU)
        print_line("%s: no device code", file->path);
    else if (file->reach == ROCLOAD_TUNED_FOR_THESE)
        print_line("%s: no device code; data for %s", file->path, targets);
    else if (file->partial.count)
        print_line("%s: %s; only in part %s", file->path, targets,
                   join_strings(file->partial, " "));
    else
        print_line("%s: %s", file->path, targets);
}

static string_vector list_partial(const rocload_code *code)
{
    rocload_targets partial = {0};

    for (size_t i = 0; i < code->any.count; i++)
        if (rocload_fit_of(&code->common, &code->any.items[i]) != ROCLOAD_FITS)
            rocload_add_target(&partial, &code->any.items[i]);
    return target_ids(&partial);
}

/* Narrows `gpu` to what a file under a folder is meant for, by its own name or by that of a folder
 * such as library/gfx90a. Returns false if it is only for others. */
static bool is_meant_for(const char *inside, rocload_target *gpu)
{
    const char *folder = rocload_path_name(folder_of(inside));
    rocload_target named, common;

    if (!rocload_target_in_name(rocload_path_name(inside), &named) &&
        !rocload_parse_target(folder, &named))
        return true;
    if (!rocload_common_target(&named, gpu, &common))
        return false;
    *gpu = common;
    return true;
}

static const char *answer_for(const rocload_gpu_library *library, const char *inside,
                              const rocload_target *gpu)
{
    rocload_target meant = *gpu;
    char id[ROCLOAD_TARGET_MAX];

    if (!inside || is_meant_for(inside, &meant))
        report_support(library, library->path, &meant, SEVERITY_ERROR);
    return format_string("\"%s\": \"%s\"", rocload_target_id(gpu, id),
                         rocload_support_answer(support_of(library, gpu)));
}

/* `inside` is its path from the folder that was named, or NULL if the file itself was. */
static void add_file(file_targets_vector *files, const char *path, const char *inside,
                     gpu_vector gpus)
{
    const rocload_gpu_library *library = read_device_code(path, NULL, NULL);
    const rocload_code *code = &library->code;
    struct file_targets file = {.path = path, .unknown = code->unknown, .bundles = code->bundles};

    if (!code->is_binary && !inside) {
        if (code->fault)
            error_at(NOWHERE, "%s is %s", path, rocload_fault_text(code->fault));
        else
            error_at(NOWHERE, "cannot read %s: %s", path, code->unknown);
        return;
    }
    if (!code->is_binary && code->fault &&
        (!strchr(rocload_path_name(path), '.') || code->fault == ROCLOAD_FAULT_LINKER_SCRIPT))
        return;
    file.reach = list_target_ids(library, &file.targets);
    file.partial = list_partial(code);
    if (code->unknown) /* what has been read may promise too much */
        file.targets.count = 0;
    if (code->unknown && gpus.count == 0)
        warn_at(NOWHERE, "the targets of %s are not known: %s", path, code->unknown);
    FOR_EACH_ADDRESS (const rocload_target *, gpu, gpus)
        PUSH(file.answers, answer_for(library, inside, gpu));
    PUSH(*files, file);
}

static void add_operand(file_targets_vector *files, const char *path, gpu_vector gpus)
{
    size_t length = strlen(path);
    size_t before = files->count;
    string_vector paths;

    if (rocload_os_probe(path) != ROCLOAD_OS_FOLDER) {
        add_file(files, path, NULL, gpus);
        return;
    }
    while (length > 1 && path[length - 1] == '/')
        length--;
    path = arena_copy(path, length);
    paths = list_device_files(path);
    FOR_EACH (const char *, file, paths) {
        const char *inside = path_inside(file, path);

        add_file(files, file, inside ? inside : file, gpus);
    }
    if (files->count == before)
        error_at(NOWHERE, "there is no library or code object under %s", path);
}

static void run_targets(const struct arguments *arguments)
{
    bool is_json = wants_json(arguments);
    file_targets_vector files = {0};
    gpu_vector gpus = read_gpus(arguments);

    FOR_EACH (const char *, operand, arguments->operands)
        add_operand(&files, operand, gpus);
    fputs(is_json ? "[" : "", stdout);
    for (size_t i = 0; i < files.count; i++) {
        if (is_json)
            print_json(&files.items[i], i == 0);
        else
            print_text(&files.items[i]);
    }
    fputs(is_json ? "\n]\n" : "", stdout);
    stop_unless_passed(arguments);
}

const struct command targets_command = {
    .name = "targets",
    .operands = "PATH...",
    .required_operands = 1,
    .flags = HAS(FLAG_GPU) | HAS(FLAG_REPORT) | HAS(FLAG_STRICT),
    .summary = "Print the GPUs that each library, or each under a folder, has code for",
    .example = "/opt/rocm/lib --gpu gfx1100",
    .run = run_targets,
};
