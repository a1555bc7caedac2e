/* The target's processes and threads, as they are at the event being delivered. */
#pragma once

#include "process/address_space.h"
#include "record/time/balance.h"
#include "record/time/scaling.h"
#include "record/time/sched_history.h"

/* Beyond so many, threads take turns to get their rows, so that thousands of idle ones add few. */
enum {
    THREADS_A_CHECKPOINT = 128
};

struct live_process {
    process_id row;
    struct address_space space;
    size_t living, references; /* threads */
};

struct live_thread {
    uint32_t tid;
    struct live_process *process;
    struct sched_history history;
    struct account account;
    bool has_ended; /* it is kept a little longer, for events that come late */
};

struct tasks {
    struct charger *charger;
    run_id run;
    struct map processes, threads; /* by pid and by tid */
    struct balance balance;
    struct sample_scaling scaling;
    size_t next_checkpoint;
    uint64_t processes_seen;
};

void tasks_free(struct tasks *tasks);

/* Both make what they do not find. */
struct live_process *tasks_process(struct tasks *tasks, uint32_t pid, uint64_t time);
struct live_thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, uint64_t time);

struct live_thread *tasks_fork(struct tasks *tasks, const struct event *event, uint64_t time);
struct live_thread *tasks_exec(struct tasks *tasks, const struct event *event, uint64_t time);
void tasks_name(struct tasks *tasks, struct live_thread *thread, const char *name);
/* For an EVENT_FOUND. A thread that was known may have switched, or called exec, unseen. */
void tasks_find_again(struct tasks *tasks, struct live_thread *thread, const char *name,
                      uint64_t time);
void tasks_end_thread(struct tasks *tasks, struct live_thread *thread, uint64_t time);

/* Brings some of the threads' rows up to date, and forgets those that ended a while ago. */
void tasks_checkpoint(struct tasks *tasks, uint64_t time);
/* Drops what processes have unmapped. `monotonic` is the time of the latest event. */
void tasks_prune(struct tasks *tasks, uint64_t monotonic);
/* Charges the samples of a source that polls: those that have waited long enough, or all. */
void tasks_charge_stops(struct tasks *tasks, uint64_t time, bool all);
/* Writes all that is known of every thread up to `time`. */
void tasks_close(struct tasks *tasks, uint64_t time);
void tasks_end(struct tasks *tasks, uint64_t time);

void tasks_keep_rows(const struct tasks *tasks, struct live_rows *live);
