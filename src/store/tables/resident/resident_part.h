/* What the pages of a process were used for at one moment, which --heap finds by a scan of its page
 * tables. The rows of one scan have the same time, and its oldest process comes first. A recording
 * holds the scans that found the most, in the run or in one process, and a few others. */
#pragma once

#include "store/tables/stack.h"
#include "store/tables/thread.h"

/* The bytes of pages that a process touched for the first time, where the agent could not go. */
#define METRIC_TOUCHED "touched"
/* A property: the kernel's figure for the largest process, where that is the program's own. */
#define PROPERTY_RESIDENT_PEAK "resident_peak_bytes"

enum resident_use {
    RESIDENT_HEAP,
    RESIDENT_ALLOCATOR, /* held but free */
    RESIDENT_MAPPINGS,
    RESIDENT_STACKS,
    RESIDENT_FILES,
    RESIDENT_SHARED,
    RESIDENT_OTHER,
    RESIDENT_AGENT, /* dwell's own records, which a reader shows as part of the other */
    RESIDENT_USE_COUNT,
};

struct resident_part {
    uint64_t time_ns;
    uint64_t bytes;
    uint64_t unique_bytes; /* without the pages that the scan found in an older process too */
    process_id process;
    enum resident_use use;
    /* Without the agent, the heap is the whole of brk's area, and the mappings are all other
     * anonymous memory, whether live or free. */
    bool has_agent;
};

TABLE(resident_part, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(bytes),
      FIELD_NUMBER(unique_bytes), FIELD_NEAR_ROW(process, process), FIELD_NUMBER(use),
      FIELD_NUMBER(has_agent));

/* The pages of that scan by the stack that allocated them or, without the agent, that touched them
 * first. */
struct resident_stack {
    uint64_t time_ns;
    uint64_t bytes, unique_bytes;
    thread_id thread;
    stack_id stack;
    uint32_t count; /* as in a sample */
};

TABLE(resident_stack, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(bytes),
      FIELD_NUMBER(unique_bytes), FIELD_NEAR_ROW(thread, thread), FIELD_NEAR_ROW(stack, stack),
      FIELD_NUMBER(count));
