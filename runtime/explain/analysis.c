/* An analysis and its findings: making them, filling in their advice, and printing them as text. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rocload_analysis *rocload_analysis_new(uint64_t fuel)
{
    enum { CACHE_BLOCKS = 1024, MEMORY = 56 * 1024 * 1024 }; /* under the header's 64 MiB */
    struct whole {
        rocload_analysis analysis;
        rocload_work work;
        rocload_block blocks[CACHE_BLOCKS];
    } *whole = (struct whole *)calloc(1, sizeof *whole);

    if (!whole)
        return NULL;
    rocload_begin_work(&whole->work, MEMORY, fuel);
    whole->work.cache.blocks = whole->blocks;
    whole->work.cache.count = CACHE_BLOCKS;
    whole->analysis.work = &whole->work;
    return &whole->analysis;
}

void rocload_analysis_free(rocload_analysis *analysis)
{
    rocload_close_files(analysis);
    rocload_end_work(analysis->work);
    free(analysis);
}

/* The causes go before the other findings. */
static void order_findings(rocload_analysis *analysis)
{
    void **items = analysis->findings.items;
    size_t causes = 0;

    for (size_t i = 0; i < analysis->findings.count; i++) {
        void *item = items[i];
        const rocload_finding *finding = (const rocload_finding *)item;

        if (finding->is_error && rocload_type_of(finding->id)->severity == ROCLOAD_SEVERITY_CAUSE) {
            memmove(items + causes + 1, items + causes, (i - causes) * sizeof *items);
            items[causes++] = item;
        }
    }
}

void rocload_run_analysis(rocload_analysis *analysis, void (*task)(void *), void *context)
{
    rocload_os_hold_forks();
    rocload_run(analysis->work, task, context);
    rocload_os_release_forks();
    order_findings(analysis);
}

void rocload_use_host(rocload_analysis *analysis)
{
    analysis->native = 1;
    analysis->format = ROCLOAD_OS_WINDOWS ? ROCLOAD_PE : ROCLOAD_ELF;
    analysis->machine = rocload_os_machine();
    analysis->word = sizeof(void *);
}

int rocload_analysis_is_complete(const rocload_analysis *analysis)
{
    return analysis->work->status == ROCLOAD_OK;
}

/* Findings */

