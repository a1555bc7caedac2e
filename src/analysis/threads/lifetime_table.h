/* The rows of the views of threads and of processes. */
#pragma once

#include "analysis/threads/lifetimes.h"
#include "table/result.h"

void lifetime_table_build(const struct query *query, enum lifetime_scope scope,
                          struct result *result);
