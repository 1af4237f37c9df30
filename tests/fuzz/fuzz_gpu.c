/* The input is up to six pieces, between "-SPLIT-" marks: a file with device code, two kpack
 * archives, a kfd node's properties, and the values of two variables. The file is then checked on
 * some usual GPUs, and on those of that machine. */
#include "buffer.h"
#include "device.h"
#include "fuzz.h"
#include "machine.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const paths[] = {"lib/libA.so.1", ".kpack/A_gfx1100.kpack",
                                    ".kpack/A_gfx90a:xnack+.kpack", "nodes/1/properties"};
static const char *const variables[] = {"ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION"};

/* An input names its archives, and may choose no place outside the working directory. The linker
 * sends the readers' calls here. */
const char *real_open(const char *path, rocload_os_file *file) __asm__("__real_rocload_os_open");
const char *confined_open(const char *path,
                          rocload_os_file *file) __asm__("__wrap_rocload_os_open");
int real_list(const char *folder, rocload_os_visitor *visit,
              void *context) __asm__("__real_rocload_os_list");
int confined_list(const char *folder, rocload_os_visitor *visit,
                  void *context) __asm__("__wrap_rocload_os_list");

static bool is_inside(const char *path)
{
    static char here[ROCLOAD_PATH_MAX];
    char resolved[ROCLOAD_PATH_MAX];

    return (here[0] || rocload_os_resolve(".", here) > 0) &&
           rocload_os_resolve(path, resolved) > 0 && strncmp(resolved, here, strlen(here)) == 0;
}

const char *confined_open(const char *path, rocload_os_file *file)
{
    return real_open(is_inside(path) ? path : "absent", file);
}

int confined_list(const char *folder, rocload_os_visitor *visit, void *context)
{
    return real_list(is_inside(folder) ? folder : "absent", visit, context);
}

static void set_scene(struct pieces *pieces)
{
    static const char *const folders[] = {"lib", ".kpack", "nodes", "nodes/1"};

    for (size_t i = 0; i < ROCLOAD_COUNT(folders); i++)
        system_make_folder(folders[i]);
    for (size_t i = 0; i < ROCLOAD_COUNT(paths); i++) {
        remove(paths[i]);
        if (next_piece(pieces) && pieces->length > 0)
            write_whole(paths[i], pieces->start, pieces->length);
    }
    for (size_t i = 0; i < ROCLOAD_COUNT(variables); i++) {
        unsetenv(variables[i]);
        if (next_piece(pieces))
            setenv(variables[i], arena_copy((const char *)pieces->start, pieces->length), 1);
    }
}

/* Each must read back as itself, so that a manifest can hold it. */
static void check_ids(const rocload_targets *targets)
{
    for (size_t i = 0; i < targets->count; i++) {
        char id[ROCLOAD_TARGET_MAX];
        char again[ROCLOAD_TARGET_MAX];
        rocload_target target;

        if (!rocload_parse_target(rocload_target_id(&targets->items[i], id), &target) ||
            strcmp(id, rocload_target_id(&target, again)) != 0)
            abort();
    }
}

/* What has not been read is never taken to run, and each other answer has its reason. */
static void check_on(rocload_gpu_reader *reader, const rocload_gpu_library *library,
                     const rocload_device *gpu)
{
    static rocload_gpu_answer answer;

    rocload_check_library(reader, library, gpu, &answer);
    if (answer.support == ROCLOAD_RUNS ? library->code.unknown != NULL : !answer.text[0])
        abort();
}

/* The input's end stands for a file's name, and for what a person gives as a GPU. */
static void read_as_name(const uint8_t *data, size_t size)
{
    static rocload_targets named;
    size_t length = size < 48 ? size : 48;
    const char *name = arena_copy((const char *)data + size - length, length);

    named.count = (size_t)rocload_target_in_name(format_string("gfx%s", name), &named.items[0]);
    named.count += (size_t)rocload_parse_gpu(name, &named.items[named.count]);
    check_ids(&named);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const rocload_device usual[] = {{{"gfx1100", 0, 0}, 0}, {{"gfx90a", '+', 0}, 110}};
    static rocload_gpu_reader reader;
    static rocload_gpu_library library = {.folder = "."};
    static rocload_targets targets;
    static rocload_machine machine;

    set_scene(&(struct pieces){.next = data, .end = data + size});
    reader = (rocload_gpu_reader){.decode = size % 8 ? decode_first_block : NULL};
    library.path = paths[0];
    rocload_read_code(&reader, library.path, &library.code, NULL, NULL);
    rocload_list_targets(&reader, &library, &targets);
    check_ids(&targets);
    check_ids(&library.code.any);
    for (size_t i = 0; i < ROCLOAD_COUNT(usual); i++)
        check_on(&reader, &library, &usual[i]);
    memset(&machine, 0, sizeof machine);
    if (rocload_read_machine(&machine) == ROCLOAD_OK)
        check_on(&reader, &library, &machine.gpus[0].device);
    read_as_name(data, size);
    arena_release();
    return 0;
}
