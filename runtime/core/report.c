#include "request.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_message(rocload_request *request, const char *format, va_list arguments)
    ROCLOAD_PRINTF(2, 0);

static void append_message(rocload_request *request, const char *format, va_list arguments)
{
    char *message = request->error->message;
    size_t size = sizeof request->error->message;
    size_t used = strlen(message);

    if (request->quiet)
        return;
    if ((size_t)vsnprintf(message + used, size - used, format, arguments) >= size - used)
        memcpy(message + size - sizeof "...", "...", sizeof "...");
    for (message += used; *message; message++)
        if ((unsigned char)*message < ' ' || *message == 0x7f)
            *message = '?';
}

void rocload_say(rocload_request *request, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append_message(request, format, arguments);
    va_end(arguments);
}

/* The library or list nearest the target that made `library` wanted. */
static const rocload_library *find_user(const rocload_request *request,
                                        const rocload_library *library)
{
    for (size_t step = request->target->order_count + 1;
         step-- > 0 && library != request->target;) {
        const rocload_library *user =
            step == request->target->order_count ? request->target : rocload_step(request, step);

        if (user == request->target || (*rocload_marks(request, user) & ROCLOAD_FOUND) ||
            (*rocload_marks(request, user) & ROCLOAD_REQUIRED))
            for (size_t i = 0; i < user->edge_count; i++)
                if (&request->table->libraries[user->edges[i].library] == library)
                    return user;
    }
    return NULL;
}

rocload_status rocload_fail(rocload_request *request, rocload_status status,
                            const rocload_library *library, const char *format, ...)
{
    rocload_error *error = request->error;
    va_list arguments;

    if (request->quiet)
        return status;
    error->status = status;
    error->os_code = 0;
    error->library = library ? library->name : NULL;
    error->message[0] = '\0';
    if (library) {
        const rocload_library *user = find_user(request, library);

        if (user)
            rocload_say(request, "%s, needed by %s (%s): ", library->name, user->name,
                        user->file ? user->file : "a list");
        else
            rocload_say(request, "%s: ", library->name);
    }
    va_start(arguments, format);
    append_message(request, format, arguments);
    va_end(arguments);
    return status;
}

void rocload_trace(const rocload_request *request, rocload_event event,
                   const rocload_library *library, const char *detail)
{
    static const char verbs[][8] = {"loaded", "lazy", "present", "reused", "skipped"};
    char setting[2];

    if (request->options->trace)
        request->options->trace(request->options->trace_context, event, library->name, detail);
    if (rocload_os_variable("ROCLOAD_TRACE", setting, sizeof setting) == 1 && setting[0] == '1')
        fprintf(stderr, "rocload: %s %s: %s\n", verbs[event], library->name, detail);
}

const char *rocload_status_name(rocload_status status)
{
    static const char names[][20] = {"OK",
                                     "SKIPPED",
                                     "BAD_ARGUMENT",
                                     "UNKNOWN_NAME",
                                     "VERSION_MISMATCH",
                                     "PATH_TOO_LONG",
                                     "BUFFER_TOO_SMALL",
                                     "NO_ROOT",
                                     "MISSING_PACKAGE",
                                     "AMBIGUOUS_FAMILY",
                                     "MISSING_FILE",
                                     "MISSING_DATA",
                                     "UNREADABLE",
                                     "NOT_A_LIBRARY",
                                     "WRONG_MACHINE",
                                     "CONFLICT",
                                     "MISSING_DEPENDENCY",
                                     "MISSING_SYMBOL",
                                     "EXECUTABLE_STACK",
                                     "INIT_FAILED",
                                     "BLOCKED",
                                     "LOAD_FAILED"};

    return (size_t)status < ROCLOAD_COUNT(names) ? names[status] : "?";
}
