/* Picks the source that works here. */
#pragma once

#include "source/source.h"

/* `wanted` is a record_source_name(), or NULL for auto. Where it falls back to ptrace, `notice`
 * gets a sentence that says why, which the caller frees. */
MUST_USE struct error *source_open(const char *wanted, const struct source_options *options,
                                   struct event_queue *queue, struct source **source,
                                   char **notice);
