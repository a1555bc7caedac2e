/* The --report file of a command that measures or judges. It is checked before anything runs, and
 * an earlier run's report never stays to be taken for this one's. */
#pragma once

#include "cli/command.h"

/* Empties the file. Where it did, `*emptied` is its path. */
MUST_USE struct error *report_file_begin(const struct command *command, const void *settings,
                                         const struct words *operands, const char **emptied);
/* Removes the file if nothing was written to it. `emptied` may be NULL. */
void report_file_end(const char *emptied);
