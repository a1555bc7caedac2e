/* The steps of schedule_build(), in their order, and what they share. */
#pragma once

#include "analysis/whatif/schedule.h"

enum {
    SAMPLES_OF_A_CHANGE = 3 /* so many in a row show that a thread has turned to another activity */
};

/* Of a grain. Less waiting than this tells nothing of who sets the pace. */
#define NOTABLE_WAITING 0.08

/* For each stack, a hash of the program's innermost run of functions. So stacks that differ only in
 * lines, or in library code, are one activity. The caller frees it. */
uint64_t *stack_activities(const struct store *store);
/* This needs the samples, and the others need the segments too. */
void cut_segments(struct schedule *schedule);
void infer_partners(struct schedule *schedule);
void infer_holders(struct schedule *schedule);
void infer_precedences(struct schedule *schedule);
void infer_pools(struct schedule *schedule);
void infer_goroutines(struct schedule *schedule);

/* The part of the grain around that time which the thread spent in brief waits for others. */
double brief_share(const struct schedule *schedule, thread_id thread, uint64_t time_ns);

static inline const struct graph_run *run_of(const struct schedule *schedule, thread_id thread)
{
    return &schedule->graph->runs[thread_run(schedule->store, thread)];
}

/* The time between two of the schedule's samples, in a thread that keeps running. */
static inline uint64_t sample_spacing(const struct schedule *schedule, thread_id thread)
{
    return schedule->stride * run_of(schedule, thread)->period_ns;
}

/* Whether the sample before this one was in an OpenMP region, and this one is not. */
static inline bool leaves_region(const struct schedule *schedule, uint32_t sample)
{
    const bool *in_region = schedule->graph->in_region;
    return sample && in_region[schedule->samples.items[sample - 1].stack] &&
           !in_region[schedule->samples.items[sample].stack];
}
