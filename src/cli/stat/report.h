/* Runs `dwell stat`'s program as often as was asked, and reports on it. */
#pragma once

#include "cli/stat/run.h"
#include "table/print/print.h"

/* Sets the options' interval hook itself. *status is the first of the program's that is not 0. */
MUST_USE struct error *stat_report(const struct stat_options *options, long runs,
                                   const struct print_options *print, int *status);
