/* Makes up runs of several threads, whose true answers can be worked out by hand. Times are in
 * milliseconds. */
#pragma once

#include "support/unit.h"

#include "base/clock.h"
#include "query/query.h"
#include "store/tables/waits/span.h"

enum {
    MAIN = 1,
    MOST_THREADS = 32,
};

struct play {
    struct profile profile;
    struct query query;
    struct store *store;
    uint64_t now_ns[MOST_THREADS];
};

#define PLAY(cores) AUTO(play_free) struct play play = play_on(cores)

void play_free(struct play *play);
/* A thread's id is also its tid. With a name it is the first of a new process. */
thread_id play_start(struct play *play, thread_id creator, const char *name);
struct play play_on(uint32_t cores);
/* "worker:12;update" is a call of update() at line 12 of worker(). Names that begin with
 * two underscores are the C library's. */
stack_id play_stack(struct store *store, const char *frames);
/* Adds a span of that length at the thread's present time, and moves that on. */
void play_span(struct play *play, thread_id id, struct span span);
/* It gets a core for one part in `crowding` of the time. */
void play_work_among(struct play *play, thread_id id, const char *frames, unsigned time,
                     unsigned crowding);
void play_work(struct play *play, thread_id id, const char *frames, unsigned time);
void play_block(struct play *play, thread_id id, const char *frames, enum wait_kind kind,
                uint64_t until_ns);
void play_sleep_for(struct play *play, thread_id id, const char *frames, unsigned time);
/* Waits until the other thread's present time. */
void play_await(struct play *play, thread_id id, thread_id other, const char *frames);
void play_join(struct play *play, thread_id other);
/* Ends the run, on first use. */
const struct query *play_query(struct play *play);
/* One slow file beside five quick ones, two at a time, and then a link. */
void play_build(struct play *play);
/* A stage with all the CPU time, decode(), that feeds one which mostly sleeps in store(). */
void play_pipeline(struct play *play);
/* Two threads, 20 turns each: prepare(), and then update() under the lock that they share. */
void play_turns_at_lock(struct play *play, unsigned prepare_ms, unsigned update_ms);
