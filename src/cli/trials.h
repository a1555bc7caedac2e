/* Records several commands in rounds. Each round runs them all, in a fresh random order, so that a
 * slow spell of the machine falls on all alike. */
#pragma once

#include "cli/option.h"
#include "cli/recording.h"
#include "store/profile/profile.h"

#define DEFAULT_ROUNDS 10

struct trial_options {
    long rounds;
    const char *prepare;
    struct recording_options record;
};

/* For a struct trial_options; sampling_option_group is for its `record`. */
extern const struct option_group trial_option_group;

struct contender {
    char *name;
    struct strings command;          /* ends with NULL */
    char *stdout_path, *stderr_path; /* NULL leaves it */
    struct store *runs;              /* so far, or NULL */
};

void contender_free(struct contender *contender);

struct trials {
    struct trial_options options;
    char *scratch; /* a private folder */
    struct VECTOR(struct contender) contenders;
    /* Called around each run, when they are set. */
    struct error *(*before)(void *context, size_t contender);
    struct error *(*after)(void *context, size_t contender);
    void *context;
};

MUST_USE struct error *trials_open(struct trials *trials, const struct trial_options *options);
void trials_close(struct trials *trials);

/* One run that is not kept, on which the report's metric is tried. A run that fails or is
 * interrupted is an error, here and below. */
MUST_USE struct error *trials_warm_up(struct trials *trials, size_t contender, const char *metric,
                                      struct profile *run);
MUST_USE struct error *trials_run_rounds(struct trials *trials);

/* Runs a line with sh. Both its outputs go to `log`, unless that is NULL. */
MUST_USE struct error *shell_line_run(const char *line, const char *log);
/* Makes a folder for the owner alone, unless there is one. */
MUST_USE struct error *folder_make(const char *path);
