/* A named interval of one thread's work, marked through dwell.h or ITT. Tasks nest. */
#pragma once

#include "store/tables/thread.h"

struct marked_task {
    uint64_t start_ns, length_ns;
    thread_id thread;
    text_id name;
    uint32_t depth;  /* how many tasks enclose it */
    uint32_t number; /* in the whole, where the store is a part of a profile; otherwise 0 */
};

TABLE(marked_task, TABLE_STREAM, FIELD_TIME(start_ns), FIELD_NUMBER(length_ns),
      FIELD_ROW(thread, thread), FIELD_TEXT(name), FIELD_NUMBER(depth), FIELD_NEAR(number));
