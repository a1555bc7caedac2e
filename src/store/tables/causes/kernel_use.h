/* The kernel's counts for an interval of one thread's life, kept only where they are high. */
#pragma once

#include "store/tables/thread.h"

struct kernel_use {
    uint64_t start_ns, length_ns;
    uint64_t faults;
    uint64_t transfers, transferred_bytes; /* calls that read or write */
    thread_id thread;
};

TABLE(kernel_use, TABLE_STREAM, FIELD_TIME(start_ns), FIELD_NUMBER(length_ns), FIELD_NUMBER(faults),
      FIELD_NUMBER(transfers), FIELD_NUMBER(transferred_bytes), FIELD_ROW(thread, thread));
