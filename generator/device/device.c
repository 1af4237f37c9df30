#include "device.h"

#include "zstd_frame.h"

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
               "%s %s %s: %s", label, rocload_support_words(answer.support),
               rocload_target_id(gpu, id), answer.text);
}

void report_entry_support(const rocload_gpu_library *library, const char *name, gpu_vector gpus,
                          enum severity severity)
{
    const char *file = rocload_path_name(library->path);

    for (size_t i = 0; i < gpus.count; i++)
        if (rocload_name_is_for(file, &gpus.items[i]))
            report_support(library, format_string("\"%s\" (%s)", name, file), &gpus.items[i],
                           severity);
}
