/* The rows of the views of threads and of processes. */
#pragma once

#include "analysis/threads/lives.h"
#include "table/result.h"

void life_table_build(const struct query *query, enum life_scope scope, struct result *result);
