/* The answer of `dwell whatif`. */
#pragma once

#include "query/query.h"
#include "table/result.h"

/* The elapsed time if the matching functions, with their callees and waits, took `percent` less.
 * With 0 there is a row for each of several percentages. */
MUST_USE struct error *whatif_result(const struct query *query, const char *regex, double percent,
                                     struct result *result);
