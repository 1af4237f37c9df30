/* What this layer's files share: the functions of `rocload_tool`, and their state. */
#ifndef TOOL_H
#define TOOL_H

#include "internal.h"
#include "reader.h"
#include "simulate.h"

struct tool {
    rocload_tool functions;
    const rocload_language *host; /* the interpreter that something has counted on, or NULL */
    rocload_module *libc;         /* of check mode, whether or not anything imports it */
    rocload_list tree_modules;    /* as far as they have been opened */
};

static inline struct tool *tool_of(const rocload_analysis *analysis)
{
    return (struct tool *)analysis->tool;
}

/* tool.c */

/* Gives the analysis its `tool`. This comes first, and finish_with_tool() last. */
void start_with_tool(rocload_analysis *analysis);
void finish_with_tool(rocload_analysis *analysis);
/* The copy that `module` would get on this machine with no preload, or NULL. */
rocload_module *machine_copy(rocload_module *module, const char *name);

/* runtime_loads.c */

void check_runtime_loads(rocload_module *module);

#endif
