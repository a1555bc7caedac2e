#include "source/perf/bursts.h"

#include "base/clock.h"

#include <math.h>
#include <unistd.h>

enum {
    YOUNG_TICKS = 4,
    TICKS_A_BURST = 12,
    PERIODS_APART = 6,
    LEAST_REST = 20, /* bursts are at least this many times their cost apart */
    FEWEST_SHORT_LIVES = 4,
    /* Each costs half a period on average, so with more ticks under 2% of the time is missed. */
    TICKS_A_SHORT_LIFE = 25,
    MOST_PINS = 256,
};

#define MEMORY_NS (2 * SECOND)
#define SHARE_MEMORY 0.9
#define LONGEST_START (2 * MILLISECOND)

/* The value of an entry of `young`, above its count of ticks. */
enum {
    TICKS_MASK = 0xff,
    IS_IN_BURSTS = 0x100,
    HAS_BURST_SAMPLE = 0x200,
};

void bursts_free(struct bursts *bursts)
{
    map_for_each (entry, &bursts->spawners)
        close((int)entry->value);
    map_free(&bursts->spawners);
    map_free(&bursts->young);
    vector_free(&bursts->ended);
}

static uint64_t period_of(const struct bursts *bursts)
{
    return bursts->events->series[0].attributes.sample_period;
}

static void pin(struct bursts *bursts, uint32_t tid)
{
    if (map_find(&bursts->spawners, tid) || bursts->spawners.count == MOST_PINS)
        return;
    int descriptor = perf_events_pin((int)tid);
    if (descriptor >= 0)
        map_insert(&bursts->spawners, tid)->value = (uint64_t)descriptor;
}

void bursts_note_sideband(struct bursts *bursts, struct event *event)
{
    if (event->type == EVENT_EXIT)
        vector_push(&bursts->ended, event->tid);
    if (event->type != EVENT_FORK)
        return;
    bool is_in_bursts = bursts->is_wanted && bursts->events->has_burst_clock;
    map_insert(&bursts->young, event->tid)->value = is_in_bursts ? IS_IN_BURSTS : 0;
    if (is_in_bursts)
        event->fork.covered_ns = YOUNG_TICKS * period_of(bursts);
    if (bursts->is_wanted)
        pin(bursts, event->fork.parent_tid);
}

/* A clock's ticks stand for the half period on either side of them. So its first in a thread has
 * half a period more to cover, or half a period less if the other clock covered that. */
uint64_t bursts_weigh(struct bursts *bursts, uint32_t tid, uint64_t time, bool of_burst)
{
    struct map_entry *young = map_find(&bursts->young, tid);
    bool is_in_bursts = young && (young->value & IS_IN_BURSTS) && bursts->is_wanted;
    if (of_burst) {
        /* A thread that is born as the clock stops may inherit it running. */
        if (time > bursts->end)
            bursts->next = 0;
        if (!is_in_bursts || time < bursts->start || time > bursts->end)
            return 0;
        double periods = young->value & HAS_BURST_SAMPLE ? 1 : 1.5;
        young->value |= HAS_BURST_SAMPLE;
        return (uint64_t)(periods * BURST_PERIOD * bursts->recent_ns /
                          fmax(bursts->recent_burst_ns, BURST_PERIOD));
    }
    bursts->ticks++;
    if (young && (++young->value & TICKS_MASK) == YOUNG_TICKS) {
        map_remove(&bursts->young, tid);
        return period_of(bursts) / (is_in_bursts ? 2 : 1);
    }
    return is_in_bursts ? 0 : period_of(bursts);
}

void bursts_review(struct bursts *bursts, uint64_t now)
{
    double kept = exp(-(double)(now - bursts->aged_at) / MEMORY_NS);
    bursts->aged_at = now;
    bursts->short_lives *= kept;
    bursts->ticks *= kept;
    vector_for_each (tid, &bursts->ended) {
        bursts->short_lives += map_find(&bursts->young, *tid) != NULL;
        map_remove(&bursts->young, *tid);
        if (map_find(&bursts->spawners, *tid))
            close((int)map_value(&bursts->spawners, *tid));
        map_remove(&bursts->spawners, *tid);
    }
    bursts->ended.count = 0;
    bool was_wanted = bursts->is_wanted;
    bursts->is_wanted = bursts->short_lives >= FEWEST_SHORT_LIVES &&
                        bursts->short_lives * TICKS_A_SHORT_LIFE >= bursts->ticks;
    if (bursts->is_wanted && !was_wanted)
        bursts->clock_ns = perf_events_running_time(bursts->events, 0);
}

/* Both clocks count the target's CPU time, so the weights hold however late this thread runs. */
static void measure_share(struct bursts *bursts)
{
    uint64_t all = perf_events_running_time(bursts->events, 0);
    uint64_t in_bursts = perf_events_running_time(bursts->events, SERIES_BURST);
    bursts->recent_ns += (double)all - (double)bursts->clock_ns;
    bursts->recent_burst_ns += (double)in_bursts - (double)bursts->burst_clock_ns;
    bursts->clock_ns = all;
    bursts->burst_clock_ns = in_bursts;
}

/* To enable one CPU's event, the kernel interrupts the CPU of every thread that has a copy, and
 * holds up forks meanwhile. So on many CPUs a burst takes only as many as it can afford, at random.
 */
static void start_burst(struct bursts *bursts, struct random *random)
{
    size_t all = perf_events_count(bursts->events, SERIES_BURST);
    size_t count = bursts->events->rings->cpus.count <= FEW_CPUS ? all : LESSER(bursts->width, all);
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    count = GREATER(count, 1);
    perf_events_start_burst(bursts->events, random_below(random, GREATER(all, 1)), count);
    bursts->width = count * LONGEST_START / (clock_read(CLOCK_THREAD_CPUTIME_ID) - before + 1);
}

uint64_t bursts_run(struct bursts *bursts, struct random *random)
{
    if (!bursts->is_wanted || !bursts->events->has_burst_clock)
        return UINT64_MAX;
    if (clock_now() < bursts->next)
        return bursts->next;
    uint64_t cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct timespec length = clock_timespec(TICKS_A_BURST * BURST_PERIOD);
    bursts->recent_ns *= SHARE_MEMORY;
    bursts->recent_burst_ns *= SHARE_MEMORY;
    bursts->start = clock_now();
    start_burst(bursts, random);
    nanosleep(&length, NULL);
    perf_events_end_burst(bursts->events);
    bursts->end = clock_now();
    measure_share(bursts);
    uint64_t rest = GREATER(PERIODS_APART * period_of(bursts),
                            LEAST_REST * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu));
    return bursts->next = bursts->end + rest / 2 + random_below(random, rest);
}
