/* From root to root, until one will do; and what is said of those that will not. */
#include "call.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *read_path_variable(rocload_work *work, const char *name)
{
    char value[ROCLOAD_PATH_MAX];

    if (rocload_os_variable(name, value, sizeof value) >= sizeof value)
        rocload_stop(
            work, ROCLOAD_PATH_TOO_LONG,
            rocload_asprintf(work, "%s is longer than %d bytes", name, ROCLOAD_PATH_MAX - 1));
    return rocload_strdup(work, value);
}

static int is_switched_on(const char *variable)
{
    char setting[2];

    return rocload_os_variable(variable, setting, sizeof setting) == 1 && setting[0] == '1';
}

rocload_request *rocload_new_request(rocload_work *work, const rocload_table *table,
                                     const rocload_library *target, const rocload_options *options)
{
    rocload_request *request = ROCLOAD_NEW(work, rocload_request, 1);
    char root[ROCLOAD_PATH_MAX];
    char family[sizeof((rocload_error *)0)->family];
    int is_provisional = rocload_get_pin(root, family, &request->trust);

    request->work = work;
    request->table = table;
    request->target = target;
    if (options)
        request->options = *options;
    request->options.reuse |= is_switched_on("ROCLOAD_REUSE");
    /* A family that is cut short picks no folder, or only one that it would have picked whole. */
    if (request->options.family && *request->options.family)
        snprintf(family, sizeof family, "%s", request->options.family);
    else if (!*family)
        rocload_os_variable(ROCLOAD_FAMILY_VARIABLE, family, sizeof family);
    request->options.family = rocload_strdup(work, family);
    if (request->options.root && *request->options.root) {
        request->trust = ROCLOAD_TRUST_ALL;
    } else if (*root) {
        request->options.root = rocload_strdup(work, root);
        request->source = is_provisional ? ROCLOAD_BY_OTHER_THREAD : ROCLOAD_BY_PIN;
    } else {
        request->options.root = read_path_variable(work, "ROCLOAD_ROOT");
        request->source = *request->options.root ? ROCLOAD_BY_VARIABLE : ROCLOAD_BY_SEARCH;
    }
    return request;
}

/* The name itself stays as it is: a link's own folder is its $ORIGIN. */
void rocload_aim_at_file(rocload_request *request, const char *path)
{
    rocload_work *work = request->work;
    rocload_library *target = ROCLOAD_NEW(work, rocload_library, 1);
    const char *name = rocload_path_name(path);
    const char *folder = rocload_asprintf(work, "%.*s.", (int)(name - path), path);
    char real[ROCLOAD_PATH_MAX];

    target->name = target->file = rocload_strdup(work, name);
    request->target = target;
    request->file = rocload_os_resolve(folder, real) > 0 ? rocload_join(work, real, name)
                                                         : rocload_join(work, path, "");
}

/* Roots */

static rocload_root *new_root(rocload_work *work, const char *path, const char *problem)
{
    rocload_root *root = ROCLOAD_NEW(work, rocload_root, 1);

    root->name = "";
    root->path = path;
    root->problem = problem;
    return root;
}

static rocload_root *root_at(rocload_work *work, const char *path, int trust)
{
    rocload_root *root = new_root(work, rocload_join(work, path, ""), NULL);
    char real[ROCLOAD_PATH_MAX];

    root->trust = trust;
    if (rocload_probe(work, path, &root->problem) == ROCLOAD_OS_FOLDER || root->problem)
        root->name = root->path =
            rocload_os_resolve(path, real) > 0 ? rocload_strdup(work, real) : root->path;
    else
        root->problem = "no such folder";
    return root;
}

/* `trusted` is how much of the folder's path $ORIGIN has given, or 0. */
static void add_roots(rocload_work *work, rocload_list *roots, const char *folder, const char *rest,
                      size_t trusted)
{
    const char *unlisted = NULL;
    rocload_list paths = rocload_glob(work, folder, rest, &unlisted);

    ROCLOAD_FOR_EACH (const char *, path, paths) {
        int trust = !trusted                               ? ROCLOAD_TRUST_ALL
                    : rocload_os_is_planted(path, trusted) ? ROCLOAD_TRUST_NONE
                                                           : ROCLOAD_TRUST_OWNERS;

        rocload_append(work, roots, root_at(work, path, trust));
    }
    if (paths.count == 0) {
        rocload_root *root = new_root(work, rocload_join(work, folder, rest), "no such folder");

        root->name = unlisted ? root->path : ""; /* so that it is not taken for an absence */
        root->problem = unlisted ? unlisted : root->problem;
        rocload_append(work, roots, root);
    }
}

