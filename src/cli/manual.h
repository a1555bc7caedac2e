/* Man pages are written from the tables of commands and options. */
#pragma once

#include "cli/command.h"

/* dwell(1). */
void manual_print_overview(FILE *out, const char *date);
/* dwell-NAME(1). */
void manual_print_command(FILE *out, const char *date, const struct command *command);
