/* Times a trace again as if the program had been edited, once for each edit that its code allows.
 */
#pragma once

#include "emulate/model/core_model.h"

/* Sets the row's remedies, and the fields that say how they apply. The row has its own cycles. */
void remedies_time(struct probe *row, const struct trace *trace, const struct body *body,
                   const struct caches *caches, const struct trace_costs *costs);
