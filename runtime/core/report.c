/* All of the core's wording. */
#include "image.h"
#include "message.h"
#include "request.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *rocload_status_name(rocload_status status)
{
    /* clang-format off */
    static const char *const names[] = {
        "OK", "SKIPPED", "BAD_ARGUMENT", "UNKNOWN_NAME", "VERSION_MISMATCH", "PATH_TOO_LONG",
        "BUFFER_TOO_SMALL", "NO_ROOT", "MISSING_PACKAGE", "AMBIGUOUS_FAMILY", "MISSING_FILE",
        "MISSING_DATA", "UNREADABLE", "NOT_A_LIBRARY", "WRONG_MACHINE", "CONFLICT",
        "MISSING_DEPENDENCY", "MISSING_SYMBOL", "EXECUTABLE_STACK", "INIT_FAILED", "BLOCKED",
        "LOAD_FAILED", "UNSUPPORTED_GPU", "NO_GPU", "CANNOT_TELL"};
    /* clang-format on */

    return (size_t)status < ROCLOAD_COUNT(names) ? names[status] : "?";
}

static void say(rocload_error *error, const char *format, ...) ROCLOAD_PRINTF(2, 3);

/* Adds to the message. */
static void say(rocload_error *error, const char *format, ...)
{
    size_t used = strlen(error->message);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
    rocload_blank_controls(error->message);
}

/* A clause that is left out if there is no `text`. */
static void say_if(rocload_error *error, const char *before, const char *text, const char *after)
{
    if (text && *text)
        say(error, "%s%s%s", before, text, after);
}

/* The library nearest the target that needs the current one; NULL if that was asked for. */
static const rocload_library *find_dependent(const rocload_request *request)
{
    size_t current = rocload_index_of(request->table, request->current);

    if (request->current == request->target || (request->flags[current] & ROCLOAD_ASKED_FOR))
        return NULL;
    for (size_t step = request->target->order_count; step-- > 0;) {
        unsigned index = request->target->order[step];
        const rocload_library *library = &request->table->libraries[index];

        for (size_t i = 0; i < library->edge_count; i++)
            if (library->edges[i].library == current &&
                (request->flags[index] & (ROCLOAD_FOUND | ROCLOAD_MUST_EXIST)))
                return library;
    }
    return NULL;
}

/* Begins the message with the library at fault, if there is one. */
static void name_library(const rocload_request *request)
{
    const rocload_library *dependent;
    const char *name;

    if (!request->current)
        return;
    dependent = find_dependent(request);
    name = request->error->library = request->current->name;
    if (dependent)
        say(request->error, "%s, needed by %s (%s): ", name, dependent->name, dependent->file);
    else
        say(request->error, "%s: ", name);
}

/* The statuses from MISSING_DEPENDENCY on, which come with the loader's own words. */
static void describe_load_failure(const rocload_request *request, rocload_status status)
{
    static const char *const problems[] = {
        /* in the order of the enum */
        "needs a library that was not found", "needs a symbol or version that is missing",
        "wants an executable stack",          "failed to initialise",
        "is blocked by a security policy",    "did not load"};
    rocload_error *error = request->error;

    say(error, "%s %s (%s)", request->path, problems[status - ROCLOAD_MISSING_DEPENDENCY],
        request->reason);
    say_if(error, "; reused ", request->reused_paths, "");
    error->os_code = request->failure.code;
}

static void describe_conflict(const rocload_request *request)
{
    const char *loaded = request->loaded_path;

    if (!*loaded)
        say(request->error, "another call is still loading from another root or family");
    else if (strcmp(loaded, request->path) == 0)
        say(request->error, "%s conflicts with the file that it has replaced, which is in use",
            loaded);
    else
        say(request->error, "%s conflicts with %s, which is already loaded", request->path, loaded);
}

static void describe_mismatch(const rocload_request *request)
{
    if (request->major) {
        say(request->error, "this table has %s, but the stubs are for version %s",
            request->target->file, request->major);
        return;
    }
    say(request->error, "this table is not for version %s", request->not_found);
    say_if(request->error, ", but for version ", request->table->version, "");
}