/* Each leading ".." goes off the text of the module's path, where the OS would follow links. */
static void add_origin_roots(rocload_work *work, rocload_list *roots, char *module,
                             const char *rest)
{
    char *folder = rocload_path_up(module);
    const char *whole = rest;

    while (rest[0] == '.' && rest[1] == '.' && (rest[2] == '/' || rest[2] == '\0') &&
           rocload_path_name(folder)[strspn(rocload_path_name(folder), ".")]) {
        rocload_path_up(folder);
        rest += rest[2] ? 3 : 2;
    }
    if (rest != whole && ROCLOAD_OS_WINDOWS && !*rocload_path_name(folder))
        rocload_append(work, roots,
                       new_root(work, NULL,
                                "the top of a drive is not trusted, since every user may add "
                                "folders there"));
    else
        add_roots(work, roots, folder, rest, strlen(folder));
}

/* A module that was opened by a link has a second $ORIGIN. The caller's file comes before both. */
static void add_origins(const rocload_request *request, rocload_list *roots, const char *rest)
{
    rocload_work *work = request->work;
    char real[ROCLOAD_PATH_MAX];
    char opened[ROCLOAD_PATH_MAX];
    const char *reason = rocload_os_own_file(real, opened);
    int has_second = *opened && strcmp(opened, real) != 0;

    if (*real && request->file)
        add_origin_roots(work, roots, rocload_strdup(work, request->file), rest);
    if (*real)
        add_origin_roots(work, roots, real, rest);
    else
        rocload_append(work, roots, new_root(work, NULL, reason));
    if (has_second)
        add_origin_roots(work, roots, opened, rest);
}

rocload_list rocload_list_roots(rocload_request *request, const char *pattern)
{
    rocload_work *work = request->work;
    const rocload_finder *finder = request->table->finder;
    const char *first = rocload_asprintf(work, "%.*s", (int)strcspn(pattern, "/"), pattern);
    const char *rest = pattern + strlen(first) + (pattern[strlen(first)] == '/');
    rocload_list roots = {NULL, 0, 0};

    if (finder && pattern[0] == '@') {
        roots = finder->list_system_roots(request, pattern);
    } else if (strcmp(first, "$ORIGIN") == 0) {
        add_origins(request, &roots, rest);
    } else if (first[0] == '$') { /* whose own text is no pattern */
        const char *value = read_path_variable(work, first + 1);

        /* A portable table goes by variables that were not set for it. */
        if (*value && (!finder || rocload_path_is_absolute(value)))
            add_roots(work, &roots, value, rest, 0);
        else
            rocload_append(work, &roots,
                           new_root(work, NULL, *value ? "not an absolute path" : "not set"));
        pattern = *value ? pattern : first;
    } else if (rocload_path_is_absolute(pattern)) { /* and not the other platform's */
        add_roots(work, &roots, "", pattern, 0);
    }
    ROCLOAD_FOR_EACH (rocload_root *, root, roots)
        root->pattern = root->pattern ? root->pattern : pattern;
    return roots;
}

static const rocload_root *named_root(rocload_request *request)
{
    const char *name = request->options.root;

    if (request->table->finder && rocload_match(ROCLOAD_SYSTEM_ROOT ":*", name, 0))
        return (rocload_root *)request->table->finder->list_system_roots(request, name).items[0];
    return root_at(request->work, name, request->trust);
}

/* AMD's packages install each release in /opt/rocm/core-X.Y. `core` leads to the default one, and
 * says nothing new if the root is an installation itself. */
