#include "device.h"

#include "files.h"
#include "names.h"

#include <string.h>

#ifdef HAVE_ZSTD
static rocload_gpu_reader reader = {.decode = decode_first_block};
#else
static rocload_gpu_reader reader;
#endif

const rocload_gpu_library *read_device_code(const char *path, const char *folder,
                                            const rocload_data *data)
{
    static rocload_gpu_library library;

    library.path = path;
    library.folder = folder;
    library.data = data;
    rocload_read_code(&reader, path, &library.code, NULL, NULL);
    return &library;
}

rocload_zstd_decoder *zstd_decoder(void)
{
    return reader.decode;
}

string_vector target_ids(const rocload_targets *targets)
{
    string_vector ids = {0};
    char id[ROCLOAD_TARGET_MAX];

    for (size_t i = 0; i < targets->count; i++)
        PUSH(ids, arena_string(rocload_target_id(&targets->items[i], id)));
    SORT(ids, compare_strings);
    return ids;
}

rocload_reach list_target_ids(const rocload_gpu_library *library, string_vector *ids)
{
    rocload_targets targets;
    rocload_reach reach = rocload_list_targets(&reader, library, &targets);

    *ids = target_ids(&targets);
    return reach;
}

rocload_support support_of(const rocload_gpu_library *library, const rocload_target *gpu)
{
    rocload_gpu_answer answer;

    rocload_check_library(&reader, library, &(rocload_device){*gpu, 0}, &answer);
    return answer.support;
}

void report_support(const rocload_gpu_library *library, const char *label,
                    const rocload_target *gpu, enum severity severity)
{
    rocload_gpu_answer answer;
    char id[ROCLOAD_TARGET_MAX];

    rocload_check_library(&reader, library, &(rocload_device){*gpu, 0}, &answer);
    if (answer.support != ROCLOAD_RUNS)
        report(answer.support == ROCLOAD_CANNOT_RUN ? severity : SEVERITY_WARNING, NOWHERE,
               "%s %s %s: %s%s%s", label, rocload_support_words(answer.support),
               rocload_target_id(gpu, id), answer.text, answer.fix[0] ? "; try: " : "", answer.fix);
}

void report_entry_support(const rocload_gpu_library *library, const char *name, gpu_vector gpus,
                          enum severity severity)
{
    const char *file = rocload_path_name(library->path);

    FOR_EACH_ADDRESS (const rocload_target *, gpu, gpus)
        if (rocload_name_is_for(file, gpu))
            report_support(library, format_string("\"%s\" (%s)", name, file), gpu, severity);
}

/* The files that a library uses at run time, and that no manifest need declare. */

static void visit_own_files(const char *folder, const char *pattern, rocload_path_visitor *visit,
                            void *context)
{
    folder_listing beside = {0};

    read_listing(folder, &beside);
    FOR_EACH (struct folder_entry, file, beside)
        if (file.kind != ROCLOAD_OS_FOLDER && rocload_match(pattern, file.name, 0))
            visit(context, join_path(folder, file.name), false);
}

void visit_companions(const char *path, rocload_path_visitor *visit, void *context)
{
    rocload_gpu_reader plain = {0}; /* compressed code need not be decoded for this */
    const rocload_data_rule *rule;
    rocload_code code;
    char folder[ROCLOAD_PATH_MAX];

    rocload_read_code(&plain, path, &code, visit, context);
    for (size_t i = 0; (rule = rocload_data_rule_at(i)) != NULL; i++) {
        if (!rocload_has_file_stem(path, rule->stem))
            continue;
        if (rocload_find_place(rule, path, folder))
            visit(context, folder, false);
        if (rule->own_files && rocload_path_beside(folder, path, "."))
            visit_own_files(folder, rule->own_files, visit, context);
    }
}

string_vector list_outside_reads(const char *path)
{
    const rocload_data_rule *rule;
    string_vector reads = {0};

    for (size_t i = 0; (rule = rocload_data_rule_at(i)) != NULL; i++)
        if (rule->marker && rocload_has_file_stem(path, rule->stem) &&
            rocload_has_constant(&reader, path, rule->marker))
            PUSH(reads, rule->outside);
    return reads;
}

const char *find_absent_tensile(const char *path, const char *package, const rocload_data *data)
{
    rocload_gpu_library library = {.path = path, .folder = package, .data = data};
    rocload_tensile tensile;

    return rocload_find_tensile(&reader, &library, NULL, &tensile) &&
                   rocload_os_probe(tensile.folder) == ROCLOAD_OS_ABSENT
               ? arena_string(tensile.folder)
               : NULL;
}

/* Finding the files of a folder that may have device code. */

struct walk {
    string_vector paths, links;
    struct map seen; /* folders by their real paths, and files by file_identity() */
};

/* A program may have any name, but has no extension on Linux. libx.so.1.debug is no library. */
static bool may_have_code(const char *name)
{
    static const char *const patterns[] = {"*.so", "*.dll", "*.pyd", "*.exe", "*.co", "*.hsaco"};
    const char *dot = strrchr(name, '.');

    return !dot || matches_one_of(patterns, ROCLOAD_COUNT(patterns), name, true) ||
           (rocload_format_of_name(name) && dot[1] >= '0' && dot[1] <= '9');
}

static void walk_folder(struct walk *walk, const char *folder);

static void walk_path(struct walk *walk, const char *path)
{
    rocload_os_kind kind = rocload_os_probe(path);
    const char *identity;

    if (kind == ROCLOAD_OS_FOLDER)
        walk_folder(walk, path);
    if ((kind != ROCLOAD_OS_FILE && kind != ROCLOAD_OS_UNKNOWN) ||
        !may_have_code(rocload_path_name(path)))
        return;
    identity = file_identity(path);
    if (!identity || map_add(&walk->seen, identity))
        PUSH(walk->paths, path);
}

static void walk_folder(struct walk *walk, const char *folder)
{
    folder_listing entries = {0};
    const char *reason;

    if (!map_add(&walk->seen, real_path(folder)))
        return;
    reason = read_listing(folder, &entries);
    if (reason)
        error_at(NOWHERE, "cannot read %s: %s", folder, reason);
    FOR_EACH (struct folder_entry, entry, entries) {
        const char *path = join_path(folder, entry.name);

        if (entry.kind == ROCLOAD_OS_LINK)
            PUSH(walk->links, path);
        else
            walk_path(walk, path);
    }
}

string_vector list_device_files(const char *folder)
{
    struct walk walk = {0};

    walk_folder(&walk, folder);
    FOR_EACH (const char *, link, walk.links) /* last, so that a file goes by its own name */
        walk_path(&walk, link);
    SORT(walk.paths, compare_strings);
    return walk.paths;
}
