/* One memory access that the processor sampled. */
#pragma once

#include "store/tables/stack.h"
#include "store/tables/thread.h"

/* The cycles that loads from beyond level 1 took, each multiplied by the loads it stands for. */
#define METRIC_LOAD_LATENCY "load-latency"

enum data_source {
    DATA_SOURCE_UNKNOWN,
    DATA_SOURCE_L1,
    DATA_SOURCE_FILL_BUFFER, /* on its way to level 1 already */
    DATA_SOURCE_L2,
    DATA_SOURCE_L3,
    DATA_SOURCE_OTHER_CACHE, /* level 4, or one that the processor does not name */
    DATA_SOURCE_OTHER_CORE,  /* modified in another core's cache */
    DATA_SOURCE_LOCAL_MEMORY,
    DATA_SOURCE_REMOTE_CACHE,
    DATA_SOURCE_REMOTE_MEMORY,
    DATA_SOURCE_DEVICE, /* uncached, persistent or CXL memory, or I/O */
    DATA_SOURCE_COUNT,
};

struct memory_access {
    uint64_t time_ns;
    uint64_t address; /* in its process */
    uint64_t weight;  /* how many accesses it stands for */
    thread_id thread;
    stack_id stack;
    text_id object;   /* the variable at the address, where one is known */
    uint32_t latency; /* in cycles; 0: not measured */
    enum data_source source;
    bool is_store;
};

TABLE(memory_access, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NEAR(address), FIELD_NUMBER(weight),
      FIELD_ROW(thread, thread), FIELD_ROW(stack, stack), FIELD_TEXT(object), FIELD_NUMBER(latency),
      FIELD_NUMBER(source), FIELD_NUMBER(is_store));
