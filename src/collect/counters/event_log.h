/* Turns the samples of events other than the clock into rows: one metric for each event, scaled
 * for the time in which it had no counter, and one row for each sampled memory access. */
#pragma once

#include "collect/interface/collector.h"
#include "source/counters/counter.h"

struct event_log;

/* Asks the host for the counters, which are set up for sampling, and takes them over. Their
 * PMUs are not looked at after this call. */
struct event_log *event_log_new(struct collector_host *host, struct counters *counters);

/* These fit the hooks of a collector. */
void event_log_take(void *state, const struct event *event, const struct event_place *place);
void event_log_flush(void *state, bool last);
void event_log_free(void *state);
