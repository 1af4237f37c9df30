/* Frozen: a program written against the whole of the first public API, for format-1.json. Later
 * releases must compile it as it stands and run it with the same result. argv[1] is a root. */
#include "rocload.h"
#include "rocload_explain.h"

#include <stdio.h>
#include <string.h>

static int failures;

#define CHECK(condition) check(condition, #condition)

static void check(int holds, const char *condition)
{
    if (!holds) {
        printf("failed: %s\n", condition);
        failures++;
    }
}

static void count_events(void *context, rocload_event event, const char *name, const char *detail)
{
    static const rocload_event events[] = {ROCLOAD_EVENT_LOADED, ROCLOAD_EVENT_LAZY,
                                           ROCLOAD_EVENT_PRESENT, ROCLOAD_EVENT_REUSED,
                                           ROCLOAD_EVENT_SKIPPED};

    for (int i = 0; i < 5; i++)
        ((int *)context)[i] += event == events[i] && *name && *detail;
}

static void check_statuses(void)
{
    static const rocload_status statuses[] = {ROCLOAD_OK,
                                              ROCLOAD_SKIPPED,
                                              ROCLOAD_BAD_ARGUMENT,
                                              ROCLOAD_UNKNOWN_NAME,
                                              ROCLOAD_VERSION_MISMATCH,
                                              ROCLOAD_PATH_TOO_LONG,
                                              ROCLOAD_BUFFER_TOO_SMALL,
                                              ROCLOAD_NO_ROOT,
                                              ROCLOAD_MISSING_PACKAGE,
                                              ROCLOAD_AMBIGUOUS_FAMILY,
                                              ROCLOAD_MISSING_FILE,
                                              ROCLOAD_MISSING_DATA,
                                              ROCLOAD_UNREADABLE,
                                              ROCLOAD_NOT_A_LIBRARY,
                                              ROCLOAD_WRONG_MACHINE,
                                              ROCLOAD_CONFLICT,
                                              ROCLOAD_MISSING_DEPENDENCY,
                                              ROCLOAD_MISSING_SYMBOL,
                                              ROCLOAD_EXECUTABLE_STACK,
                                              ROCLOAD_INIT_FAILED,
                                              ROCLOAD_BLOCKED,
                                              ROCLOAD_LOAD_FAILED};

    for (int i = 0; i < (int)(sizeof statuses / sizeof statuses[0]); i++)
        CHECK((int)statuses[i] == i);
    CHECK(strcmp(rocload_status_name(ROCLOAD_LOAD_FAILED), "LOAD_FAILED") == 0);
}

static const rocload_library *library_named(const char *name)
{
    const rocload_table *table = rocload_get_table();
    size_t i = 0;

    while (i + 1 < table->count && strcmp(table->libraries[i].name, name) != 0)
        i++;
    return &table->libraries[i];
}

static void check_table(void)
{
    const rocload_table *table = rocload_get_table();
    const rocload_library *top = library_named("top");
    const rocload_package *package = top->package;
    const rocload_data *data = top->data;
    unsigned edge_flags = 0;

    CHECK(strcmp(table->version, "1.2.3") == 0 && strcmp(table->roots[0], "$ORIGIN") == 0);
    CHECK(strlen(table->directory) == 3 && top->directory == NULL && strstr(top->file, "top"));
    CHECK(strcmp(package->name, "libs") == 0 && package->hint && !package->directories[3]);
    CHECK(strcmp(data->key, "db") == 0 && strcmp(data->path, "share/top/db") == 0);
    CHECK(&table->libraries[top->order[top->order_count - 1]] == library_named("plugin"));
    CHECK(top->flags == ROCLOAD_IS_GLOBAL && !(top->flags & ROCLOAD_IS_IN_CYCLE));
    CHECK(library_named("all")->flags == ROCLOAD_IS_LIST);
    CHECK(library_named("z")->flags == ROCLOAD_IS_REUSABLE);
    for (const rocload_edge *edge = top->edges; edge < top->edges + top->edge_count; edge++)
        edge_flags |= edge->library < table->count ? edge->flags : 0;
    CHECK((edge_flags | ROCLOAD_IS_OPTIONAL) == (ROCLOAD_IS_OPENED | ROCLOAD_IS_OPTIONAL));
}

static void check_calls(const char *root)
{
    rocload_options options = {0};
    rocload_error error;
    char path[ROCLOAD_PATH_MAX];
    char text[8];
    int events[5] = {0};

    options.root = root;
    options.family = "gfx110X-dgpu";
    options.global = options.reuse = 1;
    options.trace = count_events;
    options.trace_context = events;
    CHECK(rocload_check_version("1.*", NULL) == ROCLOAD_OK);
    CHECK(rocload_find("base", &options, path, sizeof path, &error) == ROCLOAD_OK);
    CHECK(rocload_find_data("top", "db", &options, path, sizeof path, NULL) == ROCLOAD_OK);
    CHECK(rocload_preload("all", &options, &error) == ROCLOAD_OK && events[0] >= 4);
    CHECK(error.status == ROCLOAD_OK && !error.message[0] && !error.library && !error.os_code);
    CHECK(rocload_open("top", NULL, NULL) != NULL);
    CHECK(rocload_preload(NULL, NULL, NULL) == ROCLOAD_BAD_ARGUMENT);
    CHECK(rocload_preload("nothing", NULL, &error) == ROCLOAD_UNKNOWN_NAME && error.message[0]);
    CHECK(rocload_explain(&error, text, sizeof text) == rocload_explain(&error, NULL, 0));
    CHECK(strlen(text) == sizeof text - 1);
}

int main(int argc, char **argv)
{
    check_statuses();
    check_table();
    check_calls(argv[argc - 1]);
    return failures != 0;
}
