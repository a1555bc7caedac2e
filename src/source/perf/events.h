/* The perf events of a recording, opened on each CPU for each watched thread. A series is one
 * sampled event: 0 is the clock, and N is extra event N - 1. */
#pragma once

#include "base/clock.h"
#include "base/map.h"
#include "source/perf/rings.h"
#include "source/source.h"

/* The side-band event, whose records tell of threads, mappings and switches, is opened like a
 * series. Where the rings are shared, the clock does its work. */
#define SERIES_SIDEBAND UINT32_MAX
/* So is the fast clock of bursts.h. */
#define SERIES_BURST (UINT32_MAX - 1)
#define BURST_PERIOD (50 * MICROSECOND)

struct opened_event {
    int descriptor;
    uint32_t series;
};

struct perf_events {
    const struct rings *rings;
    struct extra_event *series; /* the clock, and then the extra events */
    size_t series_count;
    struct perf_event_attr sideband, burst_clock;
    bool has_burst_clock; /* in every thread */
    struct VECTOR(struct opened_event) opened;
    struct map series_by_id;
    struct map closed_running_ns; /* by series that was given up */
    const char *partial;          /* an extra event that some CPU refused, or NULL */
    unsigned flags;
    bool is_running;
};

void perf_events_plan(struct perf_events *events, const struct source_options *options,
                      const struct rings *rings, uint64_t period);
/* On `cpus`, which have rings. `pid` is a thread, a cgroup's descriptor or -1, as suits the target.
 */
MUST_USE struct error *perf_events_open(struct perf_events *events, int pid,
                                        const struct cpu_mask *cpus);
/* Once the first events are open. Later ones wait to be enabled, and not for an exec. */
void perf_events_note_start(struct perf_events *events);
/* Closes those from events->opened.items[first] on, and every copy that a thread has inherited. */
void perf_events_close_from(struct perf_events *events, size_t first);
/* The same for a series, which is not opened again. */
void perf_events_give_up(struct perf_events *events, uint32_t series);
void perf_events_close(struct perf_events *events);
struct perf_event_attr *perf_events_attributes(struct perf_events *events, uint32_t series);
/* At a switch between threads whose events are all copies of each other, the kernel swaps the
 * events. A new thread then takes its creator's unfinished period with it when it ends. This opens
 * an event that is not inherited, and returns its descriptor or -1. */
int perf_events_pin(int tid);

/* Of those from events->opened.items[first] on. */
void perf_events_enable_sideband(const struct perf_events *events, size_t first);
/* A clock that writes the side-band records too is left running. */
void perf_events_enable_samples(const struct perf_events *events, size_t first, bool enabled);
size_t perf_events_count(const struct perf_events *events, uint32_t series);
/* Enables `count` events of the burst clock, from its `first` on and round to its start. */
void perf_events_start_burst(const struct perf_events *events, size_t first, size_t count);
void perf_events_end_burst(const struct perf_events *events);
uint64_t perf_events_running_time(struct perf_events *events, uint32_t series);
/* What the kernel could not write of the clock or the side-band event, or 0 where it does not keep
 * count. */
uint64_t perf_events_lost(const struct perf_events *events, uint32_t series);
