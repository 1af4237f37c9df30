/* The GPUs that a scanned tree's libraries are for. */
#include "stages.h"

#include "device.h"
#include "files.h"

static const rocload_data *data_of_entry(const struct platform_scan *scan,
                                         const struct entry *entry)
{
    const struct data_paths *declared = &entry->library->data;
    rocload_data *data = NEW_ARRAY(rocload_data, declared->paths.count + 1);
    size_t count = 0;

    FOR_EACH_ADDRESS (const struct data *, item, declared->paths)
        if (item->on[scan->platform].count > 0) /* apply.c has chosen, if there was any to find */
            data[count++] = (rocload_data){item->key, item->on[scan->platform].items[0]};
    return data;
}

static const rocload_gpu_library *read_entry(const struct platform_scan *scan,
                                             const struct entry *entry)
{
    const struct file *file = entry->match.file;

    return read_device_code(file_path(file), file->folder->path, data_of_entry(scan, entry));
}

void update_targets(const struct platform_scan *scan, const struct entry *entry)
{
    struct platform_names *targets = &entry->library->targets;
    const rocload_gpu_library *library;

    if (!targets->is_given && !scan->options->targets)
        return;
    library = read_entry(scan, entry);
    if (library->code.unknown) {
        warn_at(entry->library->location, "the \"targets\" of \"%s\" are left as they were: %s",
                entry->library->name, library->code.unknown);
        return;
    }
    if (list_target_ids(library, &targets->on[scan->platform]) != ROCLOAD_ANY_GPU)
        targets->is_given = true;
    entry->library->code_hash.on[scan->platform] =
        library->code.hash[0] ? arena_string(library->code.hash) : NULL;
}

static void add_input(void *inputs, const char *path, int is_shared)
{
    (void)is_shared;
    PUSH(*(string_vector *)inputs,
         real_path(rocload_os_probe(path) == ROCLOAD_OS_FOLDER ? path : folder_of(path)));
}

void add_target_inputs(const struct platform_scan *scan, const struct entry *entry)
{
    const struct file *file = entry->match.file;

    visit_companions(file_path(file), add_input, &scan->tree->inputs);
    for (const rocload_data *data = data_of_entry(scan, entry); data->key; data++) {
        const char *path = join_path(file->folder->path, data->path);

        if (rocload_os_probe(path) == ROCLOAD_OS_FOLDER)
            add_input(&scan->tree->inputs, path, false);
    }
}

void check_gpus(const struct platform_scan *scan)
{
    gpu_vector gpus = scan->options->gpus;

    for (size_t i = 0; gpus.count > 0 && i < scan->reached.count; i++) {
        const struct entry *entry = scan->reached.items[i];

        if (entry->match.file)
            report_entry_support(read_entry(scan, entry), entry->library->name, gpus,
                                 SEVERITY_ERROR);
    }
}
