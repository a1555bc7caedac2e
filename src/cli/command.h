/* A command of the program, such as `dwell report`. A file cli/commands/NAME.c defines `const
 * struct command command_NAME`, and the build finds it. */
#pragma once

#include "cli/option.h"

enum {
    STATUS_REGRESSION = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_DWELL_FAILED = 125, /* of commands that pass on their program's status */
};

enum command_topic {
    TOPIC_MEASURE,
    TOPIC_READ,
    TOPIC_COMPARE,
    TOPIC_SHARE,
    TOPIC_MACHINE,
    TOPIC_COUNT,
};

enum {
    MOST_OPTION_GROUPS = 6
};

struct command {
    const char *name;
    enum command_topic topic;
    const char *summary;     /* one line */
    const char *usage;       /* what follows "dwell NAME"; one form a line */
    const char *description; /* paragraphs; help wraps lines that do not begin with a space */
    struct option_use options[MOST_OPTION_GROUPS + 1];
    size_t settings_size;
    bool judges;           /* gives a verdict, so an old --report file is emptied before it runs */
    bool takes_program;    /* its first operand ends the options */
    bool passes_on_status; /* so its own failures are STATUS_DWELL_FAILED */
    /* A command has one of these two. `operands` ends with NULL. */
    struct error *(*perform)(void *settings, char **operands); /* fails with STATUS_BAD_INPUT */
    int (*run)(void *settings, char **operands);               /* returns the exit status */
};

/* Returns the exit status. */
static inline int command_call(const struct command *command, void *settings, char **operands)
{
    if (command->run)
        return command->run(settings, operands);
    struct error *error = command->perform(settings, operands);
    return error ? error_report(error, STATUS_BAD_INPUT) : 0;
}

/* All commands by name, up to a NULL. */
extern const struct command *const commands[];
const struct command *command_find(const char *name);

/* What runs when the command line names no command. */
extern const struct command record_and_summarise;

/* The whole command line after the program's name. */
int cli_run(char **arguments);
