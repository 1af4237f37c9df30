/* The report as text. */
#include "internal.h"

#include <stdio.h>
#include <string.h>

size_t rocload_chain(const rocload_finding *finding, const char **names)
{
    size_t count = finding->name != NULL;
    size_t at;

    for (const rocload_module *module = finding->importer; module; module = module->parent)
        count += module->name[0] != '\0';
    at = count < ROCLOAD_CHAIN_MAX ? count : (size_t)ROCLOAD_CHAIN_MAX;
    if (finding->name)
        names[--at] = finding->name;
    for (const rocload_module *module = finding->importer; module; module = module->parent)
        if (module->name[0])
            names[at > 0 ? --at : 0] = module->name;
    if (count <= ROCLOAD_CHAIN_MAX)
        return count;
    names[1] = "...";
    return ROCLOAD_CHAIN_MAX;
}

/* Starts a detail line. Only the first of several has the label. */
static void put_label(rocload_output *out, const char *label, size_t index)
{
    char padded[16];

    snprintf(padded, sizeof padded, "\n  %-10s", index == 0 ? label : "");
    rocload_put(out, padded);
}

static void put_detail(rocload_output *out, const char *label, size_t index, const char *text)
{
    if (text) {
        put_label(out, label, index);
        rocload_put_text(out, text);
    }
}

static void put_chain(rocload_output *out, const rocload_finding *finding)
{
    const char *names[ROCLOAD_CHAIN_MAX];
    size_t count = rocload_chain(finding, names);

    for (size_t i = 0; count > 1 && i < count; i++) {
        if (i == 0)
            put_label(out, "chain:", 0);
        rocload_put(out, i ? " -> " : "");
        rocload_put_text(out, names[i]);
    }
}

/* Neighbours from one source share a line. */
static void put_dirs(rocload_output *out, const rocload_analysis *analysis,
                     const rocload_list *dirs)
{
    for (size_t i = 0; i < dirs->count; i++) {
        const rocload_search_dir *dir = rocload_dir_at(dirs, i);

        if (i > 0 && rocload_dir_at(dirs, i - 1)->via == dir->via)
            rocload_put(out, ", ");
        else
            put_label(out, "searched:", i);
        rocload_put_text(out, dir->folder);
        if (i + 1 == dirs->count || rocload_dir_at(dirs, i + 1)->via != dir->via) {
            rocload_put(out, " (");
            rocload_put(out, rocload_via_words(analysis, dir->via));
            rocload_put(out, ")");
        }
    }
}

size_t rocload_finding_advice(const rocload_finding *finding, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    if (rocload_advice_of(finding))
        rocload_put_advice(&out, finding, rocload_escape_nothing);
    return out.length;
}

/* Whether a finding that is printed earlier has the same advice. Errors are printed first. */
static int is_advice_repeated(const rocload_analysis *analysis, size_t index)
{
    const rocload_finding *finding = rocload_analysis_finding(analysis, index);
    char advice[ROCLOAD_OS_PATH];
    char earlier[ROCLOAD_OS_PATH];

    rocload_finding_advice(finding, advice, sizeof advice);
    for (size_t i = 0; i < analysis->findings.count; i++) {
        const rocload_finding *other = rocload_analysis_finding(analysis, i);

        if ((other->is_error == finding->is_error ? i < index : other->is_error) &&
            rocload_finding_advice(other, earlier, sizeof earlier) < sizeof earlier &&
            strcmp(advice, earlier) == 0)
            return 1;
    }
    return 0;
}

