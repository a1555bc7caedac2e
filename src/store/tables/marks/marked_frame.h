/* One round of something that the program repeats, marked through dwell.h or ITT. It covers every
 * thread of its process. Frames of one name and process do not nest. */
#pragma once

#include "store/tables/thread.h"

struct marked_frame {
    uint64_t start_ns, length_ns;
    thread_id thread; /* that began it */
    text_id name;
    uint32_t number; /* in the whole, where the store is a part of a profile; otherwise 0 */
};

TABLE(marked_frame, TABLE_STREAM, FIELD_TIME(start_ns), FIELD_NUMBER(length_ns),
      FIELD_ROW(thread, thread), FIELD_TEXT(name), FIELD_NEAR(number));
