/* Builds one variant. Builds usually overwrite one another, so what each made is kept, and is put
 * back before each of its runs. */
#pragma once

#include "cli/sweep/plan.h"
#include "store/store.h"

#define BUILD_LOG "optimization-report.txt"

struct product {
    char *path, *copy;
};

struct build {
    uint64_t started_ns, ended_ns; /* as files are stamped */
    struct VECTOR(struct product) products;
};

/* Leaves the compiler's output in the variant's BUILD_LOG. */
MUST_USE struct error *build_run(struct build *build, const struct sweep_plan *plan, size_t variant,
                                 const char *command, bool wants_remarks);
/* Keeps copies of the files that the build wrote and a run then used: the words of its command, and
 * the programs and libraries in its recording. */
MUST_USE struct error *build_keep(struct build *build, const char *folder, char *const *command,
                                  const struct store *run);
MUST_USE struct error *build_restore(const struct build *build);
void build_free(struct build *build);

/* With its mode and its time. A file that is there is replaced at one stroke. */
MUST_USE struct error *file_copy(const char *from, const char *to);
