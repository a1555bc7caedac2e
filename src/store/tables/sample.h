/* An amount of one metric, charged to a stack. Rows are in no particular order. */
#pragma once

#include "store/tables/measure.h"
#include "store/tables/stack.h"
#include "store/tables/thread.h"

struct sample {
    uint64_t time_ns; /* when it was taken; for a wait, when that began */
    uint64_t weight;  /* in the metric's unit */
    thread_id thread; /* never 0 */
    stack_id stack;   /* never 0 */
    measure_id measure;
    /* How many random observations stand behind the weight. With 0 there is no interval to give:
     * the amount was counted, as under [unsampled], or came from a file that does not say. */
    uint32_t count;
};

TABLE(sample, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(weight), FIELD_ROW(thread, thread),
      FIELD_ROW(stack, stack), FIELD_ROW(measure, measure), FIELD_NUMBER(count));
