/* The templates, the runtime's sources, the licence and rocm.json, built into the executable. */
#ifndef EMBEDDED_H
#define EMBEDDED_H

struct embedded_file {
    const char *path; /* from the top of the source tree */
    const unsigned char *text;
};

/* Ends with a NULL path. */
extern const struct embedded_file embedded_files[];

#endif
