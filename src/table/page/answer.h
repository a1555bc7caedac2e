/* A result as the page draws it: with the fields that JSON has, and also the titles, notes and
 * marks that text has. viewer/src/engine/result.ts declares the shape. */
#pragma once

#include "table/result.h"

/* With at most `limit` rows in each section. */
json_t *answer_of_result(const struct result *result, size_t limit);
