/* A place in the source as cells of a row. */
#pragma once

#include "store/tables/site.h"
#include "table/result.h"

/* Adds `file` and `line` for scripts, and "file.c:12" under `title` for people. */
void site_columns(struct result *result, const char *title);
/* Without a file and a line they stay null. */
void site_cells(struct result *result, const struct store *store, const struct site *site);
