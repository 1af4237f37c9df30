/* The order in which one dlopen is given its files. glibc looks symbols up in that order, and runs
 * initialisers from its end backwards, each after those of its imports. */
#include "call.h"

#include <string.h>

struct scope_walk {
    rocload_plan *plan;
    rocload_scope scope;
    rocload_list others;       /* the imports that are none of the plan's, as steps too */
    size_t imported, declared; /* how many of its steps have had each kind of edge followed */
};

static void add_to_scope(struct scope_walk *walk, rocload_step *step)
{
    if (step->mark == walk->plan->mark || step->status != ROCLOAD_OK)
        return;
    if (walk->scope.steps.count == 0 && step->facts)
        walk->scope.has_runpath = step->facts->has_runpath;
    step->mark = walk->plan->mark;
    rocload_append(walk->plan->work, &walk->scope.steps, step);
}

static rocload_step *step_named(const rocload_list *steps, const char *name)
{
    ROCLOAD_FOR_EACH (rocload_step *, step, *steps)
        if (strcmp(step->file, name) == 0 || (step->facts && !strcmp(step->facts->soname, name)))
            return step;
    return NULL;
}

/* Whether the loader's search for a name ends on the same file for the scope as for `importer`. */
static int may_list_by_name(const struct scope_walk *walk, const rocload_facts *importer,
                            const char *name)
{
    rocload_list folders =
        rocload_search_path(walk->plan->work, importer->search_path, importer->path);
    char path[ROCLOAD_PATH_MAX];

    ROCLOAD_FOR_EACH (const char *, folder, folders)
        if (*folder != '/' || strchr(folder, '$') || !rocload_path_join(path, folder, name) ||
            rocload_os_probe(path) != ROCLOAD_OS_ABSENT)
            return 0;
    return !strpbrk(name, "/$") && importer->has_runpath == walk->scope.has_runpath;
}

/* These need no place in a scope, where most lookups would have to pass them. The first two are in
 * the program's, which is searched before it; and glibc 2.34 has emptied the rest. */
static int needs_no_place(const char *name)
{
    static const char *const patterns[] = {"libc.so.*", "ld-linux*", "libdl.so.*",
                                           "libpthread.so.*", "librt.so.*"};

    for (size_t i = 0; i < ROCLOAD_COUNT(patterns); i++)
        if (rocload_match(patterns[i], name, 0))
            return 1;
    return 0;
}

/* Such a library as libstdc++ keeps its place among the plan's, if it can be asked for by its name.
 * If not, the loader comes to it after all of those. */
static void add_import_to_scope(struct scope_walk *walk, const rocload_facts *importer,
                                const char *name)
{
    rocload_step *step = step_named(&walk->others, name);

    step = step ? step : step_named(&walk->plan->steps, name);
    if (!step) {
        step = ROCLOAD_NEW(walk->plan->work, rocload_step, 1);
        step->file = name;
        step->status = !needs_no_place(name) && may_list_by_name(walk, importer, name)
                           ? ROCLOAD_OK
                           : ROCLOAD_SKIPPED;
        rocload_append(walk->plan->work, &walk->others, step);
    }
    add_to_scope(walk, step);
}

/* Breadth first, as glibc goes. What is only declared comes after all that is imported. */
static void extend_scope(struct scope_walk *walk, rocload_step *top)
{
    const rocload_list *steps = &walk->scope.steps;

    if (top->file)
        add_to_scope(walk, top);
    for (size_t i = 0; !top->file && i < top->links.count; i++)
        add_to_scope(walk, rocload_link_at(top, i)->to);
    while (walk->declared < steps->count) {
        int is_imports = walk->imported < steps->count;
        const rocload_step *step =
            rocload_step_at(steps, is_imports ? walk->imported++ : walk->declared++);
        const rocload_facts *facts = step->event == ROCLOAD_EVENT_REUSED ? NULL : step->facts;

        for (size_t i = 0; is_imports && facts && i < facts->needed_count; i++)
            add_import_to_scope(walk, facts, rocload_text_at(&facts->imports, i));
        for (size_t i = 0; !is_imports && i < step->links.count; i++)
            if (!(rocload_link_at(step, i)->flags & ROCLOAD_IS_OPENED))
                add_to_scope(walk, rocload_link_at(step, i)->to);
    }
}

/* glibc does not know of a dependency that is no import. Only at the very end, and in the reverse
 * of the load order, is it sure to be initialised before its dependent. */
static void move_dependencies_to_end(rocload_plan *plan, rocload_scope *scope)
{
    size_t in_scope = plan->mark;
    size_t moved = ++plan->mark;
    size_t count = 0;

    ROCLOAD_FOR_EACH (const rocload_step *, step, scope->steps) {
        ROCLOAD_FOR_EACH (const rocload_link *, link, step->links) {
            rocload_step *to = link->to;

            if (to->mark == in_scope && to != scope->top && to->facts &&
                !(link->flags & ROCLOAD_IS_OPENED) &&
                !rocload_has_import(step, to->facts->soname) && !rocload_has_import(step, to->file))
                to->mark = moved;
        }
    }
    ROCLOAD_FOR_EACH (rocload_step *, step, scope->steps)
        if (step->mark != moved)
            scope->steps.items[count++] = step;
    for (size_t i = plan->steps.count; count < scope->steps.count && i-- > 0;)
        if (rocload_step_at(&plan->steps, i)->mark == moved)
            scope->steps.items[count++] = plan->steps.items[i];
}

rocload_scope rocload_scope_of(rocload_plan *plan, rocload_step *top, int with_opened)
{
    struct scope_walk walk = {plan, {top, {NULL, 0, 0}, 0, 0}, {NULL, 0, 0}, 0, 0};
    size_t needed;

    plan->mark++;
    extend_scope(&walk, top);
    needed = walk.scope.steps.count;
    for (size_t i = plan->steps.count; with_opened && i-- > 0;)
        extend_scope(&walk, rocload_step_at(&plan->steps, i));
    walk.scope.has_opened = walk.scope.steps.count > needed;
    move_dependencies_to_end(plan, &walk.scope);
    return walk.scope;
}
