/* The thread that empties the rings. It does nothing slow, so that they do not overflow. */
#include "base/system/thread.h"
#include "source/perf/state.h"

#include <poll.h>

#define CALM_ROUND (16 * MILLISECOND)
/* A record is stamped a moment before it can be read. */
#define HOLD_BACK (2 * MILLISECOND)
/* So many bytes are still in a cache when the recorder comes to them. */
#define BYTES_A_ROUND (1 << 20)
#define FIRST_MOVE (8 * MILLISECOND)
#define MOVE_INTERVAL (50 * MILLISECOND)

/* At random times, so that no wait can hide between the rounds. `last` is the last one's length. */
static uint64_t time_to_next_round(struct perf_source *perf, uint64_t now, uint64_t last)
{
    uint64_t filling = LESSER(last, CALM_ROUND) * BYTES_A_ROUND / (perf->drained_bytes + 1);
    uint64_t for_waits = perf->source.sees_switches && !perf->paused
                             ? waiters_wanted_round(&perf->waiters, now)
                             : UINT64_MAX;
    uint64_t mean = LESSER(LESSER(for_waits, GREATER(filling, EAGER_ROUND)), CALM_ROUND);
    /* Programs are started in series, and a brief one must be met alive. */
    if (now < perf->executed_at + 2 * CALM_ROUND)
        mean = EAGER_ROUND;
    perf->drained_bytes = 0;
    return mean / 2 + random_below(&perf->random, mean);
}

/* A thread wakes on the core that it last used unless the scheduler sees an idle one, and in a
 * guest it often sees none. Each round then takes the core from the program. */
static void leave_programs_cores(struct perf_source *perf)
{
    struct cpu_mask busy = {0};
    vector_for_each (pair, &perf->rings.cpus) {
        if (pair->samples.tail + pair->sideband.tail != pair->read_before)
            CPU_SET_S((size_t)pair->cpu, sizeof busy, busy.sets);
        pair->read_before = pair->samples.tail + pair->sideband.tail;
    }
    if (cpu_mask_has(&busy, sched_getcpu()))
        thread_leave_cpus(busy.sets, sizeof busy);
    if (!cpu_mask_has(&busy, sched_getcpu()))
        thread_offer_cpu();
}

static void follow_cpus(struct perf_source *perf, bool is_last)
{
    AUTO(cpu_news_free) struct cpu_news news = {0};
    if (!cpu_watch_ask(&perf->cpus, is_last, &news))
        return;
    vector_for_each (ending, &news.endings)
        perf_push_sideband(perf, TAKE(*ending));
    pthread_mutex_lock(&perf->events_lock);
    AUTO_ERROR struct error *error = is_last ? NULL : perf_cover(perf, &news.pids, &news.added);
    pthread_mutex_unlock(&perf->events_lock);
    if (error)
        event_queue_warn(
            perf->queue,
            "The program got more CPUs, and what it does on them is not all recorded: %s.",
            error->message);
    else
        event_queue_warn(
            perf->queue,
            "The program got more CPUs. Up to %.0f ms passed before they were recorded too: "
            "samples, waits and brief processes of that time may be missing.",
            (double)(clock_now() - news.since) / MILLISECOND + 0.5);
}

static void shed_events(struct perf_source *perf, uint64_t now)
{
    if (pthread_mutex_trylock(&perf->events_lock))
        return;
    const char *said = shedding_review(&perf->shedding, &perf->events, now);
    pthread_mutex_unlock(&perf->events_lock);
    if (said)
        event_queue_warn(perf->queue, "%s", said);
}

static void run_round(struct perf_source *perf, uint64_t now)
{
    perf_drain(perf, now - HOLD_BACK);
    follow_cpus(perf, false);
    shed_events(perf, now);
    if (!perf->paused)
        cpu_times_round(&perf->cpu_times, now);
    if (perf->source.sees_switches)
        waiters_round(&perf->waiters, perf->queue, now, perf->paused);
    /* Counters, bursts and a run without switches all go by the clock's running time. */
    if (perf->source.sees_switches && perf->events.series_count == 1)
        takeover_rest_clock(perf->takeover,
                            perf->bursts.is_wanted ? &(struct map){0} : &perf->cpu_times.threads,
                            now);
    event_queue_advance(perf->queue, now - HOLD_BACK);
    takeover_call_recorder(perf->takeover, now - HOLD_BACK);
}

void *perf_watch(void *source)
{
    struct perf_source *perf = source;
    thread_become_prompt();
    struct pollfd polled[] = {{perf->stop_signal, POLLIN, 0}, {perf->rings.epoll, POLLIN, 0}};
    uint64_t start = clock_now();
    for (uint64_t before = start, next_move = start + FIRST_MOVE; !polled[0].revents;) {
        uint64_t next_burst = perf->paused ? UINT64_MAX : bursts_run(&perf->bursts, &perf->random);
        uint64_t now = clock_now();
        run_round(perf, now);
        if (now >= next_move) {
            leave_programs_cores(perf);
            next_move = now + LESSER(now - start, MOVE_INTERVAL);
        }
        uint64_t rest = time_to_next_round(perf, now, now - before);
        struct timespec timeout =
            clock_timespec(LESSER(rest, next_burst - LESSER(next_burst, now)));
        before = now;
        ppoll(polled, LENGTH(polled), &timeout, NULL);
    }
    /* A thread is known to have ended unseen only at the second asking. */
    for (int i = 0; i < 2; i++) {
        perf_drain(perf, 0);
        follow_cpus(perf, true);
    }
    return NULL;
}
