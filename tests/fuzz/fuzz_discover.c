/* The input is a manifest and then files, between "-SPLIT-" marks. The manifest's portable table
 * looks for each of its libraries among those files, and each search is explained and reported on.
 * Nothing is loaded. */
#include "commands.h"
#include "doctor.h"
#include "fuzz.h"
#include "os.h"
#include "parse.h"

#include <stdlib.h>
#include <string.h>

/* The input chooses no place outside the working directory. */
static void confine(struct manifest *manifest, const char *here)
{
    manifest->roots = (string_vector){0};
    PUSH(manifest->roots, join_path(here, "cor*"));
    PUSH(manifest->roots, here);
    for (size_t i = 0; i < manifest->packages.count; i++) {
        struct package *package = manifest->packages.items[i];
        bool has_roots = package->roots.count > 0;

        package->roots = (string_vector){0};
        if (has_roots)
            PUSH(package->roots, join_path(here, "lib/x"));
    }
}

static void search_for(const rocload_table *table, const char *name, const char *here)
{
    enum { FUEL = 500000 };
    static char text[16384];
    static rocload_error error;
    rocload_analysis *analysis = rocload_analysis_new(FUEL);

    rocload_find_data(name, "d", NULL, text, sizeof text, &error);
    if (rocload_find(name, NULL, text, sizeof text, &error) == ROCLOAD_OK
            ? strncmp(text, here, strlen(here)) != 0 || rocload_os_probe(text) != ROCLOAD_OS_FILE
            : !error.message[0])
        abort();
    rocload_analyze_call(analysis, table, &error);
    rocload_analysis_text(analysis, ROCLOAD_SHOW_ALL, text, sizeof text);
    rocload_analysis_free(analysis);
}

static void report_on(const rocload_table *table, const char *name)
{
    static const rocload_target gpu = {"gfx1100", 0, 0};
    static char text[16384];
    rocload_doctor *doctor =
        require_memory(rocload_doctor_new(table, name, NULL, ROCLOAD_EMPTY_PROGRAM));

    rocload_examine(doctor);
    rocload_examine_code(doctor, &(rocload_code_query){&gpu, 1, NULL, NULL});
    rocload_doctor_text(doctor, text, sizeof text);
    rocload_doctor_json(doctor, text, sizeof text);
    rocload_doctor_free(doctor);
}

static void search_for_all(const rocload_table *table, const char *here)
{
    enum { MOST_NAMES = 4 };
    char version[16];

    use_table(table);
    for (size_t i = 0; i < table->count && i < MOST_NAMES; i++)
        search_for(table, table->libraries[i].name, here);
    report_on(table, table->count ? table->libraries[0].name : NULL);
    rocload_installed_version(NULL, version, sizeof version, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pieces pieces = {.next = data, .end = data + size};
    struct manifest *manifest =
        next_piece(&pieces) ? parse(pieces.start, pieces.length, false) : NULL;
    const rocload_table *table = NULL;
    char here[ROCLOAD_PATH_MAX];

    if (manifest && error_count() == 0 && rocload_os_resolve(".", here) > 0) {
        confine(manifest, here);
        graph_build(manifest, PLATFORM_LINUX);
        table = error_count() == 0 ? portable_table_build(manifest, PLATFORM_LINUX, NULL) : NULL;
    }
    if (table) {
        lay_out(&pieces);
        search_for_all(table, here);
    }
    diag_finish();
    arena_release();
    return 0;
}
