/* Completion scripts are written from the tables of commands and options. */
#pragma once

#include "cli/help.h"

void completion_print_bash(FILE *out);
void completion_print_zsh(FILE *out);
void completion_print_fish(FILE *out);

/* These give words with spaces between them, which the caller frees. */
char *completion_commands(void);
/* What an option's value may be. Empty when that is free. */
char *completion_values(const struct option_spec *option);
/* What the first operand may be, where the usage begins with "this|that". Otherwise empty. */
char *completion_operands(const struct command *command);

/* Between single quotes, in a way that all three shells read. With `escaped`, those characters get
 * a backslash. */
void completion_print_quoted(FILE *out, const char *text, const char *escaped);