#define ROCLOAD_FINDING_TYPE(id, kind, severity, advice, builder_advice)                           \
    {kind, ROCLOAD_SEVERITY_##severity, advice, builder_advice},

const rocload_finding_type *rocload_type_of(rocload_finding_id id)
{
    static const rocload_finding_type types[] = {ROCLOAD_FINDINGS(ROCLOAD_FINDING_TYPE)};

    return &types[id];
}

rocload_finding *rocload_add_finding(rocload_analysis *analysis, rocload_finding_id id,
                                     const rocload_module *culprit, const char *message)
{
    enum { MOST_FINDINGS = 200 }; /* for a report that somebody reads */
    /* Check mode vouches for run-time loads too, although a preload goes on without them. */
    int is_forgiven = culprit && culprit->may_fail && !analysis->check_mode;
    rocload_finding *finding;

    if (analysis->findings.count == MOST_FINDINGS && !analysis->check_mode)
        rocload_stop(analysis->work, ROCLOAD_LOAD_FAILED, "");
    finding = ROCLOAD_NEW(analysis->work, rocload_finding, 1);
    finding->analysis = analysis;
    finding->id = id;
    finding->is_error = rocload_type_of(id)->severity != ROCLOAD_SEVERITY_WARNING && !is_forgiven;
    finding->message = message;
    if (culprit) {
        finding->name = culprit->name;
        finding->path = culprit->path;
        finding->importer = culprit->parent;
        finding->package = culprit->step ? culprit->step->package : NULL;
    }
    rocload_append(analysis->work, &analysis->findings, finding);
    return finding;
}

rocload_finding *rocload_report_on(const rocload_module *culprit, rocload_finding_id id,
                                   const char *format, ...)
{
    va_list arguments;
    const char *message;

    va_start(arguments, format);
    message = rocload_vasprintf(culprit->analysis->work, format, arguments);
    va_end(arguments);
    return rocload_add_finding(culprit->analysis, id, culprit, message);
}

void rocload_add_note(rocload_finding *finding, const char *format, ...)
{
    rocload_work *work = finding->analysis->work;
    va_list arguments;

    va_start(arguments, format);
    rocload_append(work, &finding->notes, rocload_vasprintf(work, format, arguments));
    va_end(arguments);
}

rocload_finding *rocload_find_or_add(rocload_finding_id id, const rocload_module *culprit,
                                     int *is_new)
{
    rocload_analysis *analysis = culprit->analysis;
    rocload_finding *finding;

    *is_new = 0;
    rocload_spend(analysis->work, analysis->findings.count);
    ROCLOAD_FOR_EACH (rocload_finding *, each, analysis->findings)
        if (each->path == culprit->path &&
            strcmp(rocload_type_of(each->id)->kind, rocload_type_of(id)->kind) == 0)
            return each;
    *is_new = 1;
    finding = rocload_add_finding(analysis, id, culprit, "");
    finding->is_error = 0;
    return finding;
}

void rocload_add_symbol(rocload_analysis *analysis, rocload_finding *finding, const char *symbol,
                        const rocload_module *importer)
{
    enum { SHOWN = 8 };
    size_t length = strlen(symbol);

    ROCLOAD_FOR_EACH (const char *, listed, finding->symbols)
        if (strncmp(listed, symbol, length) == 0 && (!listed[length] || listed[length] == ' '))
            return;
    if (finding->symbols.count == SHOWN)
        finding->more_symbols++;
    else
        rocload_append(analysis->work, &finding->symbols,
                       importer
                           ? rocload_asprintf(analysis->work, "%s (for %s)", symbol, importer->name)
                           : rocload_strdup(analysis->work, symbol));
}

const rocload_finding *rocload_analysis_finding(const rocload_analysis *analysis, size_t index)
{
    return index < analysis->findings.count
               ? (const rocload_finding *)analysis->findings.items[index]
               : NULL;
}

const char *rocload_advice_of(const rocload_finding *finding)
{
    const rocload_finding_type *type =
        finding->advice_from ? finding->advice_from : rocload_type_of(finding->id);

    return finding->analysis->is_for_builder && type->builder_advice ? type->builder_advice
                                                                     : type->advice;
}

int rocload_analysis_loads(const rocload_analysis *analysis)
{
    for (size_t i = 0; i < analysis->findings.count; i++)
        if (rocload_analysis_finding(analysis, i)->is_error)
            return 0;
    return rocload_analysis_is_complete(analysis);
}

/* What the field whose name is at `text` stands for. It may be put together in `buffer`. An
 * analysis that was stopped can leave its last finding without some of them. */
static const char *fill_field(const rocload_finding *finding, const char *text, char *buffer)
{
    const rocload_package *package = finding->package;
    const char *tls_paths = finding->analysis->tls_paths;
    const char *path = rocload_match("other*", text, 0) ? finding->other_path : finding->path;

    if (rocload_match("paths}*", text, 0) && path)
        return finding->id == ROCLOAD_FINDING_STATIC_TLS && tls_paths ? tls_paths : path;
    if (rocload_match("name}*", text, 0) && finding->name)
        return finding->name;
    if (rocload_match("file}*", text, 0) && finding->name)
        return rocload_path_name(finding->name);
    if (rocload_match("importer}*", text, 0) && finding->importer)
        return finding->importer->name;
    if (rocload_match("other}*", text, 0) && finding->other_path)
        return rocload_path_name(finding->other_path);
    if ((rocload_match("path}*", text, 0) || rocload_match("other path}*", text, 0)) && path)
        return path;
    if ((rocload_match("folder}*", text, 0) || rocload_match("other folder}*", text, 0)) && path) {
        snprintf(buffer, ROCLOAD_PATH_MAX, "%s", path);
        rocload_path_up(buffer);
        return buffer;
    }
    if (rocload_match("package}*", text, 0) && package) {
        const rocload_analysis *analysis = finding->analysis;
        const char *hint = rocload_fit_hint(package->hint, analysis->root,
                                            analysis->plan->request->table->finder != NULL);

        snprintf(buffer, ROCLOAD_PATH_MAX, "\"%s\"%s%s", package->name, hint ? ": " : "",
                 hint ? hint : "");
        return buffer;
    }
    return "?";
}

/* No quoting can keep glibc from splitting LD_PRELOAD at a space. Such files go by their names, and
 * their folders in LD_LIBRARY_PATH. `paths` has colons between them. */
static void put_preload(rocload_output *out, const char *paths, rocload_escaper *escape)
{
    char path[ROCLOAD_PATH_MAX];
    int is_split = strchr(paths, ' ') != NULL;

    for (int are_folders = is_split; are_folders >= 0; are_folders--) {
        rocload_put(out, are_folders ? "LD_LIBRARY_PATH="
                         : is_split  ? " LD_PRELOAD="
                                     : "LD_PRELOAD=");
        for (const char *rest = paths; *rest;) {
            size_t length = strcspn(rest, ":");

            snprintf(path, sizeof path, "%.*s", (int)length, rest);
            if (are_folders)
                rocload_path_up(path);
            rocload_put_word(out, is_split && !are_folders ? rocload_path_name(path) : path,
                             escape);
            rocload_put(out, rest[length] ? ":" : "");
            rest += length + (rest[length] != '\0');
        }
    }
}

void rocload_put_advice(rocload_output *out, const rocload_finding *finding,
                        rocload_escaper *escape)
{
    char buffer[ROCLOAD_PATH_MAX];

    for (const char *text = rocload_advice_of(finding); *text;) {
        if (*text != '{') {
            text = escape(text, buffer);
            rocload_put(out, buffer);
            continue;
        }
        if (rocload_match("{preload *", text, 0))
            put_preload(out, fill_field(finding, strchr(text, ' ') + 1, buffer), escape);
        else if (rocload_match("{word *", text, 0))
            rocload_put_word(out, fill_field(finding, strchr(text, ' ') + 1, buffer), escape);
        else
            rocload_put_escaped(out, fill_field(finding, text + 1, buffer), escape);
        text = strchr(text, '}') + 1;
    }
}

/* As text */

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
    char advice[ROCLOAD_PATH_MAX];
    char earlier[ROCLOAD_PATH_MAX];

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
                        int colour)
{
    const rocload_finding *finding = rocload_analysis_finding(analysis, index);

    if (colour)
        rocload_put(out, finding->is_error ? "\033[1;31m" : "\033[1;33m");
    rocload_put(out, finding->is_error ? "error:" : "warning:");
    rocload_put(out, colour ? "\033[0m " : " ");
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

void rocload_put_findings(rocload_output *out, const rocload_analysis *analysis, int colour)
{
    for (int errors = 1; errors >= 0; errors--)
        for (size_t i = 0; i < analysis->findings.count; i++)
            if (rocload_analysis_finding(analysis, i)->is_error == errors)
                put_finding(out, analysis, i, colour);
    if (!rocload_analysis_is_complete(analysis))
        rocload_put(out, "error: this report is incomplete: the files reach its limit of time, "
                         "memory or length\n");
}
