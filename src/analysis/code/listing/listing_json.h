/* One function's source and assembly, as the page holds them. */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "table/page/payload.h"

struct location_ids VECTOR(location_id);

/* The page works the costs out under its own filters. So each line and instruction lists those of
 * `locations` that lie in it. NULL when the function has neither source nor code. */
json_t *listing_json(struct payload *payload, struct code_index *index, function_id function,
                     const struct location_ids *locations);
