/* A value that the program reported through dwell.h or ITT. It holds until the next of its name
 * in its process. */
#pragma once

#include "store/tables/thread.h"

struct marked_counter {
    uint64_t time_ns;
    double value;
    thread_id thread;
    text_id name;
};

TABLE(marked_counter, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(value),
      FIELD_ROW(thread, thread), FIELD_TEXT(name));
