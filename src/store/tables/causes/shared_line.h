/* A cache line that two threads use by turns, while at least one of them writes it. */
#pragma once

#include "store/tables/stack.h"
#include "store/tables/thread.h"

struct shared_line {
    stack_id stack; /* of the sample */
    thread_id thread, other_thread;
    text_id name, other_name; /* of what each uses there, such as "counters[1]", where known */
    uint32_t offset, other_offset;
    bool writes, other_writes;
    bool overlaps; /* one writes the very bytes that the other uses */
};

TABLE(shared_line, TABLE_FACTS, FIELD_ROW(stack, stack), FIELD_ROW(thread, thread),
      FIELD_ROW(other_thread, thread), FIELD_TEXT(name), FIELD_TEXT(other_name),
      FIELD_NUMBER(offset), FIELD_NUMBER(other_offset), FIELD_NUMBER(writes),
      FIELD_NUMBER(other_writes), FIELD_NUMBER(overlaps));
TABLE_RULES(shared_line, .most_kept = 512);
