/* The lines that allocate, as the rows of a result. */
#pragma once

#include "analysis/memory/verdict.h"

/* The lines with the greatest part of any total come first. `most_rows` leaves only such as matter;
 * 0 leaves all. */
void holder_table(struct result *result, const struct query *query,
                  const struct heap_findings *findings, size_t most_rows);
