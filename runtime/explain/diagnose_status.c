/* What only a call's status tells. */
#include "internal.h"

#include <string.h>

void rocload_report_status(rocload_analysis *analysis, const rocload_error *error,
                           const rocload_module *module)
{
    if (error->status == ROCLOAD_INIT_FAILED) {
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_INIT_FAILED, module,
            "an initialiser failed: this DLL's DllMain, or that of one it imports, returned FALSE");
    } else if (error->status == ROCLOAD_BLOCKED) {
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_BLOCKED, module,
            rocload_asprintf(
                analysis, "a Windows security policy blocks this DLL or one it imports (error %lu)",
                error->os_code));
    } else if (error->status == ROCLOAD_UNREADABLE && rocload_analysis_loads(analysis)) {
        rocload_add_finding(analysis, ROCLOAD_FINDING_UNREADABLE_THEN, NULL, error->message);
    } else if (error->status == ROCLOAD_CONFLICT && analysis->plan &&
               analysis->plan->table->finder &&
               rocload_analysis_loads(analysis)) { /* the loader would take both */
        rocload_add_finding(analysis, ROCLOAD_FINDING_CALL_SECOND_VERSION, NULL, error->message);
    } else if (rocload_host_is_musl() && error->status >= ROCLOAD_MISSING_DEPENDENCY) {
        rocload_add_finding(
            analysis, ROCLOAD_FINDING_MUSL_PROCESS, NULL,
            "this process uses musl, whose loader never matches a preloaded library by name");
    } else if (error->status != ROCLOAD_OK && rocload_analysis_loads(analysis)) {
        rocload_finding *finding = rocload_add_finding(analysis, ROCLOAD_FINDING_NO_CAUSE, module,
                                                       "no cause was found in the files");

        rocload_append(analysis, &finding->notes,
                       rocload_asprintf(analysis, "the call said: %s", error->message));
    }
}

/* The call's message has the particulars. */
static int report_plain_failure(rocload_analysis *analysis, rocload_status status)
{
    static const struct {
        rocload_status status;
        rocload_finding_id id;
        const char *message;
    } failures[] = {
        {ROCLOAD_SKIPPED, ROCLOAD_FINDING_CALL_SKIPPED, "there is no such library here"},
        {ROCLOAD_BAD_ARGUMENT, ROCLOAD_FINDING_CALL_BAD_ARGUMENT, "the call has a wrong argument"},
        {ROCLOAD_UNKNOWN_NAME, ROCLOAD_FINDING_CALL_UNKNOWN_NAME,
         "the table does not have this name"},
        {ROCLOAD_VERSION_MISMATCH, ROCLOAD_FINDING_CALL_VERSION_MISMATCH,
         "the table is for another release"},
        {ROCLOAD_PATH_TOO_LONG, ROCLOAD_FINDING_CALL_PATH_TOO_LONG,
         "a path is longer than 4095 bytes"},
        {ROCLOAD_BUFFER_TOO_SMALL, ROCLOAD_FINDING_CALL_BUFFER_TOO_SMALL,
         "the path does not fit the buffer"},
        {ROCLOAD_NO_ROOT, ROCLOAD_FINDING_CALL_NO_ROOT, "there is no folder to look in"},
        {ROCLOAD_AMBIGUOUS_FAMILY, ROCLOAD_FINDING_CALL_AMBIGUOUS_FAMILY,
         "several GPU families are installed"},
        {ROCLOAD_MISSING_DATA, ROCLOAD_FINDING_CALL_MISSING_DATA, "a library's data is missing"},
        {ROCLOAD_UNSUPPORTED_GPU, ROCLOAD_FINDING_CALL_UNSUPPORTED_GPU,
         "a library has no code or no data for the GPU"},
        {ROCLOAD_NO_GPU, ROCLOAD_FINDING_CALL_NO_GPU, "HIP would see no GPU"},
        {ROCLOAD_CANNOT_TELL, ROCLOAD_FINDING_CALL_CANNOT_TELL,
         "the files do not say whether it runs on the GPU"}};

    for (size_t i = 0; i < ROCLOAD_COUNT(failures); i++) {
        if (failures[i].status == status) {
            rocload_add_finding(analysis, failures[i].id, NULL, failures[i].message);
            return 1;
        }
    }
    return 0;
}

/* A portable table has looked at files to come to these. */
static int report_search_failure(rocload_analysis *analysis, const rocload_error *error)
{
    if (error->status == ROCLOAD_VERSION_MISMATCH && error->library)
        rocload_add_finding(analysis, ROCLOAD_FINDING_CALL_OTHER_RELEASE, NULL,
                            "the installed release is not one that this program can use");
    else if (error->status == ROCLOAD_NO_ROOT)
        rocload_add_finding(analysis, ROCLOAD_FINDING_CALL_NOT_INSTALLED, NULL,
                            "no installation was found");
    return !rocload_analysis_loads(analysis);
}

int rocload_report_early_failure(rocload_analysis *analysis, const rocload_table *table,
                                 const rocload_error *error)
{
    /* The loader would take such a file, so no simulation shows it. */
    if (error->status == ROCLOAD_UNREADABLE && error->trust != ROCLOAD_TRUST_ALL &&
        strstr(error->message, ROCLOAD_UNTRUSTED))
        return rocload_add_finding(analysis, ROCLOAD_FINDING_UNTRUSTED, NULL, error->message) !=
               NULL;
    return (table->finder && report_search_failure(analysis, error)) ||
           report_plain_failure(analysis, error->status);
}
