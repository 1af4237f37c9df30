/* What the core shares with layers that have no request. A rocload_error may be NULL. */
#ifndef ROCLOAD_MESSAGE_H
#define ROCLOAD_MESSAGE_H

#include "rocload.h"
#include "text.h"

#include <stdio.h>

/* As rocload_open(), but a file whose name shows another major version will not do, unless `major`
 * is NULL. */
ROCLOAD_PRIVATE void *rocload_open_major(const char *name, const char *major,
                                         const rocload_options *options, rocload_error *error);

ROCLOAD_INLINE const char *rocload_event_name(rocload_event event)
{
    static const char *const names[] = {"loaded", "lazy", "present", "reused", "skipped"};

    return names[event];
}

/* A message stays one line, whatever a path or a variable holds. */
ROCLOAD_INLINE void rocload_blank_controls(char *message)
{
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
}

ROCLOAD_INLINE rocload_status rocload_set_error(rocload_error *error, rocload_status status,
                                                const char *library, const char *message)
{
    if (!error)
        return status;
    error->status = status;
    error->library = library;
    error->os_code = 0;
    snprintf(error->message, sizeof error->message, "%s", message);
    rocload_blank_controls(error->message);
    return status;
}

/* For an answer that comes before any library is looked for. */
ROCLOAD_INLINE rocload_status rocload_end_early(rocload_error *error, rocload_status status,
                                                const char *message)
{
    if (error) {
        error->request = NULL;
        error->reuse = error->trust = 0;
        error->root[0] = error->family[0] = '\0';
    }
    return rocload_set_error(error, status, NULL, message);
}

#endif
