/* The input is up to three files, between "-SPLIT-" marks. They are written to the working
 * directory under the names that the seeds import, and the first is explained. */
#include "fuzz.h"
#include "study.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[2][3] = {{"libA.so.1", "libB.so.1", "libC.so.1"},
                                        {"A.dll", "B.dll", "C.dll"}};

static void write_files(const char *const *files, const uint8_t *data, size_t size)
{
    static const char mark[] = "-SPLIT-";

    for (size_t i = 0; i < 3; i++) {
        size_t length = 0;
        FILE *file;

        while (length < size && (size - length < strlen(mark) || data[length] != '-' ||
                                 memcmp(data + length, mark, strlen(mark)) != 0))
            length++;
        remove(files[i]);
        if (length > 0 && (file = fopen(files[i], "wb")) != NULL) {
            fwrite(data, 1, length, file);
            fclose(file);
        }
        length += length < size ? strlen(mark) : 0;
        data += length;
        size -= length;
    }
}

/* Nothing from a file may reach a terminal as a control character. */
static void finish(rocload_study *study)
{
    static char text[16384];

    rocload_study_json(study, ROCLOAD_SHOW_ALL, text, sizeof text);
    rocload_study_text(study, ROCLOAD_SHOW_ALL, text, sizeof text);
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n')
            abort();
    rocload_study_free(study);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { FUEL = 500000 };
    static const char *const folders[] = {"."};
    const char *const *files = names[size > 0 && data[0] == 'M'];
    rocload_study *study = rocload_study_new(FUEL);

    write_files(files, data, size);
    if (size % 4 == 3)
        rocload_study_set(study,
                          (rocload_member[]){{files[0], ROCLOAD_ROLE_LOCAL},
                                             {files[1], ROCLOAD_ROLE_GLOBAL},
                                             {files[2], (rocload_role)(size / 4 % 4)}},
                          3);
    else
        rocload_study_file(study, files[0], folders, size % 2, size % 4 == 2 ? NULL : ".", "");
    finish(study);
    return 0;
}
