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
    unsigned char *window;        /* for the search for strings */
};

/* Of one module; each is read once, when it is needed. */
struct tool_facts {
    const rocload_language *language; /* if it is an extension module */
    int is_language_known, is_copy_known;
    rocload_module *machine_copy; /* of one that check mode takes on trust */
    rocload_list machine_scope;
};

static inline struct tool *tool_of(const rocload_analysis *analysis)
{
    return (struct tool *)analysis->tool;
}

/* tool.c */

/* Gives the analysis its `tool`. This comes first, and finish_with_tool() last. */
void start_with_tool(rocload_analysis *analysis);
void finish_with_tool(rocload_analysis *analysis);
struct tool_facts *facts_of(rocload_module *module);

/* check_mode.c */

rocload_module *assume_import(rocload_module *importer, const char *name);
rocload_module *copy_of_assumed(rocload_module *assumed);
void bind_assumed(rocload_module *assumed);
void note_mapped(rocload_module *module);
/* Whether this machine's copy of a module that is taken on trust, or what that imports, has the
 * symbol: 1 or 0, or -1 if they are not there to ask. */
int machine_defines(rocload_module *assumed, const rocload_symbol *symbol);

/* runtime_loads.c */

void check_runtime_loads(rocload_module *module);

#endif
