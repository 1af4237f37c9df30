#include "diag.h"

#include "system.h"

#include <string.h>

enum { MESSAGE_CAP = 50, PROGRESS_DELAY_MS = 250, PROGRESS_PERIOD_MS = 100 };

static size_t counts[2];
static message_vector *messages;
static bool progress_shown;

static void progress_end(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static void put_line(FILE *stream, const char *line)
{
    struct buffer safe = {0};

    buffer_add_escaped(&safe, line, rocload_escape_terminal);
    buffer_add(&safe, "\n");
    progress_end();
    if (stream == stderr)
        fflush(stdout);
    fputs(safe.text, stream);
}

void report(enum severity severity, struct location location, const char *format, ...)
{
    struct buffer text = {0};
    const char *place;
    va_list arguments;

    if (++counts[severity] > MESSAGE_CAP && !messages)
        return;
    place = location.file
                ? format_string("%s:%u:%u: ", location.file, location.line, location.column)
                : "";
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    if (messages)
        PUSH(*messages,
             ((struct message){severity, format_string("%s%s", place, text.text), NULL}));
    if (counts[severity] <= MESSAGE_CAP)
        note("%s%s: %s",
             *place ? place : "rocload: ", severity == SEVERITY_ERROR ? "error" : "warning",
             text.text);
}

void keep_messages(message_vector *kept)
{
    messages = kept;
}

void detail_message(const char *json)
{
    if (messages)
        messages->items[messages->count - 1].json = json;
}

bool cannot(const char *verb, const char *path)
{
    error_at(NOWHERE, "cannot %s %s: %s", verb, path, system_error());
    return false;
}

void print_to(FILE *stream, const char *format, ...)
{
    struct buffer line = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vformat(&line, format, arguments);
    va_end(arguments);
    put_line(stream, line.text);
}

size_t error_count(void)
{
    return counts[SEVERITY_ERROR];
}

size_t warning_count(void)
{
    return counts[SEVERITY_WARNING];
}

bool errors_capped(void)
{
    return counts[SEVERITY_ERROR] >= MESSAGE_CAP;
}

void diag_finish(void)
{
    progress_end();
    for (int severity = SEVERITY_WARNING; severity <= SEVERITY_ERROR; severity++) {
        if (counts[severity] > MESSAGE_CAP)
            note("rocload: %lu more %s not shown", (unsigned long)(counts[severity] - MESSAGE_CAP),
                 severity == SEVERITY_ERROR ? "errors" : "warnings");
        counts[severity] = 0;
    }
}

void progress(size_t done, size_t total, const char *what)
{
    static uint64_t due;

    if (!due)
        due = system_is_terminal(stderr) ? system_milliseconds() + PROGRESS_DELAY_MS : UINT64_MAX;
    if (due == UINT64_MAX || system_milliseconds() < due)
        return;
    due = system_milliseconds() + PROGRESS_PERIOD_MS;
    fprintf(stderr, "\r\033[K%s: %lu of %lu", what, (unsigned long)done, (unsigned long)total);
    progress_shown = true;
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->word);
    bool shortened = length >= 3 && strncmp(suggestion->word, candidate, length) == 0;
    unsigned distance = rocload_distance(suggestion->word, candidate);

    if (shortened && distance > 2)
        distance = 2;

    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(const struct suggestion *suggestion)
{
    if (!suggestion->best)
        return "";
    if (2 * (size_t)suggestion->distance > strlen(suggestion->word) + 1)
        return format_string(" (the nearest is \"%s\")", suggestion->best);
    return format_string("; did you mean \"%s\"?", suggestion->best);
}
