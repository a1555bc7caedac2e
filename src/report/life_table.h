/* The rows of the views of threads and of processes. */
#pragma once

#include "query/lives.h"
#include "report/result.h"

void life_table_build(const struct query *query, enum life_scope scope, struct result *result);
