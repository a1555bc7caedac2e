/* Room in a query for costly results, which the parts of a report then share. */
#pragma once

#include "query/query.h"

struct query_cache {
    void *value;
    void (*release)(void *value); /* called when the query is closed */
};

struct query_cache *query_cache(const struct query *query);

/* The place of the one result that `release` frees, when the query is closed. It is NULL at first.
 */
void **query_place(const struct query *query, void (*release)(void *value));