static rocload_list list_inner_roots(const rocload_plan *plan)
{
    const rocload_root *outer = plan->root;
    size_t trusted = outer->trust == ROCLOAD_TRUST_ALL ? 0 : strlen(outer->path);
    rocload_list all = {NULL, 0, 0};
    rocload_list roots = {NULL, 0, 0};

    if (!plan->request->table->finder || outer->problem || !*outer->name ||
        outer->trust == ROCLOAD_TRUST_NONE)
        return roots;
    if (!rocload_is_installation(plan))
        add_roots(plan->work, &all, outer->path, ROCLOAD_DEFAULT_RELEASE, trusted);
    add_roots(plan->work, &all, outer->path, ROCLOAD_ANY_RELEASE, trusted);
    ROCLOAD_FOR_EACH (rocload_root *, root, all) {
        root->pattern = outer->pattern ? outer->pattern : outer->path;
        if (!root->problem)
            rocload_append(plan->work, &roots, root);
    }
    return roots;
}

/* The search */

static rocload_plan *make_plan(rocload_request *request, const rocload_root *root)
{
    rocload_plan *plan = ROCLOAD_NEW(request->work, rocload_plan, 1);

    plan->request = request;
    plan->work = request->work;
    plan->root = root;
    plan->pin = root->name;
    plan->problem = plan->absence = root->problem;
    if (root->problem) {
        plan->status = *root->name ? ROCLOAD_UNREADABLE : ROCLOAD_NO_ROOT;
        plan->nearness = *root->name ? ROCLOAD_MAY_HAVE_SOME : ROCLOAD_HAS_NOTHING;
    } else {
        (request->table->finder ? request->table->finder->make_plan
                                : rocload_make_fixed_plan)(plan);
    }
    if (plan->status == ROCLOAD_OK)
        plan->nearness = ROCLOAD_HAS_ALL;
    rocload_append(request->work, &request->plans, plan);
    return plan;
}

static int is_tried(const rocload_request *request, const rocload_root *root)
{
    for (size_t i = 0; *root->name && i < request->plans.count; i++) {
        const rocload_plan *plan = (const rocload_plan *)request->plans.items[i];

        if (strcmp(plan->root->name, root->name) == 0 && plan->root->trust == root->trust &&
            plan->status != ROCLOAD_NO_ROOT)
            return 1;
    }
    return 0;
}

/* A problem, after the library's name and who needed it. */
static const char *describe_step(rocload_work *work, const rocload_step *step, const char *problem)
{
    if (step->need & ROCLOAD_ASKED_FOR || !step->dependent)
        return rocload_asprintf(work, "%s: %s", step->name, problem);
    if (!step->dependent->library && !step->dependent->dependent) /* the caller's own file */
        return rocload_asprintf(work, "%s, needed by %s: %s", step->name, step->dependent->name,
                                problem);
    return rocload_asprintf(work, "%s, needed by %s (%s): %s", step->name, step->dependent->name,
                            step->dependent->file, problem);
}

/* What came of a root, without the target's own name. */
static const char *outcome_of(const rocload_plan *plan)
{
    if (plan->culprit && plan->culprit != plan->target)
        return describe_step(plan->work, plan->culprit, plan->problem);
    return plan->problem;
}

static const char *describe_passing(const rocload_plan *plan)
{
    return rocload_asprintf(plan->work, "%s is passed over: %s", plan->root->path,
                            outcome_of(plan));
}

/* "$ROCM_PATH = /opt/rocm (no HIP there)"; or NULL if nothing is to be said of the root. */
static const char *describe_root(const rocload_plan *plan)
{
    const rocload_root *root = plan->root;
    int has_value = root->path && root->pattern && strcmp(root->path, root->pattern) != 0;

    if (!root->pattern || !plan->absence)
        return NULL;
    return rocload_asprintf(plan->work, "%s%s%s (%s)", root->pattern, has_value ? " = " : "",
                            has_value ? root->path : "",
                            rocload_is_installation(plan) ? outcome_of(plan) : plan->absence);
}

struct root_search {
    rocload_trial *trial;
    void *context;
    rocload_plan *best;
};

static rocload_plan *try_root(rocload_request *request, struct root_search *search,
                              const rocload_root *root)
{
    rocload_plan *plan = make_plan(request, root);

    if (search->best && search->best->is_final)
        return plan;
    if (plan->status == ROCLOAD_OK && search->trial)
        search->trial(plan, search->context);
    /* The rest of an SDK never comes from another installation, of whatever release. */
    plan->is_final |= plan->status == ROCLOAD_OK || !root->pattern ||
                      (!request->table->finder && !root->problem && rocload_has_wheel(plan));
    if (!search->best || plan->nearness > search->best->nearness || (plan->is_final && *root->name))
        search->best = plan;
    if (!plan->is_final && rocload_is_installation(plan))
        rocload_trace(request, ROCLOAD_EVENT_SKIPPED, request->target->name,
                      describe_passing(plan));
    return plan;
}

