/* Sets counters up for sampling, and turns them into the extra events that a source opens. */
#pragma once

#include "source/counters/counter.h"
#include "source/counters/events/pmu.h"
#include "source/source.h"
#include "store/tables/counters/memory_access.h"

enum {
    /* Six events at a quarter of the rate interrupt the program 1.5 times as often as the clock. */
    DEFAULT_RATE_DIVISOR = 4
};

/* Gives each event a period or a rate, unless its name did, to yield about `rate` samples for each
 * second of CPU time. Those that the user did not ask for get a part of that. */
MUST_USE struct error *sampling_prepare(const struct pmus *pmus, struct counters *counters,
                                        uint32_t rate);

struct sampled_event {
    struct extra_event event;
    const struct counter *counter;
};

struct sampled_events VECTOR(struct sampled_event);

/* One event for each encoding. A group becomes one for each kind of core. */
void sampling_lay_out(const struct counters *counters, struct sampled_events *events);

bool counter_samples_memory(const struct counter *counter);
/* Fills in the source and the direction from PERF_SAMPLE_DATA_SRC. False when it was no access. */
bool memory_access_decode(uint64_t data_source, struct memory_access *access);
