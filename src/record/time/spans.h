/* Joins the intervals of a thread's life into as few spans as still draw it truly. */
#pragma once

#include "store/tables/waits/span.h"

/* `open` is the thread's span that is not yet a row. */
void spans_add(struct store *store, struct span *open, struct span next);
void spans_close(struct store *store, struct span *open);
