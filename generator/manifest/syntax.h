/* The pass that runs before cJSON, which keeps no positions and lets much through: it accepts
 * trailing garbage and bad UTF-8, and cuts a string short at \u0000 or a bad \u. */
#ifndef SYNTAX_H
#define SYNTAX_H

#include "diag.h"

enum { MAX_DEPTH = 32, MAX_TOKENS = 4000000 };

struct position {
    unsigned line, column;
};

struct syntax {
    VECTOR(struct position) positions; /* of every key and value, in the order of the text */
    bool has_comments;
};

/* Checks `text` and turns it into strict JSON in place, blanking comments and trailing commas.
 * Reports every fault; returns false after one that leaves no structure to go on with. */
bool check_syntax(const char *file, struct buffer text, struct syntax *syntax);

#endif
