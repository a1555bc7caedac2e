/* Help is written from the tables of commands and options. */
#pragma once

#include "cli/command.h"

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const struct command *command);
const char *command_topic_title(enum command_topic topic);
