/* Lays the findings of `dwell explain` out as a table for printing. */
#pragma once

#include "analysis/causes/explain.h"
#include "analysis/code/remarks.h"
#include "table/result.h"

/* The lines that open both `dwell explain` and the summary. */
void explanation_leads(const struct explanation *explanation, struct result *result);

/* All of `dwell explain`. */
MUST_USE struct error *explanation_result(const struct query *query, const struct remarks *remarks,
                                          struct result *result);
