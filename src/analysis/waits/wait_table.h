/* Waits as rows, for their view and for the summary. */
#pragma once

#include "analysis/waits/waits.h"
#include "table/result.h"

/* "lock table_lock", "file /etc/hosts" or "a core". The caller frees it. */
char *wait_describe(enum wait_kind kind, const char *object);

void wait_table_columns(struct result *result);
void wait_table_row(struct result *result, const struct store *store,
                    const struct wait_group *group);
