/* The shell's state, and its commands. */
#pragma once

#include "cli/reading.h"
#include "cli/shell/plan.h"

struct shell {
    struct plan plan;
    struct reading_options reading;
    struct print_options print;
    const char *output;     /* of `run` */
    struct strings texts;   /* that the options point at */
    struct profile profile; /* its store is NULL until one is loaded */
    unsigned depth;         /* of scripts within scripts */
    bool is_done;
};

struct verb {
    const char *name, *usage, *help;
    /* `words` follow the name, and end with NULL. */
    struct error *(*obey)(struct shell *shell, char **words);
};

/* The shell's own commands, up to one without a name. Each view, each filter and each of dwell's
 * commands is a command as well. */
extern const struct verb verbs[];
/* The options that `set` changes. */
extern const struct option_use shell_settings[];

void shell_free(struct shell *shell);
/* Fits shell_read_script(). */
MUST_USE struct error *shell_obey(void *shell, const struct shell_line *line);
MUST_USE struct error *shell_load(struct shell *shell, char **paths);
MUST_USE struct error *shell_need_profile(const struct shell *shell);

/* run.c */
MUST_USE struct error *shell_run(struct shell *shell, char **command);
/* Runs one of dwell's commands, on the loaded profile and under the filters if it reads one. */
MUST_USE struct error *shell_pass_on(struct shell *shell, char **words);

/* analyze.c */
MUST_USE struct error *shell_analyze(struct shell *shell, char **words);
MUST_USE struct error *shell_view(struct shell *shell, const char *view, char **words);

/* help.c */
MUST_USE struct error *shell_help(struct shell *shell, char **words);

/* complete.c: the words that may take the place of the last one, which starts at `*start`. */
void shell_complete(const struct shell *shell, const char *line, size_t *start,
                    struct strings *choices);

/* prompt.c: reads commands from the terminal until the user leaves. */
MUST_USE struct error *shell_prompt(struct shell *shell);
