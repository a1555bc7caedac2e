/* Runs one collector with no recorder and no source. The test is its host. */
#pragma once

#include "support/unit.h"

#include "collect/interface/collector.h"

struct lone_collector {
    struct collector_host host;
    const struct collector *hooks;
    void *state;
    uint64_t start; /* of the run, on CLOCK_MONOTONIC */
    bool paused;
};

/* The target is a launched program. Close the collector even when this fails. */
MUST_USE struct error *lone_collector_open(struct lone_collector *lone, struct collector_use use);
void lone_collector_close(struct lone_collector *lone);

/* Adds a process with one thread, and tells the collector of its exec. */
thread_id lone_collector_exec(struct lone_collector *lone, uint32_t pid);
/* Calls tick(), and then delivers what the collector has queued. */
void lone_collector_tick(struct lone_collector *lone);
