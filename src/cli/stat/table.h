/* The tables of `dwell stat`. */
#pragma once

#include "cli/stat/figures.h"
#include "table/print/print.h"

/* One row for each figure. For people, the usual events that this machine lacks share a note. */
void stat_table_totals(struct result *result, const struct figures *means,
                       const struct figure_spread *spreads, bool for_people);

/* One column for each figure, of which text shows the main ones. `keys` must outlive the result. */
void stat_table_columns(struct result *result, const struct figures *figures, struct strings *keys);
void stat_table_cells(struct result *result, const struct figures *figures);

/* The main figures of an interval on one line, which may stand among the program's own output. */
void stat_print_interval(FILE *stream, double end_ns, const struct figures *figures);
