/* The input is up to three files, between "-SPLIT-" marks. They are written to the working
 * directory under the names that the seeds import, and the first is explained. */
#include "fuzz.h"
#include "simulate.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const names[2][3] = {{"libA.so.1", "libB.so.1", "libC.so.1"},
                                        {"A.dll", "B.dll", "C.dll"}};

static void write_files(const char *const *files, const uint8_t *data, size_t size)
{
    struct pieces pieces = {.next = data, .end = data + size};

    for (size_t i = 0; i < 3; i++) {
        remove(files[i]);
        if (next_piece(&pieces) && pieces.length > 0)
            write_whole(files[i], pieces.start, pieces.length);
    }
}

/* Nothing from a file may reach a terminal as a control character. */
static void finish(rocload_analysis *analysis)
{
    static char text[16384];

    rocload_analysis_json(analysis, ROCLOAD_SHOW_ALL, text, sizeof text);
    rocload_analysis_text(analysis, ROCLOAD_SHOW_ALL, text, sizeof text);
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n')
            abort();
    rocload_analysis_free(analysis);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { FUEL = 500000 };
    static const char *const folders[] = {"."};
    const char *const *files = names[size > 0 && data[0] == 'M'];
    rocload_analysis *analysis = rocload_analysis_new(FUEL);

    write_files(files, data, size);
    rocload_analyze_file(analysis, files[0], folders, size % 2, size % 4 == 2 ? NULL : ".", "");
    finish(analysis);
    return 0;
}
