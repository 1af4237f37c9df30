/* A root such as /usr also has libraries for other machines, in lib32 or a cross compiler's folder.
 */
#include "stages.h"

#include <string.h>

static bool is_mixed(file_vector files)
{
    for (size_t i = 1; i < files.count; i++)
        if (!same_machine(files.items[0]->binary, files.items[i]->binary))
            return true;
    return false;
}

/* That of the first hand-written entry whose file is not in doubt, or NULL. */
static const struct binary *machine_of_entries(const struct platform_scan *scan)
{
    for (size_t i = 0; i < scan->manifest->libraries.count; i++) {
        const struct library *library = scan->manifest->libraries.items[i];
        struct match match;

        if (library->derived == YES)
            continue;
        match = match_entry(scan->tree, scan->platform, library);
        if (!match.file)
            match = match_stem(scan->tree, scan->platform, library);
        if (match.file && !match.other_copy)
            return match.file->binary;
    }
    return NULL;
}

/* Between equals, the one with the longer word. */
static const struct binary *most_common_machine(file_vector files)
{
    const struct binary *best = NULL;
    size_t most = 0;
    struct map counts = {0};

    for (size_t i = 0; i < files.count; i++) {
        const struct binary *binary = files.items[i]->binary;
        void **slot = map_at(&counts, format_string("%u/%u", binary->machine, binary->word));
        size_t *count = *slot = *slot ? *slot : NEW(size_t);

        if (++*count > most || (best && *count == most && binary->word > best->word)) {
            most = *count;
            best = binary;
        }
    }
    return best;
}

void match_machine(const struct platform_scan *scan)
{
    file_vector files = libraries_of_platform(scan->tree, scan->platform);
    struct map native_directories = {0};
    const struct binary *machine;

    if (!is_mixed(files))
        return;
    machine = machine_of_entries(scan);
    if (!machine)
        machine = most_common_machine(files);
    for (size_t i = 0; i < files.count; i++) {
        files.items[i]->is_other_machine = !same_machine(machine, files.items[i]->binary);
        if (!files.items[i]->is_other_machine)
            map_add(&native_directories, file_directory(files.items[i]));
    }
    /* Among the tree's own, or where those belong, such a file is a fault, which is reported. */
    for (size_t i = 0; i < files.count; i++)
        files.items[i]->is_foreign =
            !map_get(&native_directories, file_directory(files.items[i])) &&
            strcmp(files.items[i]->directory, platform_words[scan->platform].directory) != 0;
}
