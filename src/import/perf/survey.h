/* A first pass over a perf.data file, for what must be known before its first sample. */
#pragma once

#include "base/string_map.h"
#include "import/perf/file.h"

/* A zeroed one is empty. */
struct perf_survey {
    struct perf_file *file;
    struct string_map inodes; /* by path; UINT64_MAX where several files had that path */
    uint64_t kernel_text;     /* where the kernel's code began, or 0 */
    uint64_t last_time;
    bool has_traces, has_deferred_chains;
};

/* Also completes the file's description from the records of a stream. */
MUST_USE struct error *perf_survey_take(struct perf_survey *survey, struct perf_file *file);
void perf_survey_free(struct perf_survey *survey);

/* Whether the path led to more than one file during the run. */
bool perf_survey_saw_replaced(const struct perf_survey *survey, const char *path);
/* Whether it was recorded on this machine since that last started. `written_unix_ns` may be 0. */
bool perf_survey_is_this_kernel(const struct perf_survey *survey, uint64_t written_unix_ns);

/* Gives NULL for a record that tells nothing. The caller frees the event. */
MUST_USE struct error *perf_file_decode(const struct perf_file *file, struct cursor record,
                                        struct event **event);
