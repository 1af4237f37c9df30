/* A tree of files in the working directory. Each one's first byte chooses its path. */
#include "buffer.h"
#include "fuzz.h"
#include "system.h"
#include "text.h"

#include <stdio.h>

static const char *const folders[] = {
    "lib", "lib/x", "core", "core/lib", "_rocm_sdk_libs", "bin", "_rocm_sdk_libs_b"};
static const char *const names[] = {"libA.so.1", "libB.so.1", "libC.so.1", "libB.so",
                                    "A.dll",     "B.dll",     "C.dll",     "libB.so.2"};
enum { PATHS = ROCLOAD_COUNT(folders) * ROCLOAD_COUNT(names) };

const char *path_of(size_t number)
{
    return join_path(folders[number % PATHS / ROCLOAD_COUNT(names)],
                     names[number % ROCLOAD_COUNT(names)]);
}

void lay_out(struct pieces *pieces)
{
    enum { MOST_FILES = 8 };

    for (size_t i = 0; i < PATHS; i++)
        remove(path_of(i));
    for (size_t i = 0; i < ROCLOAD_COUNT(folders); i++)
        system_make_folder(folders[i]);
    for (size_t i = 0; i < MOST_FILES && next_piece(pieces); i++)
        if (pieces->length > 0)
            write_whole(path_of(pieces->start[0]), pieces->start + 1, pieces->length - 1);
}
