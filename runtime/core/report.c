#include "request.h"

#include <stdio.h>
#include <string.h>

/* Every status in order: its name, and then its message. In a message, $x is one of the facts that
 * rocload_describe() gathers, and a clause between bars is left out if a fact in it is empty. */
/* clang-format off */
static const char statuses[] =
    "OK\0" "\0"
    "SKIPPED\0" "it is not on this platform, or is optional and not installed\0"
    "BAD_ARGUMENT\0" "$a\0"
    "UNKNOWN_NAME\0" "\"|$a|\" is not in this table| (version $c)|; the nearest name is \"$b\"\0"
    "VERSION_MISMATCH\0" "this table is not for version $a|, but for version $c\0"
    "PATH_TOO_LONG\0" "a path is longer than 4095 bytes|, under $d\0"
    "BUFFER_TOO_SMALL\0" "the buffer is too small for $e\0"
    "NO_ROOT\0" "there is no root folder| at $a|; set options.root or ROCLOAD_ROOT\0"
    "MISSING_PACKAGE\0" "$i is in package \"$j\", which is not installed in $d|; try: $k\0"
    "AMBIGUOUS_FAMILY\0" "set " ROCLOAD_FAMILY_VARIABLE " to choose among $a in $d|"
                         "; \"$f\" does not pick one\0"
    "MISSING_FILE\0" "$e does not exist\0"
    "MISSING_DATA\0" "$e does not exist\0"
    "UNREADABLE\0" "cannot read $e: $a\0"
    "NOT_A_LIBRARY\0" "$e is $a\0"
    "WRONG_MACHINE\0" "$e is for another machine ($a)|; this process is $b\0"
    "CONFLICT\0" "$e conflicts with $a, which is already loaded\0"
    "MISSING_DEPENDENCY\0" "$e needs a library that was not found| ($a)|; reused $g\0"
    "MISSING_SYMBOL\0" "$e needs a symbol or version that is missing ($a)|; reused $g\0"
    "EXECUTABLE_STACK\0" "$e wants an executable stack ($a)\0"
    "INIT_FAILED\0" "$e failed to initialise ($a)|; reused $g\0"
    "BLOCKED\0" "$e is blocked by a security policy ($a)\0"
    "LOAD_FAILED\0" "$e did not load ($a)|; reused $g\0"
    "?";
/* clang-format on */

const char *rocload_status_name(rocload_status status)
{
    const char *name = statuses;

    for (unsigned skip = 2 * (unsigned)status; skip > 0 && *name != '?'; skip--)
        name += strlen(name) + 1;
    return name;
}

static void append_clauses(rocload_error *error, const char *text, const char *const *facts)
{
    char *end = error->message + strlen(error->message);
    char *clause = end;

    for (; *text; text++) {
        char letter[2] = {*text, '\0'};
        const char *piece = *text == '$' ? facts[*++text - 'a'] : letter;

        if (*text == '|') {
            clause = end;
        } else if (piece && *piece) {
            for (; *piece && end < error->message + sizeof error->message - 1; piece++)
                *end++ = (char)((unsigned char)*piece < ' ' ? '?' : *piece);
        } else {
            end = clause;
            text += strcspn(text, "|") - 1;
        }
    }
    *end = '\0';
}

/* The library nearest the target that made the one in hand wanted; NULL if that was asked for. */
static const rocload_library *find_user(const rocload_request *request)
{
    size_t number = (size_t)(request->library - request->libraries);

    if (request->library == request->target || (request->marks[number] & ROCLOAD_ASKED_FOR))
        return NULL;
    for (size_t step = request->target->order_count; step-- > 0;) {
        unsigned other = request->target->order[step];
        const rocload_library *user = &request->libraries[other];

        for (size_t i = 0; i < user->edge_count; i++)
            if (user->edges[i].library == number &&
                (request->marks[other] & (ROCLOAD_FOUND | ROCLOAD_REQUIRED)))
                return user;
    }
    return NULL;
}

rocload_status rocload_describe(rocload_request *request, rocload_status status)
{
    enum { LIBRARY = 7, FILE_NAME, PACKAGE, HINT, USER, USER_FILE, FACTS };
    rocload_error *error = request->error;
    const rocload_library *library = status == ROCLOAD_OK ? NULL : request->library;
    const char *facts[FACTS] = {request->details[0], request->details[1], request->table->version,
                                error->root,         request->path,       error->family,
                                request->reused};
    const char *name = rocload_status_name(status);

    if (library) {
        const rocload_library *user = find_user(request);

        facts[LIBRARY] = library->name;
        facts[FILE_NAME] = library->file;
        if (library->package) {
            facts[PACKAGE] = library->package->name;
            facts[HINT] = library->package->hint;
        }
        if (user) {
            facts[USER] = user->name;
            facts[USER_FILE] = user->file;
        }
    }
    error->message[0] = '\0';
    error->library = facts[LIBRARY];
    error->os_code = status >= ROCLOAD_MISSING_DEPENDENCY ? request->failure.code : 0;
    append_clauses(error, library ? "$h|, needed by $l ($m)|: " : "", facts);
    append_clauses(error, name + strlen(name) + 1, facts);
    return error->status = status;
}

void rocload_trace(const rocload_request *request, rocload_event event, const char *detail)
{
    static const char verbs[][8] = {"loaded", "lazy", "present", "reused", "skipped"};
    const char *name = request->library->name;
    char setting[2];

    if (request->options->trace)
        request->options->trace(request->options->trace_context, event, name, detail);
    if (rocload_os_variable("ROCLOAD_TRACE", setting, sizeof setting) == 1 && setting[0] == '1')
        fprintf(stderr, "rocload: %s %s: %s\n", verbs[event], name, detail);
}
