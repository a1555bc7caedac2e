/* `dwell pprof --base`: subtracts an earlier profile from the one that is shown. */
#pragma once

#include "import/load.h"
#include "query/query.h"

/* Adds the runs of another file to the profile. `first_base` is then the first of them. */
MUST_USE struct error *pprof_add_base(struct profile *profile, const char *path,
                                      const struct import_options *options, run_id *first_base);
/* For reports that cannot show less than nothing: leaves of each call path only what it has more
 * than in the base, and drops the base's samples. */
MUST_USE struct error *pprof_keep_growth(struct profile *profile, run_id first_base);
