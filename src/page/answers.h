/* Some answers about a selection depend on the rest of the run. A page that holds only the
 * selection gets them ready made. */
#pragma once

#include "query/query.h"
#include "table/json.h"

/* An object with an answer for each such command, by its words. */
json_t *answers_of_whole(const struct query *query);

/* Takes out what tells of the rest of the run. An answer that lists other functions goes whole. */
void answers_fit_to_part(json_t *answers, const struct store *whole, const struct store *part);