static void put_finding(rocload_output *out, const rocload_analysis *analysis, size_t index,
                        unsigned show)
{
    const rocload_finding *finding = rocload_analysis_finding(analysis, index);

    if (show & ROCLOAD_SHOW_COLOUR)
        rocload_put(out, finding->is_error ? "\033[1;31m" : "\033[1;33m");
    rocload_put(out, finding->is_error ? "error:" : "warning:");
    rocload_put(out, show & ROCLOAD_SHOW_COLOUR ? "\033[0m " : " ");
    rocload_put_text(out, finding->message);
    for (size_t i = 0; i < finding->symbols.count; i++)
        put_detail(out, "lacking:", i, rocload_text_at(&finding->symbols, i));
    if (finding->more_symbols) {
        put_detail(out, "", 1, "and ");
        rocload_put_number(out, finding->more_symbols);
        rocload_put(out, " more uses");
    }
    put_chain(out, finding);
    put_detail(out, "file:", 0, finding->path);
    put_detail(out, "other:", 0, finding->other_path);
    put_dirs(out, analysis, &finding->searched);
    for (size_t i = 0; i < finding->notes.count; i++)
        put_detail(out, "note:", i, rocload_text_at(&finding->notes, i));
    if (rocload_advice_of(finding) && !is_advice_repeated(analysis, index)) {
        put_label(out, "try:", 0);
        rocload_put_advice(out, finding, rocload_escape_terminal);
    }
    rocload_put(out, "\n");
}

static void put_path(rocload_output *out, const char *before, const char *path)
{
    if (path) {
        rocload_put(out, before);
        rocload_put(out, path);
        rocload_put(out, ")");
    }
}

size_t rocload_finding_line(const rocload_finding *finding, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    rocload_put(&out, finding->message);
    for (size_t i = 0; i < finding->symbols.count; i++) {
        rocload_put(&out, i ? ", " : ": ");
        rocload_put(&out, rocload_text_at(&finding->symbols, i));
    }
    rocload_put(&out, finding->more_symbols ? " and more" : "");
    put_path(&out, " (", finding->path);
    put_path(&out, " (other: ", finding->other_path);
    return out.length;
}

/* A module's imports are listed where it first appears. */
static void put_module(rocload_output *out, rocload_module *module, unsigned depth)
{
    enum { DEEPEST = 64 };
    rocload_analysis *analysis = module->analysis;
    int system = rocload_is_system(analysis->format, module->name);
    int repeated = module->mark == analysis->mark;

    module->mark = analysis->mark;
    for (unsigned i = 0; i < depth; i++)
        rocload_put(out, "  ");
    rocload_put_text(out, module->name);
    if (module->path && !repeated) {
        rocload_put(out, " => ");
        rocload_put_text(out, module->path);
    }
    rocload_put(out, " (");
    rocload_put(out, module->state == ROCLOAD_BROKEN    ? (module->path ? "unusable" : "missing")
                     : module->state == ROCLOAD_ASSUMED ? "system"
                     : repeated                         ? "see above"
                                : rocload_machine_name(module->binary.image.machine));
    rocload_put(out, ")\n");
    for (size_t i = 0;
         !repeated && (!system || depth == 0) && depth < DEEPEST && i < module->imports.count; i++)
        put_module(out, rocload_module_at(&module->imports, i), depth + 1);
}

size_t rocload_analysis_text(rocload_analysis *analysis, unsigned show, char *text, size_t size)
{
    rocload_output out = rocload_begin_output(text, size);

    analysis->mark++;
    for (size_t i = 0; (show & ROCLOAD_SHOW_ALL) && i < analysis->mapped.count; i++) {
        rocload_module *module = rocload_module_at(&analysis->mapped, i);

        /* The rest are reached only through a forwarder. */
        if (module->is_by_path || (module->mark != analysis->mark && module->is_checked))
            put_module(&out, module, 0);
    }
    for (int errors = 1; errors >= 0; errors--)
        for (size_t i = 0; i < analysis->findings.count; i++)
            if (rocload_analysis_finding(analysis, i)->is_error == errors)
                put_finding(&out, analysis, i, show);
    if (analysis->stopped) {
        rocload_put(&out, "error: this report is incomplete: the files reach its limit of time, "
                          "memory or length\n");
    } else if (!analysis->in_process && rocload_analysis_loads(analysis)) {
        rocload_put_text(&out, analysis->subject);
        rocload_put(&out, ": nothing found that would stop it from loading");
        rocload_put(&out, analysis->host ? " into " : "");
        rocload_put(&out, analysis->host ? analysis->host->name : "");
        rocload_put(&out, analysis->host ? ", whose own symbols are not checked\n" : "\n");
    }
    return out.length;
}