static void describe_status(const rocload_request *request, rocload_status status)
{
    rocload_error *error = request->error;

    switch (status) {
    case ROCLOAD_SKIPPED:
        say(error, "it is not on this platform, or is optional and not installed");
        break;
    case ROCLOAD_BAD_ARGUMENT:
        say(error, "%s", request->reason);
        break;
    case ROCLOAD_UNKNOWN_NAME:
        say(error, "\"%s\" is not in this table", request->not_found);
        say_if(error, " (version ", request->table->version, ")");
        say_if(error, "; the nearest name is \"", request->nearest_name, "\"");
        break;
    case ROCLOAD_VERSION_MISMATCH:
        describe_mismatch(request);
        break;
    case ROCLOAD_PATH_TOO_LONG:
        say(error, "a path is longer than %d bytes", ROCLOAD_PATH_MAX - 1);
        say_if(error, ", under ", error->root, "");
        break;
    case ROCLOAD_BUFFER_TOO_SMALL:
        say(error, "the buffer is too small for %s", request->path);
        break;
    case ROCLOAD_NO_ROOT:
        say(error, "there is no root folder");
        say_if(error, " at ", request->not_found, "");
        say(error, "; set options.root or ROCLOAD_ROOT");
        break;
    case ROCLOAD_MISSING_PACKAGE:
        say(error, "%s is in package \"%s\", which is not installed in %s", request->current->file,
            request->current->package->name, error->root);
        break;
    case ROCLOAD_AMBIGUOUS_FAMILY:
        say(error, "set " ROCLOAD_FAMILY_VARIABLE " to choose among %s in %s",
            request->choice.candidates, error->root);
        say_if(error, "; \"", error->family, "\" does not pick one");
        break;
    case ROCLOAD_MISSING_FILE:
    case ROCLOAD_MISSING_DATA:
        say(error, "%s does not exist", request->path);
        break;
    case ROCLOAD_UNREADABLE:
        say(error, "cannot %s %s: %s",
            strcmp(request->reason, ROCLOAD_UNTRUSTED) == 0 ? "use" : "read", request->path,
            request->reason);
        break;
    case ROCLOAD_NOT_A_LIBRARY:
        say(error, "%s is %s", request->path, request->reason);
        break;
    case ROCLOAD_WRONG_MACHINE:
        say(error, "%s is for another machine (%s); this process is %s", request->path,
            request->reason, rocload_machine_name(rocload_os_machine()));
        break;
    case ROCLOAD_CONFLICT:
        describe_conflict(request);
        break;
    default:
        describe_load_failure(request, status);
    }
}

rocload_status rocload_describe(rocload_request *request, rocload_status status)
{
    rocload_error *error = request->error;

    error->status = status;
    error->library = NULL;
    error->os_code = 0;
    error->message[0] = '\0';
    if (status == ROCLOAD_OK)
        return status;
    name_library(request);
    if (rocload_finder_of(request) && request->wording)
        say(error, "%s", request->wording);
    else
        describe_status(request, status);
    say_if(error, "; roots tried: ", request->roots_tried, "");
    if (status == ROCLOAD_MISSING_PACKAGE)
        say_if(error, "; try: ", request->current->package->hint, "");
    return status;
}

void rocload_describe_root(const rocload_request *request, const char *root, rocload_status status,
                           char *list)
{
    size_t used = strlen(list);
    const char *value = request->error->root[0] ? request->error->root : request->not_found;
    const char *outcome = status == ROCLOAD_SKIPPED || status == ROCLOAD_UNREADABLE
                              ? request->reason
                          : status == ROCLOAD_NO_ROOT ? "no such folder"
                          : request->found            ? "incomplete"
                                                      : "not installed";
    int has_value = root[0] == '$' && status != ROCLOAD_SKIPPED;

    if (*outcome)
        snprintf(list + used, ROCLOAD_OS_PATH - used, "%s%s%s%s (%s)", used ? ", " : "", root,
                 has_value ? " = " : "", has_value ? value : "", outcome);
}

void rocload_trace(const rocload_request *request, rocload_event event, const char *detail)
{
    const char *name = request->current->name;
    char setting[2];

    if (request->options->trace)
        request->options->trace(request->options->trace_context, event, name, detail);
    if (rocload_os_variable("ROCLOAD_TRACE", setting, sizeof setting) == 1 && setting[0] == '1')
        fprintf(stderr, "rocload: %s %s: %s\n", rocload_event_name(event), name, detail);
}
