#include "internal.h"

#include <stdio.h>
#include <string.h>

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
    /* A gate vouches for run-time loads too, although a preload goes on without them. */
    int is_forgiven = culprit && culprit->may_fail && !analysis->gate;
    rocload_finding *finding;

    analysis->stopped |= analysis->findings.count == MOST_FINDINGS && !analysis->gate;
    finding = (rocload_finding *)rocload_allocate(analysis, sizeof *finding);
    finding->id = id;
    finding->is_error = rocload_type_of(id)->severity != ROCLOAD_SEVERITY_WARNING && !is_forgiven;
    finding->is_for_builder = analysis->is_for_builder;
    finding->message = message;
    if (culprit) {
        finding->name = culprit->name;
        finding->path = culprit->path;
        finding->importer = culprit->parent;
        finding->package = culprit->library ? culprit->library->package : NULL;
    }
    rocload_append(analysis, &analysis->findings, finding);
    return finding;
}

const rocload_finding *rocload_analysis_finding(const rocload_analysis *analysis, size_t index)
{
    return index < analysis->findings.count
               ? (const rocload_finding *)analysis->findings.items[index]
               : NULL;
}

int rocload_has_error(const rocload_analysis *analysis)
{
    for (size_t i = 0; i < analysis->findings.count; i++)
        if (rocload_analysis_finding(analysis, i)->is_error)
            return 1;
    return 0;
}

void rocload_order_findings(rocload_analysis *analysis)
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

const char *rocload_advice_of(const rocload_finding *finding)
{
    const rocload_finding_type *type =
        finding->advice_from ? finding->advice_from : rocload_type_of(finding->id);

    return finding->is_for_builder && type->builder_advice ? type->builder_advice : type->advice;
}

int rocload_analysis_loads(const rocload_analysis *analysis)
{
    return !analysis->stopped && !rocload_has_error(analysis);
}

/* What the field whose name is at `text` stands for. It may be put together in `buffer`. An
 * analysis that was stopped can leave its last finding without some of them. */
static const char *fill_field(const rocload_finding *finding, const char *text, char *buffer)
{
    const rocload_package *package = finding->package;
    const char *path = rocload_match("other*", text, 0) ? finding->other_path : finding->path;

    if (rocload_match("paths}*", text, 0) && path)
        return finding->paths ? finding->paths : path;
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
        snprintf(buffer, ROCLOAD_OS_PATH, "%s", path);
        rocload_path_up(buffer);
        return buffer;
    }
    if (rocload_match("package}*", text, 0) && package) {
        snprintf(buffer, ROCLOAD_OS_PATH, "\"%s\"%s%s", package->name, package->hint ? ": " : "",
                 package->hint ? package->hint : "");
        return buffer;
    }
    return "?";
}

/* No quoting can keep glibc from splitting LD_PRELOAD at a space. Such files go by their names, and
 * their folders in LD_LIBRARY_PATH. `paths` has colons between them. */
static void put_preload(rocload_output *out, const char *paths, rocload_escaper *escape)
{
    char path[ROCLOAD_OS_PATH];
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
    char buffer[ROCLOAD_OS_PATH];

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
