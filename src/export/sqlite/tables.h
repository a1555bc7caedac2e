/* The tables of the database, which docs/reference/sqlite.md describes. */
#pragma once

#include "export/sqlite/database.h"
#include "query/query.h"

/* Runs, processes, threads, modules, functions, metrics and warnings. */
void sqlite_add_names(struct database *database, const struct query *query);
/* The stacks, and all that was measured. */
void sqlite_add_measurements(struct database *database, const struct query *query);
