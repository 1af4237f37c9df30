/* Frozen: a program written against all that 0.2 added to the public API, for
 * format-1-in-0.2.json. Later releases must compile it as it stands, with a fixed table and with a
 * portable one, and run it with the same result. It finds its root by FROZEN_ROOT, and on Linux
 * the machine has one GPU, a gfx1030. */
#include "rocload.h"
#include "rocload_explain.h"
#include "rocload_gpu.h"
#include "rocload_stubs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if ROCLOAD_TABLE_FORMAT < 1
#error "the header does not say which tables it reads"
#endif

/* These are link stubs. The library that is run lacks calls_newer(). */
int calls_value(void);
int calls_number(void);
int calls_newer(void);
const char *calls_text(void);
void *calls_pointer(void);

static int failures;

#define CHECK(condition) check(condition, #condition)

static void check(int holds, const char *condition)
{
    if (!holds) {
        printf("failed: %s\n", condition);
        failures++;
    }
}

static void check_statuses(void)
{
    CHECK(ROCLOAD_UNSUPPORTED_GPU == 22 && ROCLOAD_NO_GPU == 23 && ROCLOAD_CANNOT_TELL == 24);
    CHECK(strcmp(rocload_status_name(ROCLOAD_UNSUPPORTED_GPU), "UNSUPPORTED_GPU") == 0);
    CHECK(strcmp(rocload_status_name(ROCLOAD_NO_GPU), "NO_GPU") == 0);
    CHECK(strcmp(rocload_status_name(ROCLOAD_CANNOT_TELL), "CANNOT_TELL") == 0);
}

static void check_machine(void)
{
    rocload_gpu gpus[2];
    rocload_error error;
    size_t count = 9;
    rocload_status status = rocload_list_gpus(gpus, 2, &count, &error);

#ifdef _WIN32
    CHECK(status == ROCLOAD_CANNOT_TELL && count == 0 && error.message[0]);
#else
    if (getenv("HIP_VISIBLE_DEVICES")) { /* which hides the GPU */
        CHECK(status == ROCLOAD_NO_GPU && count == 0);
        CHECK(rocload_check_gpu("calls", NULL, NULL, NULL) == ROCLOAD_NO_GPU);
        return;
    }
    CHECK(status == ROCLOAD_OK && count == 1 && strcmp(gpus[0].target, "gfx1030") == 0);
    CHECK(gpus[0].node == 1 && gpus[0].compute_units > 0);
    CHECK(rocload_list_gpus(gpus, 0, &count, NULL) == ROCLOAD_BUFFER_TOO_SMALL && count == 1);
    CHECK(rocload_check_gpu("calls", NULL, NULL, NULL) == ROCLOAD_OK);
#endif
}

#ifdef ROCLOAD_PORTABLE
static void check_table(void)
{
    rocload_options nowhere = {0};
    rocload_error error;
    char text[ROCLOAD_PATH_MAX];

    CHECK(rocload_get_table()->finder != NULL);
    CHECK(rocload_installed_version(NULL, text, sizeof text, &error) == ROCLOAD_OK);
    CHECK(strcmp(text, "2.3.4") == 0);
    CHECK(rocload_installed_version(NULL, text, 2, NULL) == ROCLOAD_BUFFER_TOO_SMALL && !text[0]);
    nowhere.root = getenv("FROZEN_ROOT");
    CHECK(rocload_preload("calls", &nowhere, &error) != ROCLOAD_OK);
    CHECK(strstr(error.message, "Frozen Calls") != NULL);
    CHECK(rocload_find("driver", NULL, text, sizeof text, NULL) == ROCLOAD_OK);
    CHECK(strstr(text, "elsewhere") != NULL);
    CHECK(rocload_check_gpu("outer", "gfx1030", NULL, NULL) == ROCLOAD_CANNOT_TELL);
}
#else
/* The code of "kernels" is compressed, so these answers come from the manifest's "targets". */
static void check_table(void)
{
    rocload_error error;

    CHECK(rocload_get_table()->finder == NULL);
    CHECK(rocload_check_gpu("outer", "gfx1030", NULL, &error) == ROCLOAD_OK && !error.message[0]);
    CHECK(rocload_check_gpu("kernels", "gfx90a", NULL, NULL) == ROCLOAD_CANNOT_TELL);
    CHECK(rocload_check_gpu("outer", "gfx1100", NULL, &error) == ROCLOAD_UNSUPPORTED_GPU);
    CHECK(error.library && strcmp(error.library, "kernels") == 0);
}
#endif

static void check_stubs(void)
{
    rocload_error error;

    CHECK(!rocload_has("calls_value") && calls_value() == 100 && calls_number() == -7);
    CHECK(strcmp(calls_text(), "not loaded") == 0 && calls_pointer() == NULL);
    CHECK(rocload_bind("kernels", NULL, NULL) == ROCLOAD_UNKNOWN_NAME);
    CHECK(rocload_bind("calls", NULL, &error) == ROCLOAD_OK && strstr(error.root, "sdk-2.10"));
    CHECK(rocload_has("calls_value") && calls_value() == 1 && calls_number() == 7);
    CHECK(strcmp(calls_text(), "loaded") == 0 && calls_pointer() != NULL);
    CHECK(!rocload_has("calls_newer") && calls_newer() == 100 && !rocload_has("no_such_function"));
}

static void count_loads(void *context, rocload_event event, const char *name, const char *detail)
{
    *(int *)context += event == ROCLOAD_EVENT_LOADED && strcmp(name, "kernels") == 0 && *detail;
}

static void check_lists_and_data(void)
{
    rocload_options options = {0};
    char path[ROCLOAD_PATH_MAX];
    int loads = 0;

    options.trace = count_loads;
    options.trace_context = &loads;
    CHECK(rocload_preload("outer", &options, NULL) == ROCLOAD_OK && loads == 1);
    CHECK(rocload_find_data("calls", "tuning", NULL, path, sizeof path, NULL) == ROCLOAD_OK);
    CHECK(strstr(path, "tuning") != NULL);
#ifdef ROCLOAD_PORTABLE
    CHECK(rocload_find_data("calls", "db", NULL, path, sizeof path, NULL) == ROCLOAD_OK);
#endif
}

static void check_report(void)
{
    static char text[16384];
    char cut[8];
    size_t length = rocload_report("calls", NULL, text, sizeof text);

    CHECK(length > sizeof cut && length == strlen(text) && strstr(text, "sdk-2.10"));
    CHECK(rocload_report("calls", NULL, cut, sizeof cut) == length);
    CHECK(strlen(cut) == sizeof cut - 1 && rocload_report("calls", NULL, NULL, 0) == length);
}

int main(void)
{
    check_statuses();
    check_machine();
    check_table();
    check_report();
    check_stubs();
    check_lists_and_data();
    return failures != 0;
}
