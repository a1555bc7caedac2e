/* Room in a query for one costly result, which the parts of a report then share. */
#pragma once

#include "query/query.h"

struct query_cache {
    void *value;
    void (*release)(void *value); /* called when the query is closed */
};

struct query_cache *query_cache(const struct query *query);
