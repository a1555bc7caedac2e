/* What the figures of `dwell stat` mean. */
#pragma once

#include "cli/stat/figures.h"

/* One sentence that ends with the command to run next. `target` is what names the program to
 * `dwell record`, such as "-- ./app". The caller frees it. */
char *stat_verdict(const struct figures *figures, const char *target);
