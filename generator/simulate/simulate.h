/* The analyses and the forms of report that only the tool has, on top of the explainer. */
#ifndef SIMULATE_H
#define SIMULATE_H

#include "analysis.h"

/* Would a new process load this file? `folders` are searched besides the loader's own. `root`, if
 * not NULL, is a tree in which to look for what is missing, leaving out the wheels of GPU families
 * other than `family`, which may be "". */
void rocload_analyze_file(rocload_analysis *analysis, const char *path, const char *const *folders,
                          size_t folder_count, const char *root, const char *family);
/* Would this preload succeed in a new process? It uses the plan up. */
void rocload_analyze_preload(rocload_analysis *analysis, rocload_plan *plan,
                             const rocload_check_mode *mode);

enum { ROCLOAD_SHOW_ALL = 1, ROCLOAD_SHOW_COLOUR = 2 };

struct rocload_doctor;

/* All of these return the length needed, as snprintf does. */
size_t rocload_analysis_text(rocload_analysis *analysis, unsigned show, char *text, size_t size);
size_t rocload_analysis_json(rocload_analysis *analysis, unsigned show, char *text, size_t size);
size_t rocload_finding_json(const rocload_finding *finding, char *text, size_t size);
size_t rocload_doctor_json(const struct rocload_doctor *doctor, char *text, size_t size);

#endif
