/* How much of a process is in RAM, by the kernel's counters. A row holds until the process's next
 * row, or its end. */
#pragma once

#include "store/tables/process.h"

struct resident_size {
    uint64_t time_ns;
    uint64_t bytes;
    uint64_t anonymous_bytes; /* of those, what is neither a file nor shared memory */
    uint64_t swapped_bytes;   /* beside those */
    uint64_t repeated_bytes;  /* of those, about what another recorded process counts too */
    uint64_t greatest_bytes;  /* the most that it is known to have had since the row before */
    process_id process;
};

TABLE(resident_size, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NEAR(bytes),
      FIELD_NEAR(anonymous_bytes), FIELD_NEAR(swapped_bytes), FIELD_NEAR(repeated_bytes),
      FIELD_NEAR(greatest_bytes), FIELD_NEAR_ROW(process, process));

/* Sizes within a hundredth of each other count as equal. */
static inline bool resident_exceeds(uint64_t bytes, uint64_t other_bytes)
{
    return bytes > other_bytes + other_bytes / 100;
}
