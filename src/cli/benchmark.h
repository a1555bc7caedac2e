/* Records several commands in rounds. Each round runs them all, in a fresh random order, so that a
 * slow spell of the machine falls on all alike. */
#pragma once

#include "cli/option.h"
#include "cli/recording.h"
#include "store/profile/profile.h"

#define DEFAULT_ROUNDS 10

struct benchmark_options {
    long rounds;
    const char *prepare;
    struct recording_options record;
};

/* For a struct benchmark_options; sampling_option_group is for its `record`. */
extern const struct option_group benchmark_option_group;

struct benchmark_candidate {
    char *name;
    struct strings command;          /* ends with NULL */
    char *stdout_path, *stderr_path; /* NULL leaves it */
    struct store *runs;              /* so far, or NULL */
};

struct benchmark {
    struct benchmark_options options;
    char *scratch; /* a private folder */
    struct VECTOR(struct benchmark_candidate) candidates;
    /* Called around each run, when they are set. */
    struct error *(*before)(void *context, size_t candidate);
    struct error *(*after)(void *context, size_t candidate);
    void *context;
};

MUST_USE struct error *benchmark_open(struct benchmark *benchmark,
                                      const struct benchmark_options *options);
void benchmark_close(struct benchmark *benchmark);

/* One run that is not kept, which also checks that `metric` is measured. A run that fails or is
 * interrupted is an error, here and below. */
MUST_USE struct error *benchmark_warm_up(struct benchmark *benchmark, size_t candidate,
                                         const char *metric, struct profile *run);
MUST_USE struct error *benchmark_run_rounds(struct benchmark *benchmark);

/* Runs a line with sh. Both its outputs go to `log`, unless that is NULL. */
MUST_USE struct error *shell_line_run(const char *line, const char *log);
/* Makes a folder for the owner alone, unless there is one. */
MUST_USE struct error *folder_make(const char *path);