static int is_over(const rocload_request *request, const struct root_search *search)
{
    return search->best && search->best->is_final && !request->is_exhaustive;
}

static void try_roots(rocload_request *request, struct root_search *search, rocload_list roots)
{
    ROCLOAD_FOR_EACH (const rocload_root *, root, roots) {
        const rocload_plan *plan = is_over(request, search) || is_tried(request, root)
                                       ? NULL
                                       : try_root(request, search, root);
        rocload_list inner = {NULL, 0, 0};

        if (plan && !is_over(request, search))
            inner = list_inner_roots(plan);
        for (size_t i = 0; i < inner.count && !is_over(request, search); i++)
            if (!is_tried(request, (const rocload_root *)inner.items[i]))
                try_root(request, search, (const rocload_root *)inner.items[i]);
    }
}

/* Only if it is no installation itself does it stand for the releases inside it. */
static rocload_plan *try_named_root(rocload_request *request, struct root_search *search)
{
    rocload_plan *plan = try_root(request, search, named_root(request));

    if (!*plan->root->name)
        plan->problem = rocload_asprintf(request->work,
                                         "it is to be loaded from %s, but there is no such folder",
                                         request->options.root);
    if (plan->status == ROCLOAD_OK || plan->nearness >= ROCLOAD_MAY_HAVE_SOME)
        return plan;
    search->best = NULL;
    try_roots(request, search, list_inner_roots(plan));
    return search->best && search->best->nearness ? search->best : plan;
}

/* A message that there is no installation is short, so the trace says where none was. */
static void trace_absences(const rocload_request *request)
{
    ROCLOAD_FOR_EACH (const rocload_plan *, plan, request->plans) {
        const char *text = rocload_is_installation(plan) ? NULL : describe_root(plan);

        if (text)
            rocload_trace(request, ROCLOAD_EVENT_SKIPPED, request->target->name, text);
    }
}

rocload_plan *rocload_search_roots(rocload_request *request, rocload_trial *trial, void *context)
{
    static const char *const only_system[] = {ROCLOAD_SYSTEM_ROOT, NULL};
    const rocload_finder *finder = request->table->finder;
    const char *const *patterns = request->table->roots;
    struct root_search search = {trial, context, NULL};
    rocload_root *none = new_root(request->work, "", NULL);
    rocload_plan *last;

    if (!ROCLOAD_OS_LINUX && !ROCLOAD_OS_WINDOWS) {
        none->problem = "ROCm runs only on Linux and Windows";
        return make_plan(request, none);
    }
    if (finder && strcmp(request->options.root, ROCLOAD_SYSTEM_ROOT) == 0)
        patterns = only_system;
    else if (*request->options.root)
        return try_named_root(request, &search);
    else if (finder)
        try_roots(request, &search, rocload_list_roots(request, ROCLOAD_LOADED_ROOT));
    for (; *patterns && !is_over(request, &search); patterns++)
        try_roots(request, &search, rocload_list_roots(request, *patterns));
    if (is_over(request, &search))
        return search.best;
    /* A portable table's packages may have roots of their own, which can do alone. */
    if (!finder)
        none->problem = "there is no root folder; set options.root or ROCLOAD_ROOT";
    last = try_root(request, &search, none);
    if (finder && search.best->status == ROCLOAD_NO_ROOT)
        trace_absences(request);
    return search.best->nearness ? search.best : last;
}

/* Messages */

/* A message stays one line, whatever a path or a variable holds. */
static void blank_controls(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            *text = '?';
}

rocload_status rocload_set_error(rocload_error *error, rocload_status status, const char *library,
                                 const char *format, ...)
{
    va_list arguments;

    if (!error)
        return status;
    error->status = status;
    error->library = library;
    error->os_code = 0;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    blank_controls(error->message);
    return status;
}

