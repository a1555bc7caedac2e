/* One thread ended another's wait. */
#pragma once

#include "store/tables/thread.h"

struct wakeup {
    uint64_t time_ns;
    thread_id waker, woken;
};

TABLE(wakeup, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_ROW(waker, thread),
      FIELD_ROW(woken, thread));
TABLE_RULES(wakeup, .summing = SUMMING_DROPS);
