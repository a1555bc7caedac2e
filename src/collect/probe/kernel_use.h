/* Reads how many page faults, reads and writes the sampled threads make. */
#pragma once

#include "store/release.h"
#include "store/tables/causes/kernel_use.h"

/* With only `sees_births` set it is ready. */
struct kernel_meter {
    struct map readings; /* by thread */
    uint64_t next_time;
    unsigned calm;    /* readings in a row that gave no row */
    bool sees_births; /* every thread began during the recording */
};

/* Whether it wants to be shown a sample of this time. */
static inline bool kernel_meter_is_due(const struct kernel_meter *meter, uint64_t time_ns)
{
    return time_ns >= meter->next_time;
}

/* Times are on the run's time line. Adds a row where the counts have risen fast. */
void kernel_meter_read(struct kernel_meter *meter, struct store *store, thread_id thread,
                       uint64_t sample_ns, uint64_t now_ns);
void kernel_meter_forget(struct kernel_meter *meter, thread_id thread);
void kernel_meter_forget_rows(struct kernel_meter *meter, const struct live_rows *live);
void kernel_meter_free(struct kernel_meter *meter);
