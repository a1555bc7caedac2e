/* A named interval of one thread's work, marked through dwell.h or ITT. Tasks nest. */
#pragma once

#include "store/tables/thread.h"

struct marked_task {
    uint64_t start_ns, length_ns;
    thread_id thread;
    text_id name;
    uint32_t depth; /* how many tasks enclose it */
};

TABLE(marked_task, TABLE_STREAM, FIELD_TIME(start_ns), FIELD_NUMBER(length_ns),
      FIELD_ROW(thread, thread), FIELD_TEXT(name), FIELD_NUMBER(depth));
