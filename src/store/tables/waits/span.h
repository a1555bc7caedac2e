/* A stretch of a thread's life. A long state has a span of its own; states too short to draw share
 * one, which keeps their sums. What is neither running nor runnable is blocked. */
#pragma once

#include "store/tables/thread.h"

struct span {
    uint64_t start_ns, length_ns;
    uint64_t running_ns, runnable_ns;
    thread_id thread;
};

TABLE(span, TABLE_STREAM, FIELD_TIME(start_ns), FIELD_NUMBER(length_ns), FIELD_NUMBER(running_ns),
      FIELD_NUMBER(runnable_ns), FIELD_NEAR_ROW(thread, thread));
