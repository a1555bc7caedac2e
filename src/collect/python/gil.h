/* Who held the GIL while others waited for it.
 *
 * Each snapshot says whether its thread holds the GIL. So a wait is shared among the samples of
 * holders that were taken while it lasted, and both become rows of a lock. */
#pragma once

#include "collect/interface/collector.h"

/* A zeroed one with its `host` set is ready. */
struct gil_log {
    struct collector_host *host;
    struct map gils; /* by a hash of the process and the address */
    uint64_t now_ns;
};

void gil_log_free(struct gil_log *log);
/* For any event. */
void gil_log_note(struct gil_log *log, const struct event *event, const struct event_place *place);
/* Adds the rows for the waits that are in the store. */
void gil_log_flush(struct gil_log *log);
void gil_log_keep_rows(const struct gil_log *log, struct live_rows *live);
void gil_log_forget_rows(struct gil_log *log, const struct live_rows *live);
