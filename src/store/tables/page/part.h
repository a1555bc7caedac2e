/* What a store has that holds only a selected part of a profile: see page/part/part.h. No recording
 * has these rows. */
#pragma once

#include "store/tables/sample.h"

/* What a part has of a run, which is nothing if the interval is empty. Each run has one. */
struct kept_window {
    run_id run;
    uint64_t start_ns, end_ns;
    bool by_time, by_thread, by_stack; /* how the rest of the run was left out */
};

TABLE(kept_window, TABLE_STREAM, FIELD_ROW(run, run), FIELD_NUMBER(start_ns), FIELD_NUMBER(end_ns),
      FIELD_NUMBER(by_time), FIELD_NUMBER(by_thread), FIELD_NUMBER(by_stack));

/* A frame or a task that was selected, as a struct time_range. */
struct kept_mark {
    process_id process;
    thread_id thread;
    uint64_t start_ns, end_ns;
};

TABLE(kept_mark, TABLE_STREAM, FIELD_ROW(process, process), FIELD_ROW(thread, thread),
      FIELD_NEAR(start_ns), FIELD_NEAR(end_ns));

/* Time on the critical path of the whole profile, as a struct path_share has it. */
struct kept_share {
    uint64_t time_ns, weight;
    thread_id thread;
    stack_id stack;
    measure_id measure;
    uint32_t count;
};

TABLE(kept_share, TABLE_STREAM, FIELD_TIME(time_ns), FIELD_NUMBER(weight),
      FIELD_ROW(thread, thread), FIELD_ROW(stack, stack), FIELD_ROW(measure, measure),
      FIELD_NUMBER(count));

/* The text of this property is a reason to doubt that path. */
#define PROPERTY_PATH_DOUBT "doubt of the critical path"

static inline bool store_is_part(const struct store *store)
{
    return kept_window_end(store) > 1;
}
