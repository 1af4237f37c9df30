/* Escapers that keep a user's text as text in each language that is written. Python takes JSON's.
 */
#ifndef LANGUAGES_H
#define LANGUAGES_H

#include "escape.h"

/* For a string literal and for a block comment alike. The result is ASCII. */
rocload_escaper escape_c;
/* For a double-quoted label. */
rocload_escaper escape_dot;
rocload_escaper escape_mermaid;
/* For a path in a depfile. */
rocload_escaper escape_make;

#endif
