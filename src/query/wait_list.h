/* Most recordings have far fewer waits than other samples, and many passes look at nothing else. */
#pragma once

#include "query/query.h"

struct wait_list VECTOR(sample_id);

/* The samples that have a kind of wait or are of the metric of waits, in the order of the table. */
void wait_list_find(struct wait_list *waits, const struct store *store);
/* The same, whatever the query selects. It is found on first use, and lasts as long as the query.
 */
const struct wait_list *query_wait_list(const struct query *query);
