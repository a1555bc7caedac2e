/* Options are data. One table serves the flags, the shell, help, man pages and completion.
 * Settings start zeroed, so 0, false and NULL mean "the default". */
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum option_type {
    OPTION_FLAG,   /* bool */
    OPTION_TEXT,   /* const char * */
    OPTION_PATH,   /* const char *, completed as a file name */
    OPTION_LIST,   /* struct words; may be given many times */
    OPTION_NUMBER, /* long */
    OPTION_REAL,   /* double */
};

struct words VECTOR(const char *);

struct option_spec {
    const char *name;
    char letter;
    enum option_type type;
    size_t offset;                       /* in the group's struct */
    const char *value;                   /* what help calls the value */
    const char *help;                    /* NULL hides the option */
    double minimum, maximum;             /* checked when they differ */
    const char *(*choice)(size_t index); /* the allowed texts, up to a NULL */
};

struct option_group {
    const char *title;
    const struct option_spec *options; /* up to one without a name */
};

/* A group, and where its struct lies in a command's settings. */
struct option_use {
    const struct option_group *group;
    size_t offset;
};

/* Sets one option from its text, which must outlive the settings. A flag takes NULL. */
MUST_USE struct error *option_set(const struct option_spec *option, void *group_settings,
                                  const char *text);

/* `uses` ends with a NULL group. What is no option goes to `operands`, which ends with a NULL that
 * is not counted. With `stop_at_operand`, the first operand ends the options, as "--" does. */
MUST_USE struct error *options_parse(const struct option_use *uses, char **arguments,
                                     bool stop_at_operand, void *settings, struct words *operands);
/* The reverse of parsing: appends a word --NAME=VALUE for each setting that is not the default. */
void options_write(const struct option_use *uses, const void *settings, struct strings *words);
/* Frees the lists that parsing made. */
void options_free(const struct option_use *uses, void *settings);
