/* Puts CPI and miss rates into a table. A profile without counters gets nothing. */
#pragma once

#include "analysis/costs/ratios.h"
#include "query/numbers.h"
#include "table/result.h"

/* Before the first row. Also adds the note that explains the marks. */
void ratio_columns(struct result *result, const struct ratios *ratios);
/* Fills the current row, and highlights it when a value is suspicious. */
void ratio_cells(struct result *result, const struct ratios *ratios, uint64_t key, bool inclusive);

/* Such as "2.41!" for a suspicious value, or "3.1%?" for a thin one; "" when not measured. */
struct number_text ratio_text(enum ratio_kind kind, struct ratio ratio);
