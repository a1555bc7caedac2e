/* The file that `save` writes, and `record --settings` and `count --settings` read. */
#pragma once

#include "cli/recording.h"
#include "cli/shell/plan.h"

/* For `collect events` without a list. Those that this machine lacks are left out. */
#define USUAL_EVENTS "cycles,instructions,cache-misses,branch-misses,page-faults"

/* For a `const char *`. */
extern const struct option_group settings_option_group;

/* Appends the commands that lead to this plan. */
void settings_write(const struct plan *plan, struct buffer *text);
MUST_USE struct error *settings_obey(void *plan, const struct shell_line *line);

/* What a file asks of a run. Its texts live as long as it does. */
struct saved_settings {
    struct plan plan;
    char *counted;   /* for count's --select */
    char *functions; /* for its --in, or NULL */
};

/* Fills in the options that the command line left open. `path` may be NULL. */
MUST_USE struct error *settings_apply(const char *path, struct saved_settings *saved,
                                      struct recording_options *options);
void saved_settings_free(struct saved_settings *saved);
