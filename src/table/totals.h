/* What every report says about the profile as a whole. */
#pragma once

#include "query/numbers.h"
#include "query/overview.h"
#include "table/result.h"

const char *metric_quality_name(enum metric_quality quality);
const char *metric_unit_name(enum metric_unit unit); /* as JSON has the amounts: "us" for times */

/* Adds the fields of JSON's summary that are not set yet, and the warnings. */
void totals_to_summary(struct result *result, const struct query *query,
                       const struct overview *overview);
/* Adds a note on how the samples were taken, and what became of them. */
void totals_note_sureness(struct result *result, const struct overview *overview);

/* Where the options leave some of the runs out: a note on what they keep, and `selected` in JSON's
 * summary. */
void totals_of_selection(struct result *result, const struct query *query);
