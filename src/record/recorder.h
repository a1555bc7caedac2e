/* Turns one run's events into rows. It neither waits nor writes: session.c drives it live, and
 * recorder_replay() from a script. Collectors see it only as their `host`. */
#pragma once

#include "collect/interface/collector.h"
#include "process/naming/naming.h"
#include "record/record.h"
#include "record/sinks/sink.h"
#include "record/tasks.h"
#include "source/replay.h"

struct active_collector {
    const struct collector *hooks;
    void *state;
};

struct recorder {
    const struct record_options *options;
    struct target target;
    struct store *store;
    run_id run;
    struct event_queue *queue;
    struct source *source;
    uint64_t start, end;           /* monotonic */
    uint64_t delivered;            /* the time of the latest event */
    uint64_t paused_since;         /* on the run's time line */
    double sampled_ns, stopped_ns; /* of all samples, and of the stops for them */
    bool keeps_sampling;

    struct modules *modules;
    struct stacks *stacks;
    struct unwinding *unwinding;
    struct naming *naming;
    struct charger charger;
    struct tasks tasks;
    struct map futex_kinds; /* by stack */
    /* Of the last eviction: its time in the run, and how many rows it left in each table. */
    uint64_t evicted_at;
    struct VECTOR(row_id) rows_left;

    struct VECTOR(struct active_collector) collectors;
    struct collector_host host;
    struct VECTOR(uint64_t) running_ns; /* of each series of samples, once the source is closed */
};

/* A run of this command on this machine. */
run_id recorder_add_run(struct store *store, const struct record_options *options);
/* Adds a run to the store, and opens the collectors. Free the recorder even when that fails. */
MUST_USE struct error *recorder_open(struct recorder *recorder,
                                     const struct record_options *options, struct store *store);
void recorder_free(struct recorder *recorder);
/* The last step of recorder_open(). */
MUST_USE struct error *recorder_open_collectors(struct recorder *recorder);

/* These three are as in struct collector_host_ops. */
uint64_t recorder_time(const struct recorder *recorder, uint64_t monotonic);
uint64_t recorder_running_time(const struct recorder *recorder, uint32_t series);
void recorder_set_paused(struct recorder *recorder, bool paused, uint64_t monotonic);

struct source_options recorder_source_options(struct recorder *recorder);
/* Takes over the source. */
MUST_USE struct error *recorder_start(struct recorder *recorder, struct source *source);
/* Delivers what is due of the events up to `now`. */
void recorder_step(struct recorder *recorder, uint64_t now);
/* Readies the store to be written. With `whole`, leaves nothing for later, and waits for names. */
void recorder_checkpoint(struct recorder *recorder, bool whole);
/* Follows a write to the sink. Once it is worth the time, frees the rows that nothing here or in
 * the sink refers to: all of them if the sink keeps a window, and else the stacks. */
void recorder_forget(struct recorder *recorder, const struct sink *sink);
/* The first of those, at once. */
void recorder_evict(struct recorder *recorder, const struct sink *sink);
/* Closes the source, and delivers the rest. `usage` is that of a launched program, or NULL. */
void recorder_finish(struct recorder *recorder, uint64_t end, const struct rusage *usage);

/* The whole of the above, on scripted events. */
MUST_USE struct error *recorder_replay(const struct record_options *options,
                                       struct replay_script *script, struct store *store);

/* Handles one event, and shows it to the collectors. */
void recorder_deliver(struct recorder *recorder, const struct event *event);
void recorder_apply_pause(struct recorder *recorder, bool paused, uint64_t monotonic);