rocload_status rocload_end_early(rocload_error *error, rocload_status status, const char *message)
{
    if (!error)
        return status;
    error->status = status;
    error->request = error->library = NULL;
    error->os_code = 0;
    error->reuse = error->trust = 0;
    error->root[0] = error->family[0] = error->passed_over[0] = '\0';
    error->file[0] = error->message[0] = '\0';
    return *message ? rocload_set_error(error, status, NULL, "%s", message) : status;
}

/* Two roots may lead to one installation, which then has the same outcome. */
static int is_other_installation(const rocload_plan *plan, const rocload_plan *nearest)
{
    return plan->nearness >= ROCLOAD_MAY_HAVE_SOME && plan->status != ROCLOAD_SKIPPED &&
           plan->problem && (!nearest->problem || strcmp(plan->problem, nearest->problem) != 0);
}

const char *rocload_list_roots_tried(const rocload_plan *nearest, int is_brief)
{
    const rocload_request *request = nearest->request;
    const char *list = "";

    ROCLOAD_FOR_EACH (const rocload_plan *, plan, request->plans) {
        const char *item =
            !is_brief || is_other_installation(plan, nearest) ? describe_root(plan) : NULL;

        if (item && !strstr(list, item))
            list = rocload_asprintf(request->work, "%s%s %s", list,
                                    *list ? "," : "roots tried:", item);
    }
    return list;
}

void rocload_conclude(const rocload_plan *plan, rocload_error *error)
{
    const rocload_request *request = plan->request;
    const rocload_step *culprit = plan->culprit;
    const char *hint = culprit && culprit->package ? culprit->package->hint : NULL;
    const char *problem = plan->problem
                              ? plan->problem
                              : "it is not on this platform, or is optional and not installed";
    const char *tried = "";
    size_t used = 0;

    error->request = request->file ? NULL : request->target->name;
    rocload_path_copy(error->file, request->file ? request->file : "");
    error->reuse = request->options.reuse;
    error->trust = plan->root->trust;
    rocload_path_copy(error->family, request->options.family);
    rocload_path_copy(error->root, plan->pin);
    for (size_t i = 0; plan->is_final && i < request->plans.count; i++) {
        const rocload_plan *earlier = (const rocload_plan *)request->plans.items[i];

        if (earlier == plan)
            break;
        if (rocload_is_installation(earlier) && used + 2 < sizeof error->passed_over) {
            snprintf(error->passed_over + used, sizeof error->passed_over - used - 1, "%s",
                     describe_passing(earlier));
            blank_controls(error->passed_over + used);
            used += strlen(error->passed_over + used);
            error->passed_over[used++] = '\n';
        }
    }
    error->passed_over[used] = '\0';
    if (plan->status == ROCLOAD_OK) {
        rocload_set_error(error, ROCLOAD_OK, NULL, "%s", "");
        return;
    }
    if (plan->status != ROCLOAD_MISSING_PACKAGE && plan->status != ROCLOAD_NO_ROOT)
        hint = NULL;
    hint = rocload_fit_hint(hint, plan->root->path, request->table->finder != NULL);
    /* Of a plan that has all its files, the reader needs only to know its rivals. So too with a
     * portable table, which has many roots and whose reader has not chosen them. */
    if (!plan->is_final || !plan->root->pattern)
        tried = rocload_list_roots_tried(plan, plan->nearness == ROCLOAD_HAS_ALL ||
                                                   request->table->finder);
    rocload_set_error(
        error, plan->status, culprit ? rocload_entry_name(culprit) : error->request, "%s%s%s%s%s",
        culprit ? describe_step(plan->work, culprit, problem)
                : rocload_asprintf(plan->work, "%s: %s", request->target->name, problem),
        *tried ? "; " : "", tried, hint ? "; try: " : "", hint ? hint : "");
    error->os_code = plan->os_code;
}

void rocload_trace(const rocload_request *request, rocload_event event, const char *name,
                   const char *detail)
{
    if (!request->is_traced)
        return;
    if (request->options.trace)
        request->options.trace(request->options.trace_context, event, name, detail);
    if (is_switched_on("ROCLOAD_TRACE"))
        fprintf(stderr, "rocload: %s %s: %s\n", rocload_event_name(event), name, detail);
}
