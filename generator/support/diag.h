/* Messages for people. Each is one line, with control characters escaped. */
#ifndef DIAG_H
#define DIAG_H

#include "buffer.h"

#include <stdio.h>

/* Where in a manifest something was written. Columns count characters, from 1. */
struct location {
    const char *file;
    unsigned line, column;
};
#define NOWHERE ((struct location){0})

enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

/* "file:line:column: error: ..."; past a cap, messages are only counted. */
void report(enum severity severity, struct location location, const char *format, ...)
    ROCLOAD_PRINTF(3, 4);
#define error_at(...) report(SEVERITY_ERROR, __VA_ARGS__)
#define warn_at(...) report(SEVERITY_WARNING, __VA_ARGS__)
/* Reports that a function of system.h has failed, as "cannot write PATH: ...". Returns false. */
bool cannot(const char *verb, const char *path);

struct message {
    enum severity severity;
    const char *text; /* with its location, if it has one */
    const char *json; /* the explainer's finding that it is about, or NULL */
};
typedef VECTOR(struct message) message_vector;
/* Adds each later message to `kept` as well, even past the cap; NULL ends that. */
void keep_messages(message_vector *kept);
/* Sets the `json` of the latest message, if that is kept. */
void detail_message(const char *json);

size_t error_count(void);
size_t warning_count(void);
/* Whether further errors go unseen, so that work on their wording is wasted. */
bool errors_capped(void);
/* Says how many messages were held back, and starts counting afresh. */
void diag_finish(void);

/* A plain line. */
void print_to(FILE *stream, const char *format, ...) ROCLOAD_PRINTF(2, 3);
#define note(...) print_to(stderr, __VA_ARGS__)
#define print_line(...) print_to(stdout, __VA_ARGS__)
/* A line that rewrites itself. It shows only on a terminal, once the work has taken a while. */
void progress(size_t done, size_t total, const char *what);

/* Finds the candidate nearest to a mistyped word. Set `word`, and leave the rest zero. */
struct suggestion {
    const char *word, *best;
    unsigned distance;
};
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
/* "; did you mean ...?", or a plainer pointer if even the nearest is far off, or "". */
const char *suggestion_text(const struct suggestion *suggestion);

#endif
