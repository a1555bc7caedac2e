/* Help is written from the tables of commands and options. */
#pragma once

#include "cli/command.h"

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);

/* No table holds it, but every command takes it. */
extern const struct option_spec help_option;

struct option_list VECTOR(const struct option_spec *);
/* All that help shows, and --help itself. */
struct option_list command_options(const struct command *command);
const char *option_value_name(const struct option_spec *option);
const char *command_topic_title(enum command_topic topic);
