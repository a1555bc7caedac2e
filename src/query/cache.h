/* Room in a query for costly results, which the parts of a report then share. */
#pragma once

#include "query/query.h"

/* The place of the one result that `release` frees, when the query is closed. It is NULL at first.
 */
void **query_place(const struct query *query, void (*release)(void *value));
